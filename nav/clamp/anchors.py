"""Where each constrained body last stood, and the short cut that most moves take from there.

Round its anchor a body keeps a disc in which there is no handover and at most one straight wall. A move
within the disc needs only that wall's line. The disc saves time and decides nothing: such a move ends, to the
last bit, where the full sweep would end it.
"""

import math
from typing import Any

from ..jit import Array, fixed_kernel, inline
from ..jit.grid import buckets_between, column_at, column_start, row_at, row_start, rows_near
from ..jit.lists import record, signed, span, unsigned
from ..motion.bodies import Bodies, BodyClass, fits
from ..planar import Box, Plane, height_over, onto, plane_of
from ..space.walls import Space
from ..zone.gates import plan_x, sheet_x

ANCHOR = record(
    x="f8",  # the last valid position, on the sheet; NaN until there is one
    y="f8",
    disc_x="f8",
    disc_y="f8",
    disc_squared="f8",
    wall_x="f8",  # a point of the wall
    wall_y="f8",
    normal_x="f8",  # and the way to free space
    normal_y="f8",
    space="i8",  # the number of the free space in which the anchor is free and the disc holds, or 0
)

_NO_WALL = (0.0, -1e300, 0.0, 1.0)


@inline
def _squared_distance(wall: Any, x: float, y: float) -> float:
    dx, dy, x, y = wall.bx - wall.ax, wall.by - wall.ay, x - wall.ax, y - wall.ay
    along = (x * dx + y * dy) / (dx * dx + dy * dy)
    along = along if along > 0 else 0.0  # also for a wall of no length
    along = along if along < 1 else 1.0
    return (x - along * dx) ** 2 + (y - along * dy) ** 2


@inline
def look_round(space: Space, x: float, y: float) -> tuple[float, Plane]:
    """The radius of a disc round a free point that holds at most the middle of one wall; and that wall."""
    grid, walls = space.grid, space.walls.items
    reach = grid.size / 2
    # The buckets within reach are looked through: in an even grid, the four that meet at the nearest corner.
    left = column_start(grid, column_at(grid, x - reach))
    right = column_start(grid, column_at(grid, x + reach) + 1)
    low, high = row_start(grid, row_at(grid, y - reach)), row_start(grid, row_at(grid, y + reach) + 1)
    bound = min(min(x - left, right - x), min(y - low, high - y))
    nearest, first, second = -1, bound**2, bound**2
    for row in rows_near(grid, y, y, reach):
        for bucket in buckets_between(grid, row, x, x, reach):
            for at in span(space.walls, bucket):
                wall = walls[at]
                squared = _squared_distance(wall, x, y)
                if squared >= second:
                    continue
                if (
                    nearest >= 0
                    and wall.serial == walls[nearest].serial
                    and wall.owner == walls[nearest].owner
                ):
                    continue
                if squared < first:
                    nearest, first, second = signed(at), squared, first
                else:
                    second = squared
    radius = 0.99 * math.sqrt(second)
    if radius < 256 * space.eps:
        return 0.0, _NO_WALL
    return radius, plane_of(walls[nearest]) if first < (0.995**2) * second else _NO_WALL


@fixed_kernel
def drop_discs(anchors: Array, rows: Array, box: Box) -> None:
    """Forget the discs that reach into a box where the ground has changed."""
    for row in rows:
        anchor = anchors[row]
        across = max(box[0] - anchor.disc_x, anchor.disc_x - box[2], 0.0)
        up = max(box[1] - anchor.disc_y, anchor.disc_y - box[3], 0.0)
        if across**2 + up**2 <= 1.02 * anchor.disc_squared:
            anchor.space = 0


def drop_walled_discs(anchors: Array) -> None:
    """Forget the discs that hold a wall."""
    anchors["space"][anchors["wall_y"] != _NO_WALL[1]] = 0


@fixed_kernel
def coast(
    bodies: Bodies,
    body_class: BodyClass,
    anchors: Array,
    heads: tuple[Array, Array],
    made: Array,
    rows: Array,
    space: tuple[int, float, float],
    dt: float,
    others: Array,
) -> tuple[int, int]:
    """Finish the moves that stay within their discs, and put the other rows of one class in `others`.
    Returns how many fit, and how many others there are.

    `heads` are those of the moves' corners and bends, and `space` is a free space's number, eps and skin."""
    (corners, bends), (number, eps, skin), levels = heads, space, bodies.levels
    fitted = count = 0
    for index in range(len(rows)):
        row = unsigned(rows[index])
        if not fits(bodies, row, body_class):
            continue
        floor = levels.floor[row] if levels.stride else 0
        anchor, x, y = anchors[row], sheet_x(levels, floor, bodies.position[row, 0]), bodies.position[row, 1]
        plane = (anchor.wall_x, anchor.wall_y, anchor.normal_x, anchor.normal_y)
        height, touching = height_over(plane, x, y), height_over(plane, anchor.x, anchor.y) <= skin + eps
        within = (x - anchor.disc_x) ** 2 + (y - anchor.disc_y) ** 2 < anchor.disc_squared
        plain = (height > eps / 4) | ((height < -eps / 4) & touching)
        fitted += 1
        if bends[row].count:  # Only reading it, as a rule, spares the write back to memory.
            bends[row].count = 0
        if within & plain & (anchor.space == number) & (corners[row].count == 0) & ~bodies.solid[row]:
            slid_x, slid_y = onto(plane, skin, x, y)
            x = slid_x if height < 0 else x
            y = slid_y if height < 0 else y
            made[row, 0] = (x - anchor.x) * (1 / dt)
            made[row, 1] = (y - anchor.y) * (1 / dt)
            bodies.position[row, 0] = plan_x(levels, floor, x)
            bodies.position[row, 1] = y
            anchor.x = x
            anchor.y = y
        else:
            others[count], count = row, count + 1
    return fitted, count
