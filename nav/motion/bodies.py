"""Bodies by row, and the sizes and layers that sort them into classes with one free space each."""

from typing import NamedTuple

from ..jit import Array, inline
from ..zone.gates import Levels


class Bodies(NamedTuple):
    """Columns that are all indexed by row."""

    ids: Array
    position: Array  # (capacity, 2)
    velocity: Array  # (capacity, 2)
    radius: Array
    layers: Array
    layered: Array  # whether `layers` is set; if not the body is on layer 1
    solid: Array  # whether the body is itself an obstacle
    levels: Levels


class BodyClass(NamedTuple):
    """The bodies on exactly these layers whose radius is above `least` and at most `radius`."""

    least: float
    radius: float
    layers: int


@inline
def layers_of(bodies: Bodies, row: int) -> int:
    return bodies.layers[row] if bodies.layered[row] else 1


@inline
def fits(bodies: Bodies, row: int, body_class: BodyClass) -> bool:
    radius = bodies.radius[row]
    return (
        (body_class.least < radius)
        & (radius <= body_class.radius)
        & (layers_of(bodies, row) == body_class.layers)
    )
