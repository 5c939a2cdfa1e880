"""What agents can find out about their surroundings.

A *place* is a point or an entity. Each question has a form for one place, and one that ends in
`_each` for many: a list of places, an (n, 2) array of points or an (n,) array of entities. An entity
never finds itself, and its own obstacle never blocks it. Distances are between positions.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..ecs import World
from ..nav import NOTHING
from ..nav.geometry import Floats, Ints, Point, as_size
from ..systems.nav_graph import graphs_of
from ..systems.shared.ground import Ground
from ..systems.shared.neighbours import Neighbours
from .places import Place, Places, locate_each

_ROUNDS = 8  # of searches for a random point that can be reached
_TRIES = 32  # random points a round, of which the first that is free is searched for


class Hit(NamedTuple):
    """Where a ray stopped. `entity` is the obstacle, or None for the zone's own wall."""

    point: Point
    distance: float
    entity: int | None


def within(world: World, place: Place, radius: float, group: str | None = None) -> list[int]:
    """The entities within a radius of a place, nearest first."""
    return within_each(world, [place], radius, group)[1].tolist()


def within_each(world: World, places: Places, radius: float, group: str | None = None) -> tuple[Ints, Ints]:
    """Two arrays of pairs: the index of a place, and an entity within the radius. Nearest first for each."""
    pairs = world.resource(Neighbours).within(*locate_each(world, places), _reach(radius), _group(group))
    order = np.lexsort((pairs["body"], pairs["distance"], pairs["place"]))
    return pairs["place"][order], pairs["body"][order]


def nearest(world: World, place: Place, group: str | None = None, radius: float = math.inf) -> int | None:
    """The entity nearest to a place, or None if there is none within the radius."""
    return nearest_each(world, [place], group, radius)[0].item() or None


def nearest_each(
    world: World, places: Places, group: str | None = None, radius: float = math.inf, count: int = 1
) -> tuple[Ints, Floats]:
    """The `count` nearest entities to each place and their distances, as two (n, count) arrays.

    Of two that are as near, the older comes first. Where there are too few, the id is 0 and the
    distance infinite.
    """
    if count < 1:
        raise ValueError(f"count must be at least 1, but is {count!r}")
    return world.resource(Neighbours).nearest(
        *locate_each(world, places), _reach(radius), _group(group), count
    )


def can_see(world: World, looker: Place, target: Place) -> bool:
    """Whether no wall, and no other entity's obstacle that blocks sight, is between two places."""
    return can_see_each(world, [looker], [target]).item()


def can_see_each(world: World, lookers: Places, targets: Places) -> NDArray[np.bool_]:
    """`can_see` for each looker and the target with the same index."""
    ends, entities = locate_each(world, targets)
    _, hits = cast_ray_each(world, lookers, ends)
    return (hits == NOTHING) | ((hits == entities) & (entities != 0))


def cast_ray(world: World, start: Place, end: Place) -> Hit | None:
    """The first wall or obstacle that blocks sight on the way from one place to another, if any."""
    (origin, goal), _ = locate_each(world, [start, end])
    fraction, hit = (array.item() for array in cast_ray_each(world, [start], [end]))
    if hit == NOTHING:
        return None
    x, y = (origin + fraction * (goal - origin)).tolist()
    return Hit((x, y), fraction * math.dist(origin, goal), int(hit) if hit > 0 else None)


def cast_ray_each(world: World, starts: Places, ends: Places) -> tuple[Floats, Ints]:
    """The fraction of each ray that is clear, and what stops it: an entity, `nav.ZONE` or `nav.NOTHING`."""
    (origins, casters), (goals, _) = locate_each(world, starts), locate_each(world, ends)
    if len(origins) != len(goals):
        raise ValueError(f"each ray needs a start and an end, but there are {len(origins)} and {len(goals)}")
    return world.resource(Ground).sight().trace(origins, goals, casters)


def free_point(world: World, place: Place, body: int | None = None) -> Point:
    """The nearest point to a place at which the entity `body` could stand, with its radius and layers."""
    x, y = free_point_each(world, [place], body)[0].tolist()
    return x, y


def free_point_each(world: World, places: Places, body: int | None = None) -> Floats:
    """`free_point` for each place, as an (n, 2) array."""
    ground = world.resource(Ground)
    return ground.space(ground.classes.of_entity(body)).nearest(locate_each(world, places)[0])


def random_point(world: World, place: Place, radius: float = math.inf, body: int | None = None) -> Point:
    """A random point within a radius of a place, to which `body` could walk from there.

    If the place is an entity, `body` is that entity unless another is given.
    """
    if body is None and isinstance(place, int | np.integer):
        body = int(place)
    x, y = random_point_each(world, [place], radius, body)[0].tolist()
    return x, y


def random_point_each(
    world: World, places: Places, radius: float = math.inf, body: int | None = None
) -> Floats:
    """`random_point` for each place, as an (n, 2) array, drawn from `world.rng`."""
    ground, radius = world.resource(Ground), _reach(radius)
    graph = graphs_of(world).graph_of(ground.classes.of_entity(body))
    space = graph.space
    centres = locate_each(world, places)[0]
    bounds = np.reshape(ground.zone.bounds, (2, 2))
    low, high = (np.clip(centres + offset, *bounds)[:, None] for offset in (-radius, radius))
    found, pending = space.nearest(centres), np.arange(len(centres))
    for _ in range(_ROUNDS):
        if not len(pending):
            break
        tries = low[pending] + world.rng.random((len(pending), _TRIES, 2)) * (high - low)[pending]
        near = np.linalg.norm(tries - centres[pending, None], axis=2) <= radius
        good = near & space.contains(tries.reshape(-1, 2)).reshape(near.shape)
        paths = graph.find_paths(centres[pending], tries[np.arange(len(pending)), good.argmax(axis=1)])
        # A path that falls short still ends at a reachable point, which will do if no round does better.
        ends = np.array([path.points[-1] for path in paths])
        usable = np.linalg.norm(ends - centres[pending], axis=1) <= radius
        found[pending[usable]] = ends[usable]
        pending = pending[~(usable & [path.reached for path in paths])]
    return found


def _reach(radius: float) -> float:
    return math.inf if radius == math.inf else as_size(radius, "radius")


def _group(name: str | None) -> str | None:
    if name is not None and not isinstance(name, str):
        raise TypeError(f"group must be a group's name or None, not {name!r}")
    return name
