"""Keeps moves in free space: sweeps each from where the body last stood, and slides it along walls."""

import math
from typing import NamedTuple

from .anchors import Plane, height_over, look_round, onto, plane_of
from .bodies import Bodies
from .cells import NO_CELL, CellMap, index_of, leeway, locate
from .grid import buckets_between, covers, rows_near
from .inflate import NOTHING
from .jit import Array, fixed_kernel, helper, inline, prefetch
from .lists import Lists, append, prefetch_lists, record
from .space import TOUCH, Space, first_hit, is_free

EVENT = record(row="i8", kind="i8", cell="i8")
HANDED_OVER, STRANDED, NOT_FINITE = range(3)

PROGRESS = record(done="i8", events="i8")

_MOST_SLIDES = 16
_CACHED_SIDES = 20_000  # a zone with more does not stay in the processor's nearest caches
_LONGEST_MOVE = 8e9  # in eps, which unlike the grid is the same whenever a space was built


class Clamp(NamedTuple):
    """What the clamp keeps and fills in, by row."""

    anchors: Array  # ANCHOR
    cells: Array  # a record whose `cell` is the id of the body's cell, or 0
    real_velocity: Array  # (capacity, 2)
    planned: Lists  # the WAYPOINTs that the move means to pass
    bends: Lists  # the WAYPOINTs at which it did bend
    events: Array  # EVENT
    progress: Array  # one PROGRESS, from which a call goes on after `bends` has been given more room


@inline
def _bend(bends: Lists, row: int, x: float, y: float) -> None:
    point = append(bends, row)
    point.x, point.y = x, y


@inline
def _slide(
    space: Space, bends: Lists, row: int, x: float, y: float, to_x: float, to_y: float
) -> tuple[float, float]:
    """Where a move from a free point ends. What is left of it at a wall goes on along that wall's skin."""
    want_x, want_y = to_x - x, to_y - y
    excess = max(abs(want_x), abs(want_y)) / (_LONGEST_MOVE * space.eps)
    if excess > 1:  # Far more than crosses the map, and would only cost precision.
        want_x, want_y = want_x / excess, want_y / excess
        to_x, to_y = x + want_x, y + want_y
    aim_x, aim_y = to_x, to_y
    for slides in range(_MOST_SLIDES):
        dx, dy = to_x - x, to_y - y
        fraction, hit = first_hit(space, x, y, dx, dy, NOTHING)
        if hit < 0:
            return to_x, to_y
        plane = plane_of(space.walls.items[hit])
        closing = -dx * plane[2] - dy * plane[3]
        if height_over(plane, x, y) > space.skin + space.eps and closing > 0:
            gone = max(0.0, fraction - space.skin / closing)
            x, y, want_x, want_y = x + gone * dx, y + gone * dy, want_x * (1 - gone), want_y * (1 - gone)
            _bend(bends, row, x, y)
        elif slides > 1:
            break  # wedged
        if slides:
            aim_x, aim_y = x + want_x, y + want_y
        # Ending on the skin each time makes good what rounding wears off the gap to the wall.
        to_x, to_y = onto(plane, space.skin, aim_x, aim_y)
        if slides and (want_x * plane[3] - want_y * plane[2]) * (dx * plane[3] - dy * plane[2]) <= 0:
            break  # In a corner, where each wall would send it back along the other.
    return x, y


@inline
def _sweep(space: Space, clamp: Clamp, row: int, to_x: float, to_y: float) -> tuple[float, float]:
    """Where a move from a row's anchor through its planned bends ends."""
    x, y, planned = clamp.anchors[row].x, clamp.anchors[row].y, clamp.planned.heads[row]
    for leg in range(planned.count + 1):
        next_x, next_y, bends_before = to_x, to_y, clamp.bends.heads[row].count
        if leg < planned.count:
            corner = clamp.planned.items[planned.start + leg]
            next_x, next_y = corner.x, corner.y
        next_x, next_y = _slide(space, clamp.bends, row, x, y, next_x, next_y)
        # The last word: a point that rounding put a hair inside a wall could walk on through it.
        if is_free(space, next_x, next_y):
            x, y = next_x, next_y
        else:
            clamp.bends.heads[row].count = bends_before
        if leg < planned.count:
            corner = clamp.planned.items[planned.start + leg]
            if abs(x - corner.x) + abs(y - corner.y) > TOUCH * space.eps:
                break  # Making for the next corner from elsewhere would be faster than was planned.
            _bend(clamp.bends, row, x, y)
    return x, y


@inline
def _report(clamp: Clamp, row: int, kind: int) -> None:
    event = clamp.events[clamp.progress[0].events]
    event.row, event.kind, event.cell = row, kind, clamp.cells[row].cell
    clamp.progress[0].events += 1


@inline
def _hand_over(zone: CellMap, clamp: Clamp, row: int, x: float, y: float, wall: Plane) -> float:
    """Bring a row's cell up to date with its move, and return how far it can surely go and keep that cell."""
    held = clamp.cells[row]
    index = index_of(zone, held.cell)
    if index == NO_CELL:
        index = locate(zone, clamp.anchors[row].x, clamp.anchors[row].y)
        held.cell = 0 if index == NO_CELL else zone.cells[index].id
    room = -1.0 if index == NO_CELL else leeway(zone, index, x, y, wall)
    if room <= 0:
        found = locate(zone, x, y)
        if found != NO_CELL and found != index and (room < 0 or index == NO_CELL):
            _report(clamp, row, HANDED_OVER)
            held.cell = zone.cells[found].id
    return max(room, 0.0)


@inline
def _constrain(
    space: Space, identity: int, zone: CellMap, bodies: Bodies, clamp: Clamp, row: int, dt: float
) -> None:
    anchor, x, y = clamp.anchors[row], bodies.position[row, 0], bodies.position[row, 1]
    clamp.bends.heads[row].count = 0
    if not abs(x) + abs(y) < 1e100:
        _report(clamp, row, NOT_FINITE)
        return
    if math.isnan(anchor.x):
        anchor.x, anchor.y = x, y
    if not bodies.solid[row]:
        if anchor.space != identity and not is_free(space, anchor.x, anchor.y):
            _report(clamp, row, STRANDED)
            return
        x, y = _sweep(space, clamp, row, x, y)
    radius, wall = look_round(space, x, y)
    radius = min(radius, 0.99 * _hand_over(zone, clamp, row, x, y, wall) - space.eps)
    clamp.real_velocity[row, 0], clamp.real_velocity[row, 1] = (
        (x - anchor.x) * (1 / dt),
        (y - anchor.y) * (1 / dt),
    )
    bodies.position[row, 0], bodies.position[row, 1], anchor.x, anchor.y = x, y, x, y
    anchor.disc_x, anchor.disc_y, anchor.disc_squared = x, y, max(radius, 0.0) ** 2
    anchor.wall_x, anchor.wall_y, anchor.normal_x, anchor.normal_y = wall
    anchor.space = 0 if bodies.solid[row] else identity


@helper
def _prepare(space: Space, zone: CellMap, clamp: Clamp, row: int, far_ahead: bool) -> None:
    """Load what a row will need while others are worked on: first the heads of its lists, later their items.
    On a large map each body reads a place of its own, and would spend most of its time waiting for memory."""
    grid, anchor = space.grid, clamp.anchors[row]
    if not covers(grid, anchor.x, anchor.y):
        return
    index = min(max(clamp.cells[row].cell - 1, 0), len(zone.cells) - 1)  # right unless ids are skipped
    for line in rows_near(grid, anchor.y, anchor.y, grid.size / 2):
        buckets = buckets_between(grid, line, anchor.x, anchor.x, grid.size / 2)
        if far_ahead:
            prefetch(space.walls.heads, buckets.start)
            prefetch(space.depth, buckets.start)
        else:
            prefetch_lists(space.walls, buckets.start, buckets.stop - 1)
    if far_ahead:
        prefetch(zone.cells, index)
        prefetch(zone.rivals.heads, index)
    else:
        cell = zone.cells[index]
        prefetch_lists(zone.rivals, index, index)
        prefetch_lists(zone.sides, cell.first_polygon, cell.first_polygon + cell.polygon_count - 1)


@fixed_kernel
def clamp_moves(
    space: Space, identity: int, zone: CellMap, bodies: Bodies, clamp: Clamp, rows: Array, dt: float
) -> int:
    """Sweep the moves of some rows through one free space, and return the number of events."""
    progress, large = clamp.progress[0], len(zone.sides.items) > _CACHED_SIDES
    while progress.done < len(rows):
        for ahead in range(1, min(3, len(rows) - progress.done) if large else 0):
            _prepare(space, zone, clamp, rows[progress.done + ahead], ahead == 2)
        _constrain(space, identity, zone, bodies, clamp, rows[progress.done], dt)
        progress.done += 1
    events, progress.done, progress.events = progress.events, 0, 0
    return events
