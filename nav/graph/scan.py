"""Finds the nodes that a point may see, by casting shadows through the grid.

A scan covers one of four *facings*, a quarter turn each, in a frame where `ahead` is the facing's axis and
`aside` is to its left. A *beam* is a range of slopes that no wall has shaded yet. It advances one line of
buckets at a time, and the walls there cut it up for the next. The work so follows what is visible.

A scan never misses a visible node, but may report one that a wall in its own line hides. `is_clear` decides.

What a wall or a node is to a beam cannot be foreseen, so the inner loops do not branch on it: they write each
one to a list, and lengthen the list only if it counts.
"""

import math
from typing import Any, NamedTuple

from ..jit import Array, helper, inline
from ..jit.grid import column_at, row_at
from ..jit.lists import record, span
from ..planar import distance
from ..space.inflate import NO_NODE
from ..space.walls import Space, is_clear
from .edges import Graph, block_at, touches, watch

BEAM = record(low="f8", high="f8", line="i8")


class Scanner(NamedTuple):
    """A scan's working memory."""

    beams: Array  # a stack of BEAMs
    shadows: Array  # BEAMs too: the shadows that fall on the beam at hand
    found: Array  # the nodes found


# A point and a length: a scan leaves out where no way from its origin to that point can be so short.
Horizon = tuple[float, float, float]
NO_HORIZON = (0.0, 0.0, math.inf)


class View(NamedTuple):
    """Where a scan stands, and the unit axis that it faces."""

    x: float
    y: float
    fx: int
    fy: int
    horizon: Horizon
    watcher: int  # the node to note in each block that the scan reaches, or NO_NODE
    known: float  # how far ahead there is nothing new to find or to watch


@inline
def view_from(x: float, y: float, facing: int, horizon: Horizon, watcher: int, known: float) -> View:
    return View(x, y, (facing == 0) - (facing == 2), (facing == 1) - (facing == 3), horizon, watcher, known)


@inline
def turned(view: View, dx: float, dy: float) -> tuple[float, float]:
    """An offset as (ahead, aside)."""
    return dx * view.fx + dy * view.fy, dy * view.fx - dx * view.fy


@inline
def slopes(right: tuple[float, float], left: tuple[float, float]) -> tuple[float, float]:
    """The slopes between two directions that are less than half a turn apart."""
    if right[0] <= 0 and left[0] <= 0:
        return math.inf, -math.inf
    return right[1] / right[0] if right[0] > 0 else -math.inf, left[1] / left[0] if left[0] > 0 else math.inf


@inline
def shadow_of(wall: Any, view: View, far: float) -> tuple[float, float, bool]:
    """The slopes that a wall's near side shades from `far` on, and whether it does."""
    left_ahead, left_aside = turned(view, wall.ax - view.x, wall.ay - view.y)
    right_ahead, right_aside = turned(view, wall.bx - view.x, wall.by - view.y)
    left, right = left_aside / left_ahead, right_aside / right_ahead
    cut = left_aside * (right_ahead - far) + right_aside * (far - left_ahead)
    cut /= (right_ahead - left_ahead) * far
    high = left if left_ahead > 0 else math.inf
    low = right if right_ahead > 0 else -math.inf
    high = cut if left_ahead > far else high
    low = cut if right_ahead > far else low
    within = ((left_ahead <= far) | (right_ahead <= far)) & ((left_ahead > 0) | (right_ahead > 0))
    return low, high, within & (left_ahead * right_aside < left_aside * right_ahead)


@inline
def shade(beams: Array, bottom: int, top: int, low: float, high: float) -> int:
    """Take a range of slopes out of `beams[bottom:top]`, and return the new top."""
    for at in range(top - 1, bottom - 1, -1):
        beam = beams[at]
        if low >= beam.high or high <= beam.low:
            continue
        if low > beam.low and high < beam.high:
            if top < len(beams):  # Leaving a beam whole is safe: it only finds more.
                beams[top].low, beams[top].high, beams[top].line = high, beam.high, beam.line
                beam.high, top = low, top + 1
        elif low > beam.low:
            beam.high = low
        elif high < beam.high:
            beam.low = high
        else:
            top -= 1
            beams[at] = beams[top]
    return top


@inline
def _cast(scanner: Scanner, count: int, bottom: int, top: int) -> int:
    """Take the first `count` shadows out of the beams, and return the new top. Most shadows run on from the
    one before, and are joined to it first."""
    shadows, last = scanner.shadows, 0
    for at in range(1, count):
        low, high, next_low, next_high = (
            shadows[last].low,
            shadows[last].high,
            shadows[at].low,
            shadows[at].high,
        )
        apart = (next_low > high) | (next_high < low)
        last += apart
        shadows[last].low = next_low if apart else min(low, next_low)
        shadows[last].high = next_high if apart else max(high, next_high)
    for at in range(min(count, last + 1)):
        top = shade(scanner.beams, bottom, top, shadows[at].low, shadows[at].high)
    return top


@inline
def _collect(
    graph: Graph, found: Array, count: int, bucket: int, view: View, low: float, high: float, margin: float
) -> int:
    """Add to `found` the nodes of a bucket that are in a beam."""
    for at in span(graph.filed, bucket):
        entry = graph.filed.items[at]
        dx, dy = entry.x - view.x, entry.y - view.y
        ahead, aside = turned(view, dx, dy)
        # Each direction is in exactly one facing, and a node at the very point is in the first.
        faced = ((-ahead <= aside) & (aside < ahead)) | ((dx == 0) & (dy == 0) & (view.fx == 1))
        lit = (aside >= low * ahead - margin) & (aside <= high * ahead + margin)
        found[count] = entry.node
        count += faced & lit & (count + 1 < len(found))
    return count


@inline
def _sift(graph: Graph, found: Array, first: int, count: int, view: View, eps: float) -> int:
    """Keep of `found[first:count]` the live nodes that a path could bend round, and return the new count."""
    kept = first
    for at in range(first, count):
        node, found[kept] = graph.nodes[found[at]], found[at]
        kept += node.live & touches(node, node.x - view.x, node.y - view.y, eps)
    return kept


@inline
def _past_horizon(view: View, low: float, high: float, near: float) -> bool:
    """Whether every way through the near edge of a beam is too long. The shortest is a reflection's."""
    x, y, length = view.horizon
    if length == math.inf or near == 0:
        return False
    ahead, aside = turned(view, x - view.x, y - view.y)
    through = min(max(aside * near / (near + abs(ahead - near)), low * near), high * near)
    return distance(0.0, 0.0, near, through) + distance(near, through, ahead, aside) > length


@helper
def scan(
    space: Space, graph: Graph, scanner: Scanner, count: int, view: View, low: float, high: float
) -> int:
    """Add the nodes between two slopes to `scanner.found[:count]`, and return the new count."""
    grid, beams = space.grid, scanner.beams
    column, row = column_at(grid, view.x), row_at(grid, view.y)
    middle_x, middle_y = grid.x + (column + 0.5) * grid.size, grid.y + (row + 0.5) * grid.size
    middle_ahead, middle_aside = turned(view, middle_x - view.x, middle_y - view.y)
    beams[0].low, beams[0].high, beams[0].line = low, high, 0
    top, first = 1, count
    while top > 0:
        bottom = top - 1
        low, high, line = beams[bottom].low, beams[bottom].high, beams[bottom].line
        beams[bottom].line += 1
        far = max(middle_ahead + (line + 0.5) * grid.size, space.eps)
        near = max(0.0, far - grid.size)
        if _past_horizon(view, low, high, near):
            top = bottom
            continue
        rightmost = (min(low * near, low * far) - middle_aside - space.eps) * grid.per_unit + 0.5
        leftmost = (max(high * near, high * far) - middle_aside + space.eps) * grid.per_unit + 0.5
        inside, shadows = False, 0
        for step in range(math.floor(rightmost), math.floor(leftmost) + 1):
            x, y = column + line * view.fx - step * view.fy, row + line * view.fy + step * view.fx
            if 0 <= x < grid.columns and 0 <= y < grid.rows:
                inside, bucket = True, y * grid.columns + x
                if far >= view.known:
                    if view.watcher != NO_NODE:
                        watch(graph, block_at(grid, x, y), view.watcher)
                    count = _collect(graph, scanner.found, count, bucket, view, low, high, space.eps / 16)
                for at in span(space.walls, bucket):
                    shadow = scanner.shadows[shadows]
                    shadow.low, shadow.high, falls = shadow_of(space.walls.items[at], view, far)
                    shadows += falls & (shadow.low < high) & (shadow.high > low)
                    if shadows == len(scanner.shadows):
                        top, shadows = _cast(scanner, shadows, bottom, top), 0
        top = _cast(scanner, shadows, bottom, top) if inside else bottom
    return _sift(graph, scanner.found, first, count, view, space.eps)


@inline
def confirms(space: Space, x: float, y: float, node: Any, away: float) -> bool:
    """Whether a node that a scan from (x, y) found is in sight. Only the last stretch can be in doubt."""
    share = min(1.0, 1.5 * space.grid.size / away)
    return is_clear(space, node.x, node.y, node.x + (x - node.x) * share, node.y + (y - node.y) * share)


@inline
def scan_within(space: Space, graph: Graph, scanner: Scanner, x: float, y: float, horizon: Horizon) -> int:
    """Fill `scanner.found` from all four facings of a point, and return how many nodes it holds."""
    count = 0
    for facing in range(4):
        count = scan(space, graph, scanner, count, view_from(x, y, facing, horizon, NO_NODE, 0.0), -1.0, 1.0)
    return count


@inline
def scan_round(space: Space, graph: Graph, scanner: Scanner, x: float, y: float) -> int:
    """Like `scan_within`, as far as the eye can see."""
    return scan_within(space, graph, scanner, x, y, NO_HORIZON)
