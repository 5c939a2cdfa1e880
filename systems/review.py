"""Works out which agents the edits since the last tick send back to search."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import shapely

from ..components import Link, Obstacle, Region
from ..nav import NOTHING, FreeSpace
from ..nav.geometry import as_polygon
from ..nav.kernels.bodies import Profile
from ..nav.kernels.inflate import WALL
from ..nav.kernels.jit import Array
from ..nav.kernels.lists import gather
from ..nav.kernels.trips import (
    BROKEN,
    CONTENT,
    CROSSING,
    MAY_IMPROVE,
    MOVING,
    NO_WAY,
    OPENING,
    UNREACHABLE,
    Fleet,
    review,
)
from .footprints import Footprint
from .ground import Ground

_MOST_BOXES = 16  # more new obstacles than this are looked for in one box round them all
_EVERYWHERE = np.array([[-np.inf, -np.inf, np.inf, np.inf]])


@dataclass
class Edits:
    """How the ground differs from when the agents last saw it. Edits that undid each other leave no trace, so
    it does not matter when, or whether, anyone else looked."""

    obstacles: dict[int, Footprint | None] = field(default_factory=dict)  # each as it was
    links: set[int] = field(default_factory=set)
    regions: bool = False

    def __bool__(self) -> bool:
        return bool(self.obstacles or self.links or self.regions)

    def followed_by(self, ground: Ground) -> "Edits":
        """These edits and those in the ground's journal."""
        ground.catch_up()
        journal = {
            **(ground.journal or {}),
            **{(Obstacle, entity): old for entity, old in self.obstacles.items()},
        }
        changed = {key: old for key, old in journal.items() if old != ground.footprints[key[0]].get(key[1])}
        return Edits(
            dict(sorted((entity, old) for (kind, entity), old in changed.items() if kind is Obstacle)),
            self.links | {entity for kind, entity in changed if kind is Link},
            self.regions or any(kind is Region for kind, _ in changed),
        )

    def plain(self) -> dict[str, Any]:
        """The edits as values that a save can hold."""
        obstacles = [
            [entity, old and [old.points.tolist(), old.layers]] for entity, old in self.obstacles.items()
        ]
        return {"obstacles": obstacles, "links": sorted(self.links), "regions": self.regions}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        obstacles = {
            int(entity): old and Footprint(as_polygon(old[0]), int(old[1]))
            for entity, old in plain["obstacles"]
        }
        return cls(obstacles, set(map(int, plain["links"])), bool(plain["regions"]))


def review_group(ground: Ground, edits: Edits, fleet: Fleet, rows: Array, profile: Profile, tick: int) -> int:
    """Queue the agents of one profile that the edits concern, and return how many rows fit the profile."""
    space, now = ground.space_of(profile), ground.footprints[Obstacle]
    built = [
        new.points for entity in edits.obstacles if (new := now.get(entity)) and new.layers & profile.layers
    ]
    gone = {
        entity: old.points for entity, old in edits.obstacles.items() if old and old.layers & profile.layers
    }
    boxes = _EVERYWHERE if edits.regions else _boxes(space, built)
    linked = gone and ground.footprints[Link]
    entries = ground.graph_of(profile).links.entries() if linked else np.zeros((0, 3))
    openings, walls = _openings(space, gone, bool(linked))
    return review(space.arrays, fleet, profile, rows, boxes, openings, walls, entries, tick)


def review_all(edits: Edits, fleet: Fleet, rows: Array, tick: int) -> None:
    """Queue the agents that an edit with no local bound concerns: of a link, a region or their target."""
    trips, rows = fleet.trips, with_paths(fleet, rows)
    need = np.full(len(rows), MAY_IMPROVE if edits.links or edits.regions else CONTENT)
    need[np.isin(trips["quarry"][rows], list(edits.obstacles))] = MAY_IMPROVE
    if edits.links:
        counts, points = gather(fleet.paths, rows)
        need[np.repeat(np.arange(len(rows)), counts)[np.isin(points["link"], list(edits.links))]] = BROKEN
    ask(trips, rows[need > CONTENT], need[need > CONTENT], tick)


def with_paths(fleet: Fleet, rows: Array) -> Array:
    """Those of some rows whose trips an edit can still change."""
    return rows[np.isin(fleet.agents["state"][rows], (MOVING, NO_WAY, CROSSING, UNREACHABLE))]


def ask(trips: Array, rows: Array | int, need: Array | int, tick: int) -> None:
    """Put rows in the queue for a search, or give them a better reason to be there."""
    trips["since"][rows] = np.where(trips["need"][rows] == CONTENT, tick, trips["since"][rows])
    trips["need"][rows] = np.maximum(trips["need"][rows], need)


def _boxes(space: FreeSpace, polygons: list[Array]) -> Array:
    if len(polygons) > _MOST_BOXES:
        polygons = [np.concatenate(polygons)]
    margin = 1.05 * space.radius + 32 * space.eps
    boxes = [[*(polygon.min(axis=0) - margin), *(polygon.max(axis=0) + margin)] for polygon in polygons]
    return np.array(boxes).reshape(-1, 4)


def _openings(space: FreeSpace, gone: dict[int, Array], linked: bool) -> tuple[Array, Array]:
    """The OPENINGs that obstacles have left, and their WALLs."""
    openings, walls = np.zeros(len(gone), OPENING), [np.zeros(0, WALL)]
    for opening, (entity, polygon) in zip(openings, gone.items(), strict=True):
        own = space.grow(polygon, entity)[0]
        starts, ends = np.c_[own["ax"], own["ay"]], np.c_[own["bx"], own["by"]]
        opening["x"], opening["y"] = middle = (starts.min(axis=0) + starts.max(axis=0)) / 2
        opening["radius"], opening["count"], opening["owner"] = (
            np.hypot(*(starts - middle).T).max(),
            len(own),
            entity,
        )
        # An obstacle that stood clear of all else sealed nothing off, unless its own arms met.
        touched = (space.cast(starts, ends, entity)[1] != NOTHING).any()
        opening["joins"] = linked or touched or not shapely.is_simple(shapely.linearrings(starts))
        walls.append(own)
    openings["first"] = np.cumsum(openings["count"]) - openings["count"]
    if len(gone) > 1:
        circles = np.asarray(shapely.points(openings["x"], openings["y"]))
        near, _ = shapely.STRtree(circles).query(circles, "dwithin", 2 * openings["radius"].max())
        openings["joins"] |= np.bincount(near) > 1
    return openings, np.concatenate(walls)
