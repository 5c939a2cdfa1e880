"""Places: the points and entities that perception is asked about."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..components import Position
from ..components.checks import PointLike
from ..ecs import World
from ..nav.geometry import Floats, Ints, Point, as_point, as_points
from ..systems.shared.neighbours import Neighbours, inner_point

Place = PointLike | int
Places = NDArray[Any] | Sequence[Place]

_FLOAT = np.dtype(np.float64)


def locate(world: World, place: Place) -> Point:
    """A point itself; an entity's Position; or, for one with none, a point inside its obstacle or area."""
    if not isinstance(place, int | np.integer):
        return as_point(place, "a place that is not an entity")
    entity = int(place)
    if not world.has(entity, Position) and (inner := inner_point(world, entity)):
        return inner
    position = world.get(entity, Position)
    return position.x, position.y


def locate_each(world: World, places: Places) -> tuple[Floats, Ints]:
    """The (n, 2) points of some places, and the entity of each, or 0."""
    if isinstance(places, np.ndarray):
        if places.ndim != 1 or places.dtype.kind not in "iu":
            points = _points(places)
            return points, np.zeros(len(points), np.int64)
        entities = places.astype(np.int64)
        if (points := world.resource(Neighbours).points_of(entities)) is not None:
            return points, entities
    points = np.array([locate(world, place) for place in places], np.float64).reshape(-1, 2)
    return points, np.array(
        [place if isinstance(place, int | np.integer) else 0 for place in places], np.int64
    )


def _points(array: NDArray[Any]) -> Floats:
    """What `as_points` gives, without its copy where the array is fit for a kernel as it is."""
    fit = array.dtype is _FLOAT and array.shape[1:] == (2,) and array.flags.carray
    return array if fit and np.vdot(array, array) < 1e100 else as_points(array, "places")
