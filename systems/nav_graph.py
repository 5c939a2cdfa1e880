"""A world's visibility graphs."""

from collections.abc import Iterable
from typing import Any

from ..ecs import Phase, System, World
from ..nav import NavGraph, Zone
from .ground import Ground, as_size_classes
from .placement import Placement, check_placement


class NavGraphSystem(System):
    """Keeps one graph for each radius and set of layers, made when first needed.

    It hears ObstacleSpawned, ObstacleDespawned and ObstacleChanged, and patches each graph there and then.
    Radii are exact, unless there are `size_classes` for them to round up to.
    """

    phase = Phase.GRAPH

    def __init__(self, zone: Zone, size_classes: Iterable[float] = ()) -> None:
        self.zone, self.size_classes = zone, as_size_classes(size_classes)

    def ready(self) -> None:
        self._ground = self.world.resource(Ground)
        self._ground.stand_on(self.zone)
        self._ground.size_classes = self.size_classes

    def process(self, dt: float) -> None:
        self._ground.catch_up()

    def graph(self, radius: float = 0, layers: int = 1) -> NavGraph:
        """The graph for a body, as the world stands now. Edit it only through Obstacle and Link components.

        Ask again after moving an obstacle's Position or changing a Region."""
        return self._joined_world().resource(Ground).graph(radius, layers)

    def check_placement(
        self, polygon: Any, connect: Any = (), radius: float = 0, layers: int = 1
    ) -> Placement:
        """What building on a polygon would do, to the ground, to bodies, and to the ways that a body of this
        radius has between the `connect` points. Asking changes nothing."""
        return check_placement(self._joined_world(), polygon, connect, radius, layers)

    def _joined_world(self) -> World:
        if not hasattr(self, "world"):
            raise ValueError("this NavGraphSystem is in no world; add it to one, or use NavGraph(zone) alone")
        return self.world
