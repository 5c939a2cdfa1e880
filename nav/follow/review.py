"""Finds the agents whose paths an edit has cut, or may have left a shorter rival."""

import math
from typing import Any

import numpy as np
import shapely

from ..jit import Array, fixed_kernel, helper, inline
from ..jit.lists import record
from ..motion.bodies import BodyClass, fits
from ..planar import distance
from ..space import NOTHING, TOUCH, FreeSpace
from ..space.inflate import WALL
from ..space.walls import Space, is_free
from .states import CROSSING, MOVING, NO_WAY, UNREACHABLE
from .trips import BROKEN, CONTENT, MAY_IMPROVE, Agents, ask, passable, remaining, waypoint

_MOST_BOXES = 16  # more new obstacles than this are looked for in one box round them all

# Ground that an obstacle has left: a circle round it, its walls, and whether it may have sealed anything off.
OPENING = record(x="f8", y="f8", radius="f8", first="i8", count="i8", owner="i8", joins="?")


def boxes_round(space: FreeSpace, polygons: list[Array]) -> Array:
    """(n, 4) boxes that hold the walls of some obstacles."""
    if len(polygons) > _MOST_BOXES:
        polygons = [np.concatenate(polygons)]
    margin = space.margin
    boxes = [[*(polygon.min(axis=0) - margin), *(polygon.max(axis=0) + margin)] for polygon in polygons]
    return np.array(boxes).reshape(-1, 4)


def openings_of(space: FreeSpace, gone: dict[int, Array], linked: bool) -> tuple[Array, Array]:
    """The OPENINGs that obstacles have left, and their WALLs."""
    openings, walls = np.zeros(len(gone), OPENING), [np.zeros(0, WALL)]
    for opening, (obstacle, polygon) in zip(openings, gone.items(), strict=True):
        own = space.grow(polygon, obstacle)[0]
        starts, ends = np.c_[own["ax"], own["ay"]], np.c_[own["bx"], own["by"]]
        opening["x"], opening["y"] = middle = (starts.min(axis=0) + starts.max(axis=0)) / 2
        opening["radius"], opening["count"], opening["owner"] = (
            np.hypot(*(starts - middle).T).max(),
            len(own),
            obstacle,
        )
        # An obstacle that stood clear of all else sealed nothing off, unless its own arms met.
        touched = (space.cast(starts, ends, obstacle)[1] != NOTHING).any()
        opening["joins"] = linked or touched or not shapely.is_simple(shapely.linearrings(starts))
        walls.append(own)
    openings["first"] = np.cumsum(openings["count"]) - openings["count"]
    if len(gone) > 1:
        circles = np.asarray(shapely.points(openings["x"], openings["y"]))
        near, _ = shapely.STRtree(circles).query(circles, "dwithin", 2 * openings["radius"].max())
        openings["joins"] |= np.bincount(near) > 1
    return openings, np.concatenate(walls)


@helper
def _is_cut(space: Space, agents: Agents, row: int, boxes: Array) -> bool:
    """Whether something in one of the (n, 4) boxes now stands on the rest of a row's path."""
    x, y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    for index in range(agents.trips[row].next, agents.paths.heads[row].count):
        point, near = waypoint(agents, row, index), False
        for box in range(len(boxes)):
            across = (max(x, point.x) >= boxes[box, 0]) & (min(x, point.x) <= boxes[box, 2])
            near |= across & (max(y, point.y) >= boxes[box, 1]) & (min(y, point.y) <= boxes[box, 3])
        if near:
            if point.link == NOTHING and not passable(space, agents, row, x, y, point.x, point.y):
                return True
            if not (agents.bodies.solid[row] or (is_free(space, x, y) and is_free(space, point.x, point.y))):
                return True
        x, y = point.x, point.y
    return False


@inline
def _by_way_of(wall: Any, ax: float, ay: float, bx: float, by: float) -> float:
    """The shortest way between two points that touches a wall: as light reflects, or round an end."""
    dx, dy = wall.bx - wall.ax, wall.by - wall.ay
    off_a, off_b = (
        abs(dx * (ay - wall.ay) - dy * (ax - wall.ax)),
        abs(dx * (by - wall.ay) - dy * (bx - wall.ax)),
    )
    at_a, at_b = dx * (ax - wall.ax) + dy * (ay - wall.ay), dx * (bx - wall.ax) + dy * (by - wall.ay)
    at = at_a + (at_b - at_a) * off_a / (off_a + off_b) if off_a + off_b > 0 else at_a
    share = min(max(at / max(dx * dx + dy * dy, 1e-300), 0.0), 1.0)
    x, y = wall.ax + share * dx, wall.ay + share * dy
    return distance(ax, ay, x, y) + distance(x, y, bx, by)


@helper
def _may_gain(agents: Agents, row: int, opening: Any, walls: Array, budget: float) -> bool:
    """Whether a way through ground that has opened could cost less than a budget."""
    trip, x, y = agents.trips[row], agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    to_hub = distance(opening.x, opening.y, trip.hub_x, trip.hub_y) - opening.radius
    if not trip.reaches and (opening.joins or to_hub <= trip.hub_radius):
        return True
    if distance(x, y, opening.x, opening.y) - opening.radius + max(to_hub - trip.hub_radius, 0.0) >= budget:
        return False
    for wall in walls[opening.first : opening.first + opening.count]:
        if _by_way_of(wall, x, y, trip.hub_x, trip.hub_y) - trip.hub_radius < budget:
            return True
    return False


@fixed_kernel
def review(
    space: Space,
    agents: Agents,
    body_class: BodyClass,
    rows: Array,
    boxes: Array,
    openings: Array,
    walls: Array,
    entries: Array,
    tick: int,
) -> int:
    """Queue the agents whose paths are cut within (n, 4) `boxes`, or could be bettered through OPENINGs.
    `entries` (n, 3) has the start and cost of each link. Returns how many rows are of the class."""
    fitted = 0
    for row in rows:
        if not fits(agents.bodies, row, body_class):
            continue
        fitted += 1
        trip, state = agents.trips[row], agents.settings[row].state
        walking = (state == MOVING) | (state == NO_WAY) | (state == CROSSING)
        if walking and trip.need < BROKEN and len(boxes) and _is_cut(space, agents, row, boxes):
            ask(trip, BROKEN, tick)
        if (walking or state == UNREACHABLE) and trip.need == CONTENT and len(openings):
            budget = remaining(agents, row) - TOUCH * space.eps if walking else 0.0
            for link in range(len(entries)):  # A way that takes a link can be shorter than any straight line.
                x, y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
                if distance(x, y, entries[link, 0], entries[link, 1]) + entries[link, 2] < budget:
                    budget = math.inf
            for opening in openings:
                if opening.owner != trip.id and _may_gain(agents, row, opening, walls, budget):
                    ask(trip, MAY_IMPROVE, tick)
    return fitted
