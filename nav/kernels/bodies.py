"""Bodies by row, and the sizes and layers that sort them into groups with one free space each."""

from typing import NamedTuple

from .jit import Array, fixed_kernel, inline
from .lists import record

# A point on a body's way. `rest` is the cost from it to the end, and `link` the link that leads to it.
WAYPOINT = record(x="f8", y="f8", rest="f8", link="i8")


class Bodies(NamedTuple):
    """Columns that are all indexed by row."""

    ids: Array
    position: Array  # (capacity, 2)
    velocity: Array  # (capacity, 2)
    radius: Array
    layers: Array
    layered: Array  # whether `layers` is set; if not the body is on layer 1
    solid: Array  # whether the body is itself an obstacle


class Profile(NamedTuple):
    """The bodies on exactly these layers whose radius is above `least` and at most `radius`."""

    least: float
    radius: float
    layers: int


@inline
def layers_of(bodies: Bodies, row: int) -> int:
    return bodies.layers[row] if bodies.layered[row] else 1


@inline
def fits(bodies: Bodies, row: int, profile: Profile) -> bool:
    radius = bodies.radius[row]
    return (profile.least < radius) & (radius <= profile.radius) & (layers_of(bodies, row) == profile.layers)


@fixed_kernel
def move(position: Array, velocity: Array, rows: Array, dt: float) -> None:
    for row in rows:
        position[row, 0] += velocity[row, 0] * dt
        position[row, 1] += velocity[row, 1] * dt


@fixed_kernel
def find_moved(position: Array, before: Array, rows: Array, moved: Array) -> int:
    """Fill `moved` with the rows whose position is not what it was, and return how many there are."""
    count = 0
    for row in rows:
        if position[row, 0] != before[row, 0] or position[row, 1] != before[row, 1]:
            moved[count], count = row, count + 1
    return count
