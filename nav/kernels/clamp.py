"""Keeps moves in free space: sweeps each from where the body last stood, and slides it along walls."""

import math
from typing import Any, NamedTuple

from .bodies import Bodies, Profile, fits
from .cells import NO_CELL, CellMap, index_of, leeway, locate
from .grid import column_at, row_at
from .inflate import NOTHING
from .jit import Array, fixed_kernel, helper, inline
from .lists import Lists, append, record, span
from .space import Space, first_hit, is_free, nearest_on

ANCHOR = record(
    x="f8",  # the last valid position; NaN until there is one
    y="f8",
    # A disc round that position in which there is no wall and no handover, so that most moves need no other
    # test. It holds while `revision` is the free space's; it only saves time, and decides nothing.
    disc_x="f8",
    disc_y="f8",
    disc_squared="f8",
    revision="i8",
)

EVENT = record(row="i8", kind="i8", cell="i8")
HANDED_OVER, STRANDED, NOT_FINITE = range(3)

PROGRESS = record(done="i8", fitted="i8", events="i8")

_MOST_SLIDES = 16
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


@helper
def _slide(
    space: Space, bends: Lists, row: int, x: float, y: float, to_x: float, to_y: float
) -> tuple[float, float]:
    """Where a move from a free point ends. What is left of it at a wall goes on along that wall's skin."""
    want_x, want_y = to_x - x, to_y - y
    excess = max(abs(want_x), abs(want_y)) / (_LONGEST_MOVE * space.eps)
    if excess > 1:  # Far more than crosses the map, and would only cost precision.
        want_x, want_y = want_x / excess, want_y / excess
    dx, dy = want_x, want_y
    for slides in range(_MOST_SLIDES):
        fraction, hit = first_hit(space, x, y, dx, dy, NOTHING)
        if hit < 0:
            return (x + dx, y + dy) if slides or excess > 1 else (to_x, to_y)
        wall = space.walls.items[hit]
        scale = 1 / math.sqrt((wall.bx - wall.ax) ** 2 + (wall.by - wall.ay) ** 2)
        ux, uy = (wall.bx - wall.ax) * scale, (wall.by - wall.ay) * scale
        closing = dy * ux - dx * uy
        gone = max(0.0, fraction - space.skin / closing) if closing > 0 else 0.0
        x, y, want_x, want_y = x + gone * dx, y + gone * dy, want_x * (1 - gone), want_y * (1 - gone)
        if gone * (abs(dx) + abs(dy)) > 4 * space.eps:
            _bend(bends, row, x, y)
        elif slides > 1:
            break  # wedged
        along = want_x * ux + want_y * uy
        if slides and along * (ux * dx + uy * dy) <= 0:
            break  # In a corner, where each wall would send it back along the other.
        # Rounding wears the gap to the wall down; each slide makes it good.
        lift = max(0.0, space.skin - (fraction - gone) * closing)
        dx, dy = along * ux + lift * uy, along * uy - lift * ux
    return x, y


@helper
def _sweep(space: Space, clamp: Clamp, row: int, to_x: float, to_y: float) -> tuple[float, float]:
    """Where a move from a row's anchor through its planned bends ends."""
    x, y, planned = clamp.anchors[row].x, clamp.anchors[row].y, clamp.planned.heads[row]
    for leg in range(planned.count + 1):
        next_x, next_y, bends_before = to_x, to_y, clamp.bends.heads[row].count
        if leg < planned.count:
            next_x, next_y = (
                clamp.planned.items[planned.start + leg].x,
                clamp.planned.items[planned.start + leg].y,
            )
        next_x, next_y = _slide(space, clamp.bends, row, x, y, next_x, next_y)
        # The last word: a point that rounding put a hair inside a wall could walk on through it.
        if is_free(space, next_x, next_y):
            x, y = next_x, next_y
        else:
            clamp.bends.heads[row].count = bends_before
        if leg < planned.count:
            _bend(clamp.bends, row, x, y)
    return x, y


@inline
def _elbow_room(space: Space, x: float, y: float, most: float) -> float:
    """The square of a distance, at most `most`, within which there is surely no wall."""
    grid = space.grid
    column, row = column_at(grid, x), row_at(grid, y)
    across, up = x - grid.x - column * grid.size, y - grid.y - row * grid.size
    room = min(most, across, up, grid.size - across, grid.size - up) ** 2
    for at in span(space.walls, row * grid.columns + column):
        wall = space.walls.items[at]
        near_x, near_y = nearest_on(wall.ax, wall.ay, wall.bx, wall.by, x, y)
        room = min(room, (near_x - x) ** 2 + (near_y - y) ** 2)
    return room


@inline
def _report(clamp: Clamp, row: int, kind: int) -> None:
    event = clamp.events[clamp.progress[0].events]
    event.row, event.kind, event.cell = row, kind, clamp.cells[row].cell
    clamp.progress[0].events += 1


@helper
def _hand_over(zone: CellMap, clamp: Clamp, row: int, x: float, y: float) -> float:
    """Bring a row's cell up to date with its move, and return how far it can surely go and keep that cell."""
    held = clamp.cells[row]
    index = index_of(zone, held.cell)
    if index == NO_CELL:
        index = locate(zone, clamp.anchors[row].x, clamp.anchors[row].y)
        held.cell = 0 if index == NO_CELL else zone.cells[index].id
    room = -1.0 if index == NO_CELL else leeway(zone, index, x, y)
    if room <= 0:
        found = locate(zone, x, y)
        if found != NO_CELL and found != index and (room < 0 or index == NO_CELL):
            _report(clamp, row, HANDED_OVER)
            held.cell = zone.cells[found].id
    return max(room, 0.0)


@inline
def _constrain(space: Space, zone: CellMap, bodies: Bodies, clamp: Clamp, row: int, revision: int) -> bool:
    """Clamp a move that leaves its disc, and say whether it could be."""
    anchor: Any = clamp.anchors[row]
    x, y = bodies.position[row, 0], bodies.position[row, 1]
    if not abs(x) + abs(y) < 1e100:
        _report(clamp, row, NOT_FINITE)
        return False
    if math.isnan(anchor.x):
        anchor.x, anchor.y = x, y
    if bodies.solid[row]:
        _hand_over(zone, clamp, row, x, y)
        anchor.revision = 0
        return True
    if anchor.revision != revision and not is_free(space, anchor.x, anchor.y):
        _report(clamp, row, STRANDED)
        return False
    end_x, end_y = _sweep(space, clamp, row, x, y)
    bodies.position[row, 0], bodies.position[row, 1] = end_x, end_y
    room = _hand_over(zone, clamp, row, end_x, end_y)
    squared = _elbow_room(space, end_x, end_y, room) if end_x == x and end_y == y else 0.0
    anchor.disc_x, anchor.disc_y, anchor.revision = end_x, end_y, revision
    anchor.disc_squared = 0.98 * squared if squared > (256 * space.eps) ** 2 else 0.0
    return True


@fixed_kernel
def clamp_moves(
    space: Space,
    revision: int,
    zone: CellMap,
    bodies: Bodies,
    profile: Profile,
    clamp: Clamp,
    rows: Array,
    dt: float,
) -> tuple[int, int]:
    """Clamp the moves of the rows that fit a profile. Returns how many do, and the number of events."""
    progress, position, rate = clamp.progress[0], bodies.position, 1 / dt
    fitted = progress.fitted
    for index in range(progress.done, len(rows)):
        row = rows[index]
        if not fits(bodies, row, profile):
            continue
        anchor = clamp.anchors[row]
        clamp.bends.heads[row].count = 0
        off = (position[row, 0] - anchor.disc_x) ** 2 + (position[row, 1] - anchor.disc_y) ** 2
        valid = (
            (off < anchor.disc_squared)
            & (anchor.revision == revision)
            & (clamp.planned.heads[row].count == 0)
        )
        if not valid:
            progress.done, progress.fitted = index, fitted
            valid = _constrain(space, zone, bodies, clamp, row, revision)
        if valid:
            clamp.real_velocity[row, 0] = (position[row, 0] - anchor.x) * rate
            clamp.real_velocity[row, 1] = (position[row, 1] - anchor.y) * rate
            anchor.x, anchor.y = position[row, 0], position[row, 1]
        fitted += 1
    events, progress.done, progress.fitted, progress.events = progress.events, 0, 0, 0
    return fitted, events
