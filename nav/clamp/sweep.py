"""Keeps moves in free space: sweeps each from where the body last stood, and slides it along walls."""

import math
from typing import NamedTuple

from ..jit import Array, fixed_kernel, helper, inline, prefetch
from ..jit.grid import buckets_between, covers, rows_near
from ..jit.lists import Lists, append, prefetch_lists, record
from ..motion.bodies import Bodies
from ..planar import Plane, height_over, onto, plane_of
from ..space.inflate import NOTHING
from ..space.walls import TOUCH, Space, first_hit, is_free
from ..zone.cell_map import NO_CELL, CellMap, index_of, leeway, locate
from .anchors import look_round

EVENT = record(row="i8", kind="i8", cell="i8")
HANDED_OVER, STRANDED, NOT_FINITE = range(3)

PROGRESS = record(done="i8", events="i8")

_MOST_SLIDES = 16
_CACHED_SIDES = 20_000  # a zone with more does not stay in the processor's nearest caches
_LONGEST_MOVE = 8e9  # in eps, which unlike the grid is the same whenever a space was built


class Sweep(NamedTuple):
    """What a sweep reads and fills in, by row."""

    anchors: Array  # ANCHOR
    stood: Array  # the radius with which each body last stood free
    radius: float  # that of this sweep's bodies
    cells: Array  # a record whose `cell` is the id of the body's cell, or 0
    made: Array  # (capacity, 2)
    corners: Lists  # the WAYPOINTs that the move means to pass
    bends: Lists  # the WAYPOINTs at which it did bend
    kept: Array  # if the moves go on from earlier ones of this tick, how many bends those had; else empty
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
def _through_corners(space: Space, sweep: Sweep, row: int, to_x: float, to_y: float) -> tuple[float, float]:
    """Where a move from a row's anchor through its corners ends."""
    x, y, corners = sweep.anchors[row].x, sweep.anchors[row].y, sweep.corners.heads[row]
    for leg in range(corners.count + 1):
        next_x, next_y, bends_before = to_x, to_y, sweep.bends.heads[row].count
        if leg < corners.count:
            corner = sweep.corners.items[corners.start + leg]
            next_x, next_y = corner.x, corner.y
        next_x, next_y = _slide(space, sweep.bends, row, x, y, next_x, next_y)
        # The last word: a point that rounding put a hair inside a wall could walk on through it.
        if is_free(space, next_x, next_y):
            x, y = next_x, next_y
        else:
            sweep.bends.heads[row].count = bends_before
        if leg < corners.count:
            corner = sweep.corners.items[corners.start + leg]
            if abs(x - corner.x) + abs(y - corner.y) > TOUCH * space.eps:
                corners.count = leg
                break  # Making for the next corner from elsewhere would be faster than was wanted.
            _bend(sweep.bends, row, x, y)
    return x, y


@inline
def _report(sweep: Sweep, row: int, kind: int) -> None:
    event = sweep.events[sweep.progress[0].events]
    event.row, event.kind, event.cell = row, kind, sweep.cells[row].cell
    sweep.progress[0].events += 1


@inline
def _hand_over(zone: CellMap, sweep: Sweep, row: int, x: float, y: float, wall: Plane) -> float:
    """Bring a row's cell up to date with its move, and return how far it can surely go and keep that cell."""
    held = sweep.cells[row]
    index = index_of(zone, held.cell)
    if index == NO_CELL:
        index = locate(zone, sweep.anchors[row].x, sweep.anchors[row].y)
        held.cell = 0 if index == NO_CELL else zone.cells[index].id
    room = -1.0 if index == NO_CELL else leeway(zone, index, x, y, wall)
    if room <= 0:
        found = locate(zone, x, y)
        if found != NO_CELL and found != index and (room < 0 or index == NO_CELL):
            _report(sweep, row, HANDED_OVER)
            held.cell = zone.cells[found].id
    return max(room, 0.0)


@inline
def _constrain(
    space: Space, number: int, zone: CellMap, bodies: Bodies, sweep: Sweep, row: int, dt: float
) -> None:
    anchor, x, y = sweep.anchors[row], bodies.position[row, 0], bodies.position[row, 1]
    goes_on = len(sweep.kept) > 0
    sweep.bends.heads[row].count = sweep.kept[row] if goes_on else 0
    if not abs(x) + abs(y) < 1e100:
        _report(sweep, row, NOT_FINITE)
        return
    if math.isnan(anchor.x):
        anchor.x, anchor.y = x, y
    if goes_on:
        _bend(sweep.bends, row, anchor.x, anchor.y)
    if not bodies.solid[row]:
        if anchor.space != number and not is_free(space, anchor.x, anchor.y):
            _report(sweep, row, STRANDED)
            return
        x, y = _through_corners(space, sweep, row, x, y)
    radius, wall = look_round(space, x, y)
    radius = min(radius, 0.99 * _hand_over(zone, sweep, row, x, y, wall) - space.eps)
    sweep.made[row, 0], sweep.made[row, 1] = (
        (x - anchor.x) * (1 / dt),
        (y - anchor.y) * (1 / dt),
    )
    bodies.position[row, 0], bodies.position[row, 1], anchor.x, anchor.y = x, y, x, y
    anchor.disc_x, anchor.disc_y, anchor.disc_squared = x, y, max(radius, 0.0) ** 2
    anchor.wall_x, anchor.wall_y, anchor.normal_x, anchor.normal_y = wall
    sweep.stood[row] = sweep.radius
    anchor.space = 0 if bodies.solid[row] else number


@helper
def _prepare(space: Space, zone: CellMap, sweep: Sweep, row: int, far_ahead: bool) -> None:
    """Load what a row will need while others are worked on: first the heads of its lists, later their items.
    On a large map each body reads a place of its own, and would spend most of its time waiting for memory."""
    grid, anchor = space.grid, sweep.anchors[row]
    if not covers(grid, anchor.x, anchor.y):
        return
    index = min(max(sweep.cells[row].cell - 1, 0), len(zone.cells) - 1)  # right unless ids are skipped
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
def sweep_moves(
    space: Space, number: int, zone: CellMap, bodies: Bodies, sweep: Sweep, rows: Array, dt: float
) -> int:
    """Sweep the moves of some rows through one free space, and return the number of events."""
    progress, large = sweep.progress[0], len(zone.sides.items) > _CACHED_SIDES
    while progress.done < len(rows):
        for ahead in range(1, min(3, len(rows) - progress.done) if large else 0):
            _prepare(space, zone, sweep, rows[progress.done + ahead], ahead == 2)
        _constrain(space, number, zone, bodies, sweep, rows[progress.done], dt)
        progress.done += 1
    events, progress.done, progress.events = progress.events, 0, 0
    return events
