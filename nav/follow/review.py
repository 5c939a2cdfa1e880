"""Finds the agents whose paths an edit has cut, or may have left a shorter rival."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..jit import Array, fixed_kernel, helper, inline
from ..jit.lists import record
from ..motion.bodies import BodyClass, fits
from ..planar import distance
from ..space import NOTHING, TOUCH, FreeSpace
from ..space.across import hit_across
from ..space.inflate import WALL
from ..space.walls import Space, is_free
from ..zone.gates import sheet_x
from .setbacks import is_at_snag, note_cut, note_opening
from .states import CROSSING, MOVING, NO_WAY, UNREACHABLE
from .trips import BROKEN, CONTENT, Agents, link_remains, remaining, waypoint

_MOST_BOXES = 16  # more new obstacles than this are looked for in one box round them all
_LEEWAY = 1.01  # so that a corner of an opening is within its circle

NEW_GROUND = -3  # the openings that regions make have owners from here down

# Ground that an obstacle has left or a region brought: a circle round it, its walls, and whether it may join
# what was sealed off.
OPENING = record(x="f8", y="f8", radius="f8", first="i8", count="i8", owner="i8", joins="?")


class Changes(NamedTuple):
    """What has been edited, as one class of body meets it. All is in plan, where no way is longer than it
    is."""

    boxes: Array  # (n, 4), round all that may be newly blocked
    links: Array  # the ids of those that have gone or changed
    openings: Array  # OPENING
    walls: Array  # their WALLs
    anything: bool  # whether so much has changed that none of these tells what
    anywhere: bool  # whether a way may have opened that has no bound: by that, or by a link
    entries: Array  # (n, 3), the start and cost of each link that is cheaper than its span
    least_cost: float  # of a unit of length


def boxes_round(space: FreeSpace, polygons: list[Array]) -> Array:
    """(n, 4) boxes that hold the walls of some obstacles."""
    if floors := space.zone.floors:
        polygons = list(map(floors.in_plan, polygons))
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
        opening["radius"] = np.hypot(*(starts - middle).T).max()
        opening["count"] = len(own)
        opening["owner"] = obstacle
        # An obstacle that stood clear of all else sealed nothing off, unless its own arms met.
        touched = (space.cast(starts, ends, obstacle)[1] != NOTHING).any()
        opening["joins"] = (
            linked or touched or obstacle <= NEW_GROUND or not shapely.is_simple(shapely.linearrings(starts))
        )
        walls.append(own)
    openings["first"] = np.cumsum(openings["count"]) - openings["count"]
    if len(gone) > 1:
        circles = np.asarray(shapely.points(openings["x"], openings["y"]))
        near, _ = shapely.STRtree(circles).query(circles, "dwithin", 2 * openings["radius"].max())
        openings["joins"] |= np.bincount(near) > 1
    joined = np.concatenate(walls)
    if floors := space.zone.floors:
        for records, x, y in ((openings, "x", "y"), (joined, "ax", "ay"), (joined, "bx", "by")):
            records[x] = floors.in_plan(np.c_[records[x], records[y]])[:, 0]
    return openings, joined


@inline
def _share_clear(space: Space, agents: Agents, row: int, floor: int, x: float, y: float, point: Any) -> float:
    """The fraction of a leg at which it is blocked, or infinity."""
    solid, levels, share = agents.bodies.solid[row], agents.bodies.levels, math.inf
    if not (solid or is_free(space, sheet_x(levels, floor, x), y)):
        return 0.0
    if point.link == NOTHING:
        share = hit_across(space, levels, floor, x, y, point.x - x, point.y - y, agents.bodies.ids[row])[0]
    return (
        share if solid or is_free(space, sheet_x(levels, point.floor, point.x), point.y) else min(share, 1.0)
    )


@helper
def _snag(space: Space, agents: Agents, row: int, boxes: Array, links: Array) -> tuple[float, float, float]:
    """Where the rest of a row's path first takes one of some links, or meets something in one of the (n, 4)
    boxes; and the cost from there on, which is negative if there is no such place."""
    x = agents.bodies.position[row, 0]
    y = agents.bodies.position[row, 1]
    floor = agents.bodies.levels.floor[row]
    for index in range(agents.trips[row].next, agents.paths.heads[row].count):
        point, near = waypoint(agents, row, index), False
        for link in links:
            if point.link == link and index > agents.trips[row].next:
                return x, y, waypoint(agents, row, index - 1).rest
        for box in range(len(boxes)):
            across = (max(x, point.x) >= boxes[box, 0]) & (min(x, point.x) <= boxes[box, 2])
            near |= across & (max(y, point.y) >= boxes[box, 1]) & (min(y, point.y) <= boxes[box, 3])
        share = _share_clear(space, agents, row, floor, x, y, point) if near else math.inf
        if share <= 1:
            rest = point.rest + (1 - share) * distance(x, y, point.x, point.y)
            return x + share * (point.x - x), y + share * (point.y - y), rest
        x, y, floor = point.x, point.y, point.floor
    return x, y, -1.0


@inline
def by_way_of(wall: Any, ax: float, ay: float, bx: float, by: float) -> float:
    """The shortest way between two points that touches a wall: as light reflects, or round an end."""
    dx, dy = wall.bx - wall.ax, wall.by - wall.ay
    off_a = abs(dx * (ay - wall.ay) - dy * (ax - wall.ax))
    off_b = abs(dx * (by - wall.ay) - dy * (bx - wall.ax))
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
    if not trip.reaches and (opening.joins or trip.blockers != 0 or to_hub <= trip.hub_radius):
        return True
    if distance(x, y, opening.x, opening.y) - opening.radius + max(to_hub - trip.hub_radius, 0.0) >= budget:
        return False
    if opening.owner <= NEW_GROUND and distance(x, y, opening.x, opening.y) < opening.radius:
        return True  # The whole of a better way may lie within a region.
    for wall in walls[opening.first : opening.first + opening.count]:
        if by_way_of(wall, x, y, trip.hub_x, trip.hub_y) - trip.hub_radius < budget:
            return True
    return False


@inline
def budget_of(agents: Agents, row: int, entries: Array, least_cost: float, touch: float) -> float:
    """What a straight way through an opening must be shorter than, for a row's path to be bettered."""
    if agents.settings[row].state == UNREACHABLE:
        return 0.0
    x, y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    budget = (remaining(agents, row) + agents.footing[row].surcharge) / least_cost - touch
    for link in range(len(entries)):  # A way that takes such a link can be shorter than any straight line.
        if distance(x, y, entries[link, 0], entries[link, 1]) + entries[link, 2] / least_cost < budget:
            return math.inf
    return budget


@fixed_kernel
def review(
    space: Space, agents: Agents, body_class: BodyClass, rows: Array, changes: Changes, tick: int
) -> int:
    """Queue the agents whose paths are cut, or could be bettered. Returns how many rows are of the class."""
    fitted, touch, opens = 0, TOUCH * space.eps, changes.anywhere or len(changes.openings) > 0
    for row in rows:
        if not fits(agents.bodies, row, body_class):
            continue
        fitted += 1
        trip, state = agents.trips[row], agents.settings[row].state
        walking = (state == MOVING) | (state == NO_WAY) | (state == CROSSING)
        if walking and trip.need < BROKEN and not trip.held and len(changes.boxes) + len(changes.links):
            snag = _snag(space, agents, row, changes.boxes, changes.links)
            if snag[2] >= 0:
                note_cut(agents, row, snag, opens, tick)
                continue
        if (walking or state == UNREACHABLE) and trip.need == CONTENT and opens:
            if changes.anywhere:
                note_opening(agents, row, True, tick)
            budget = budget_of(agents, row, changes.entries, changes.least_cost, touch)
            for opening in changes.openings:
                if opening.owner != trip.id and (
                    trip.held or _may_gain(agents, row, opening, changes.walls, budget)
                ):
                    note_opening(agents, row, is_at_snag(trip, opening, touch), tick)
    return fitted


@inline
def _crosses(wall: Any, start: Any, end: Any) -> bool:
    dx, dy, ex, ey = wall.bx - wall.ax, wall.by - wall.ay, end.x - start.x, end.y - start.y
    across = (dx * (start.y - wall.ay) - dy * (start.x - wall.ax)) * (
        dx * (end.y - wall.ay) - dy * (end.x - wall.ax)
    )
    between = (ex * (wall.ay - start.y) - ey * (wall.ax - start.x)) * (
        ex * (wall.by - start.y) - ey * (wall.bx - start.x)
    )
    return across <= 0 and between <= 0


@helper
def _opening_taken(agents: Agents, row: int, changes: Changes) -> int:
    """The first opening that a row's path goes through, or NOTHING."""
    for index in range(1, agents.paths.heads[row].count):
        start, end = waypoint(agents, row, index - 1), waypoint(agents, row, index)
        for taken in range(len(changes.openings) if end.link == NOTHING else 0):
            opening = changes.openings[taken]
            for wall in changes.walls[opening.first : opening.first + opening.count]:
                if _crosses(wall, start, end):
                    return taken
    return NOTHING


@fixed_kernel
def find_lures(agents: Agents, body_class: BodyClass, rows: Array, changes: Changes, tick: int) -> None:
    """Note which opening each path that was just found takes. One that takes none was not lured."""
    for row in rows:
        trip = agents.trips[row]
        if trip.lured != tick or trip.searched != tick or not fits(agents.bodies, row, body_class):
            continue
        taken = _opening_taken(agents, row, changes)
        if taken != NOTHING:
            opening = changes.openings[taken]
            trip.lure_x, trip.lure_y, trip.lure_radius = opening.x, opening.y, _LEEWAY * opening.radius
        elif not (changes.anything or trip.retry or (changes.anywhere and link_remains(agents, row))):
            trip.lured = 0
