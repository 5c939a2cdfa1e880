"""What agents that are steered from outside do and perceive, for a whole batch at once."""

import math
from typing import NamedTuple

from .grid import covers
from .inflate import NOTHING
from .jit import Array, fixed_kernel, inline
from .space import Space, first_hit

# One observation holds the way (direction, then length), own velocity, the rays, and then the neighbours.
WAY, VELOCITY, RAYS = 0, 3, 5
EACH_NEIGHBOUR = 5  # whether there is one, its offset, and its velocity


class Walkers(NamedTuple):
    """Everyone who walks the ground."""

    rows: Array  # in order of id
    ids: Array  # the rest are by row
    position: Array
    velocity: Array


class Observers(NamedTuple):
    """n agents that observe."""

    rows: Array
    speeds: Array
    sight: Array  # how far each perceives
    directions: Array  # (n, 2), of the way
    lengths: Array
    nearest: Array  # (n, k) ids, then 0
    distances: Array  # (n, k)


@fixed_kernel
def scale_moves(moves: Array, speeds: Array) -> None:
    """Turn (n, 2) shares of top speed into velocities, in place. A move longer than 1 counts as 1."""
    for at in range(len(moves)):
        scale = speeds[at] / max(math.hypot(moves[at, 0], moves[at, 1]), 1.0)
        moves[at, 0] *= scale
        moves[at, 1] *= scale


@fixed_kernel
def first_not_finite(velocities: Array) -> int:
    """The first of (n, 2) velocities that is not finite, or -1."""
    for at in range(len(velocities)):
        if not math.isfinite(velocities[at, 0] + velocities[at, 1]):
            return at
    return -1


@fixed_kernel
def read_ways(queries: Array, points: Array, directions: Array, lengths: Array) -> int:
    """Fill in the first direction (n, 2) and the length (n,) of the answers to QUERYs, which hold zeros.
    Returns how many have no answer."""
    unanswered = 0
    for at in range(len(queries)):
        first = queries[at].first
        if queries[at].count < 1:
            unanswered += 1
            continue
        dx, dy = points[first + 1, 0] - points[first, 0], points[first + 1, 1] - points[first, 1]
        if (dx != 0) | (dy != 0):
            directions[at, 0], directions[at, 1] = dx / math.hypot(dx, dy), dy / math.hypot(dx, dy)
        lengths[at] = queries[at].cost
    return unanswered


@inline
def _share(value: float, whole: float) -> float:
    """A value as a part of a whole, from -1 to 1."""
    return min(max(value / whole, -1.0), 1.0) if whole > 0 else 0.0


@inline
def _row_of(walkers: Walkers, entity: int) -> int:
    low, high = 0, len(walkers.rows) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if walkers.ids[walkers.rows[middle]] < entity else (low, middle)
    return walkers.rows[low]


@fixed_kernel
def observe(
    space: Space, walkers: Walkers, observers: Observers, members: Array, fan: Array, seen: Array
) -> None:
    """Fill the rows `members` of `seen`, which holds zeros, for observers that share a free space.
    `fan` (rays, 2) has the rays' directions."""
    position, velocity = walkers.position, walkers.velocity
    for at in members:
        row, speed, sight = observers.rows[at], observers.speeds[at], observers.sight[at]
        x, y = position[row, 0], position[row, 1]
        for axis in range(2):
            seen[at, WAY + axis] = observers.directions[at, axis]
            seen[at, VELOCITY + axis] = _share(velocity[row, axis], speed)
        seen[at, WAY + 2] = _share(observers.lengths[at], observers.lengths[at] + sight)
        for ray in range(len(fan) if covers(space.grid, x, y) else 0):
            clear = first_hit(space, x, y, fan[ray, 0] * sight, fan[ray, 1] * sight, NOTHING)[0]
            seen[at, RAYS + ray] = min(clear, 1.0)
        for rank in range(observers.nearest.shape[1]):
            if observers.distances[at, rank] <= sight:
                other, slot = (
                    _row_of(walkers, observers.nearest[at, rank]),
                    RAYS + len(fan) + rank * EACH_NEIGHBOUR,
                )
                seen[at, slot] = 1.0
                for axis in range(2):
                    seen[at, slot + 1 + axis] = _share(position[other, axis] - position[row, axis], sight)
                    seen[at, slot + 3 + axis] = _share(velocity[other, axis], speed)
