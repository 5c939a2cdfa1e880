"""Where the places that a target names lie now."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ...components import Area, Body, Obstacle, Position
from ...ecs import World
from ...nav import NavGraph
from ...nav.geometry import Floats, Point
from ...nav.search import Places


@dataclass
class Destination:
    """A place as a point to reach (Position), an outline to walk up to (Obstacle) or one to enter (Area)."""

    kind: type
    outline: Floats
    entity: int = 0
    radius: float = 0.0

    @property
    def shape(self) -> Any:
        """The point or the polygon, for shapely."""
        return shapely.points(self.outline[0]) if self.kind is Position else shapely.polygons(self.outline)


def destinations_of(world: World, graph: NavGraph, wanted: Iterable[Point | int | None]) -> list[Destination]:
    """Those of some points and entities that are anywhere, as they are to one who walks on `graph`."""
    return [each for place in wanted if place is not None and (each := _destination(world, graph, place))]


def places_of(destinations: list[Destination], arrive_distance: float, radius: float) -> Places:
    """The goals of a search for a body, to which a point counts if it can come near enough."""
    points, solids, areas = (
        [s for s in destinations if s.kind is kind] for kind in (Position, Obstacle, Area)
    )
    return Places(
        np.reshape([each.outline for each in points], (-1, 2)),
        [each.outline for each in solids],
        [each.outline for each in areas],
        arrive_distance + touching(radius, np.array([each.radius for each in points])),
    )


def touching(own_radius: Any, radius: Any) -> Floats:
    """How far from a body's centre another touches it. A point is reached at the point itself."""
    return np.where(radius > 0, radius + own_radius, 0.0)


def _destination(world: World, graph: NavGraph, place: Point | int) -> Destination | None:
    if not isinstance(place, int):
        return Destination(Position, np.array([place]))
    if not world.alive(place):
        return None
    at = world.column(Position)[world.row(place)]
    if place in graph.space.obstacles:
        return Destination(Obstacle, graph.space.obstacles[place], place)
    for kind in (Area, Obstacle):  # An obstacle that does not block this agent is walked into.
        if shaped := world.try_get(place, kind):
            return Destination(Area, shaped.polygon + at, place)
    if world.has(place, Position):
        return Destination(Position, at[None].copy(), place, world.column(Body)[world.row(place)])
    return None
