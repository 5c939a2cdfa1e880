"""Tells who enters and leaves each Area."""

from typing import Any

import numpy as np

from ..components import (
    Area,
    AreaEntered,
    AreaExited,
    Body,
    Link,
    Obstacle,
    Position,
    Region,
    Teleported,
    Velocity,
)
from ..components.areas import AreaChanged
from ..components.motion import Placed
from ..ecs import Despawned, Phase, System, World
from ..ecs.store import grown
from ..nav.geometry import Floats
from ..nav.kernels.areas import AREA, EVENT, SLABS, VISIT, AreaTable, Findings, Movers, sweep_areas
from ..nav.kernels.jit import Array
from .trails import Trails

SHAPES = (Area, Link, Obstacle, Region)
"""The components that are drawn on the ground, relative to a Position."""

_SKIN = 1e-6  # of an area's size: this near counts as touching, so that walking up to the outline is a visit


class AreaSystem(System):
    """Sends one `AreaEntered` and one `AreaExited` for each visit to an Area.

    Each tick's whole move is swept, so a visit may begin and end within a tick; a teleport is not
    swept. Every entity with a Position is a visitor, except scenery: an area, link, obstacle or
    region that has no Velocity.
    """

    phase = Phase.SENSE

    def __init__(self) -> None:
        self._watching = False  # False while there is no area, and `_before` is not kept
        self._before = np.zeros((0, 2))  # by row: where the sweep starts
        self._visits = np.zeros(0, VISIT)  # sorted by entity, then area
        self._outlines: _Outlines | None = None
        self._movers: Movers | None = None
        self._revision = -1
        self._found = _findings(64, 0)

    def ready(self) -> None:
        for kind in (Placed, Teleported):
            self.world.connect(kind, self._on_jump, immediate=True)
        self.world.connect(AreaChanged, self._on_area_changed, immediate=True)
        self.world.connect(Despawned, self._on_despawned, immediate=True)
        self._watch()

    def inside(self, area: int) -> list[int]:
        """The entities that were in an area at the end of the last tick, in id order."""
        return self._visits["entity"][self._visits["area"] == area].tolist()

    def areas_of(self, entity: int) -> list[int]:
        """The areas that an entity was in at the end of the last tick, in id order."""
        return self._visits["area"][self._visits["entity"] == entity].tolist()

    def process(self, dt: float) -> None:
        if not self._watching:
            return
        world = self.world
        outlines = self._outlines = self._outlines or _Outlines(world)
        if self._movers is None or self._revision != world.revision:
            self._movers, self._revision = self._gather(outlines), world.revision
        movers = self._movers
        events = self._sweep(outlines.table(movers.before, movers.after), movers, outlines.most_corners)
        np.copyto(movers.before, movers.after)
        if len(events) and (world.listening(AreaEntered) or world.listening(AreaExited)):
            events = events[np.lexsort((events["when"], events["entity"]))].tolist()
            world.emit(
                *((AreaEntered if came else AreaExited)(entity, area) for entity, area, _, came in events)
            )

    def state(self) -> dict[str, Any]:
        if not self._watching:
            return {}
        rows = self.world.rows(Position)
        visits = np.stack([self._visits["entity"], self._visits["area"]], axis=1)
        return {"entities": self.world.ids[rows], "before": self._starts()[rows], "visits": visits}

    def restore(self, state: dict[str, Any]) -> None:
        self._starts()[[self.world.row(entity) for entity in state["entities"]]] = state["before"]
        self._visits = np.array(sorted(map(tuple, state["visits"])), VISIT)

    def _sweep(self, table: AreaTable, movers: Movers, corners: int) -> Array:
        """Bring the visits up to date, and return the events."""
        bends = self.world.resource(Trails).bends
        if len(self._found.stretches) < corners:
            self._found = _findings(len(self._found.events), corners)
        while True:
            sweep_areas(table, movers, bends, self._visits, self._found)
            visits, events = self._found.counts.tolist()
            if max(visits, events) <= len(self._found.events):
                break
            self._found = _findings(2 * max(visits, events), corners)
        if events:
            self._visits = self._found.visits[:visits].copy()
        return self._found.events[:events]

    def _gather(self, outlines: "_Outlines") -> Movers:
        world, before = self.world, self._starts()
        before[~world.mask(Position)] = 0
        scenery = np.logical_or.reduce([world.mask(kind) for kind in SHAPES]) & ~world.mask(Velocity)
        rows = world.rows(Position)
        members = np.array([world.mask(group or Position) for group in outlines.groups])
        return Movers(
            rows[~scenery[rows]], world.ids, before, world.column(Position), world.column(Body), members
        )

    def _starts(self) -> Floats:
        if len(self._before) < self.world.capacity:
            self._before = grown(self._before, self.world.capacity)
        return self._before

    def _watch(self) -> None:
        """Start keeping positions with the first area, and stop with the last."""
        wanted = bool(self.world.mask(Area).any())
        if wanted and not self._watching:
            self._before = self.world.column(Position).copy()
        self._watching, self._outlines, self._movers = wanted, None, None

    def _on_jump(self, signal: Placed | Teleported) -> None:
        if self._watching and self.world.alive(signal.entity):
            row = self.world.row(signal.entity)
            self._starts()[row] = self.world.column(Position)[row]

    def _on_area_changed(self, signal: AreaChanged) -> None:
        self._watch()
        if not self.world.mask(Area)[self.world.row(signal.entity)]:
            self._end_visits(self._visits["area"] == signal.entity)

    def _on_despawned(self, signal: Despawned) -> None:
        if len(self._visits):
            self._end_visits(self._visits["entity"] == signal.entity)

    def _end_visits(self, chosen: Array) -> None:
        if chosen.any():
            ended, self._visits = self._visits[chosen], self._visits.compress(~chosen)
            self.world.emit(*(AreaExited(*visit) for visit in ended.tolist()))


class _Outlines:
    """The world's areas as the kernel reads them. Made again when one is edited, but not when one moves."""

    def __init__(self, world: World) -> None:
        components = [area for _, area in world.query(Area)]
        self.groups = list(dict.fromkeys([None, *(area.group for area in components)]))
        self._rows = world.rows(Area)
        self._corners = np.concatenate([area.polygon for area in components])
        counts = np.array([len(area.polygon) for area in components])
        first = counts.cumsum() - counts
        self.most_corners = int(counts.max())
        low, high = np.minimum.reduceat(self._corners, first), np.maximum.reduceat(self._corners, first)
        skins = _SKIN * (high - low).max(axis=1)
        self._low, self._high = low - 3 * skins[:, None], high + 3 * skins[:, None]
        self._areas = areas = np.zeros(len(components), AREA)
        areas["entity"], areas["row"], areas["skin"] = world.ids[self._rows], self._rows, skins
        areas["first"], areas["count"] = first, counts
        areas["group"] = [self.groups.index(area.group) for area in components]
        self._table: AreaTable | None = None
        self._origins = b""

    def table(self, before: Floats, after: Floats) -> AreaTable:
        """The areas, with a sieve over the ground that each covers in this tick."""
        before, after = before.take(self._rows, axis=0), after.take(self._rows, axis=0)
        origins = before.tobytes() + after.tobytes()
        if self._table is None or origins != self._origins:
            sieve = _sieve(self._low + np.minimum(before, after), self._high + np.maximum(before, after))
            self._table, self._origins = AreaTable(self._areas, self._corners, *sieve), origins
        return self._table


def _sieve(low: Floats, high: Floats) -> tuple[Floats, Array]:
    """An AreaTable's frame and sieve, for boxes. The outermost slabs stay empty, for all that is beyond."""
    per_unit = (SLABS - 3) / (high.max(axis=0) - low.min(axis=0))
    start = low.min(axis=0) - 1.5 / per_unit
    begins, ends = (((side - start) * per_unit).astype(np.int64).T[:, None, :] for side in (low, high))
    slabs = np.arange(SLABS)[:, None]
    bits = np.zeros((2, 2, SLABS, -(-len(low) // 64) * 64), np.bool_)
    bits[:, 0, :, : len(low)], bits[:, 1, :, : len(low)] = begins <= slabs, ends >= slabs
    return np.stack([start, per_unit], axis=1), np.packbits(bits, axis=-1, bitorder="little").view("<u8")


def _findings(room: int, corners: int) -> Findings:
    return Findings(
        np.zeros(room, VISIT), np.zeros(room, EVENT), np.zeros(2, np.int64), np.zeros((corners, 2))
    )
