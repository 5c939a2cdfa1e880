"""An index of moving points, and the searches for those near a place."""

import math
from typing import Any, NamedTuple

from .grid import Grid, bucket_at, buckets_between, rows_near
from .jit import Array, fixed_kernel, helper, inline
from .lists import record

MEMBER = record(x="f8", y="f8", entity="i8")
PAIR = record(place="i8", distance="f8", entity="i8")


class PointIndex(NamedTuple):
    """n points, sorted by the bucket of a grid that fits round them."""

    frame: Array  # the grid's x, y, size, columns and rows; all zero until the first sort
    seen: Array  # (n, 2): where the points were at the last sort
    starts: Array  # (3 n + 3,): where each bucket's members begin
    members: Array  # MEMBER


@inline
def _grid(index: PointIndex) -> Grid:
    frame = index.frame
    return Grid(frame[0], frame[1], frame[2], 1 / frame[2], int(frame[3]), int(frame[4]))


@helper
def _fit(index: PointIndex) -> None:
    """About a bucket a point. Even for points in a line, that makes no more than 3 n + 1 buckets."""
    x0, y0, x1, y1 = math.inf, math.inf, -math.inf, -math.inf
    count = len(index.seen)
    for at in range(count):
        x, y = index.seen[at, 0], index.seen[at, 1]
        x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x), max(y1, y)
    width, height = x1 - x0, y1 - y0
    size = max(math.sqrt(width * height / count), max(width, height) / count)
    if not 1e-100 < size < 1e100:
        x0, y0, width, height, size = 0.0, 0.0, 0.0, 0.0, 1.0
    frame = index.frame
    frame[0], frame[1], frame[2], frame[3], frame[4] = (
        x0,
        y0,
        size,
        int(width / size) + 1,
        int(height / size) + 1,
    )


@fixed_kernel
def refresh(index: PointIndex, positions: Array, ids: Array, rows: Array) -> bool:
    """Sort the points again if any has moved. Gives False, with nothing sorted, if one is not finite."""
    seen, starts, moved = index.seen, index.starts, index.frame[2] == 0
    for at in range(len(rows)):
        moved |= (seen[at, 0] != positions[rows[at], 0]) | (seen[at, 1] != positions[rows[at], 1])
    if not moved:
        return True
    index.frame[2] = 0
    for at in range(len(rows)):
        seen[at, 0], seen[at, 1] = positions[rows[at], 0], positions[rows[at], 1]
        if not math.isfinite(seen[at, 0] + seen[at, 1]):
            return False
    _fit(index)
    grid = _grid(index)
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for at in range(len(rows)):
        starts[bucket_at(grid, seen[at, 0], seen[at, 1])] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for at in range(len(rows)):  # Filling each bucket from its end leaves `starts` at its beginning.
        bucket = bucket_at(grid, seen[at, 0], seen[at, 1])
        starts[bucket] -= 1
        member: Any = index.members[starts[bucket]]
        member.x, member.y, member.entity = seen[at, 0], seen[at, 1], ids[rows[at]]
    return True


@fixed_kernel
def look_up(entities: Array, ids: Array, rows: Array, positions: Array, points: Array) -> bool:
    """Copy out the positions of some entities, by bisecting rows in id order. Gives False if one has none."""
    for at in range(len(entities)):
        low, high = 0, len(rows)
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if ids[rows[middle]] < entities[at] else (low, middle)
        if low == len(rows) or ids[rows[low]] != entities[at]:
            return False
        points[at, 0], points[at, 1] = positions[rows[low], 0], positions[rows[low], 1]
        if not abs(points[at, 0]) + abs(points[at, 1]) < 1e60:
            return False
    return True


@inline
def _members_near(index: PointIndex, grid: Grid, row: int, x: float, reach: float) -> range:
    buckets = buckets_between(grid, row, x, x, reach)
    return range(index.starts[buckets.start], index.starts[buckets.stop])


@fixed_kernel
def find_within(index: PointIndex, places: Array, skip: Array, radius: float, pairs: Array) -> int:
    """Write a PAIR for each member within a radius of each place, and count on past the room for them."""
    grid, count = _grid(index), 0
    reach = radius + 1e-6 * grid.size  # so that rounding loses no member on the very rim
    for place in range(len(places)):
        x, y = places[place, 0], places[place, 1]
        for row in rows_near(grid, y, y, reach):
            for at in _members_near(index, grid, row, x, reach):
                member = index.members[at]
                distance = math.sqrt((member.x - x) ** 2 + (member.y - y) ** 2)
                if distance <= radius and member.entity != skip[place]:
                    if count < len(pairs):
                        pair = pairs[count]
                        pair.place, pair.distance, pair.entity = place, distance, member.entity
                    count += 1
    return count


@inline
def _rank(ids: Array, distances: Array, place: int, entity: int, distance: float) -> None:
    """Put an entity among a place's nearest, if it belongs there. Of two as near, the older comes first."""
    at = count = ids.shape[1]
    while at > 0 and (
        distances[place, at - 1] > distance
        or (distances[place, at - 1] == distance and ids[place, at - 1] > entity)
    ):
        if at < count:
            ids[place, at], distances[place, at] = ids[place, at - 1], distances[place, at - 1]
        at -= 1
    if at < count:
        ids[place, at], distances[place, at] = entity, distance


@fixed_kernel
def find_nearest(
    index: PointIndex, places: Array, skip: Array, radius: float, ids: Array, distances: Array
) -> None:
    """Fill the (places, k) arrays with the nearest members within a radius, then with id 0 and infinity."""
    grid, wanted = _grid(index), ids.shape[1]
    for place in range(len(places)):
        x, y = places[place, 0], places[place, 1]
        reach = grid.size * math.sqrt(0.5 * wanted + 0.5)
        while True:  # Widen the square until it holds the circle through the last of the nearest.
            for rank in range(wanted):
                ids[place, rank], distances[place, rank] = 0, math.inf
            reach, looked_at = min(reach, radius + 1e-6 * grid.size), 0
            for row in rows_near(grid, y, y, reach):
                for at in _members_near(index, grid, row, x, reach):
                    member = index.members[at]
                    distance = math.sqrt((member.x - x) ** 2 + (member.y - y) ** 2)
                    looked_at += 1
                    if distance <= radius and member.entity != skip[place]:
                        _rank(ids, distances, place, member.entity, distance)
            if (
                reach >= radius
                or distances[place, wanted - 1] < 0.999 * reach
                or looked_at == len(index.members)
            ):
                break
            reach *= 2
