"""Running from threats."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ...components.scripts import register_script
from ...nav.geometry import Point, as_size
from ...systems.nav_graph import graphs_of
from ...systems.scripts import Behaviour, Wait
from ...systems.shared.body_classes import BodyClasses
from ..perception import nearest
from ..places import locate
from .checks import as_entity

_WAYS_OUT = 12  # how many directions Flee weighs up


@register_script
@dataclass
class Flee(Behaviour):
    """Runs from an entity, or the nearest of a named group, whenever it is within `distance`.

    It looks `every` so many seconds, and finishes when a threat that is an entity is gone.
    """

    threat: int | str
    distance: float
    every: float = 0.25

    def __post_init__(self) -> None:
        self.threat = self.threat if isinstance(self.threat, str) else as_entity(self.threat, "threat")
        self.distance, self.every = as_size(self.distance, "distance"), as_size(self.every, "every")

    def process(self, dt: float) -> Wait[Any]:
        me, world = self.me, self.me.world
        threat = nearest(world, me.entity, self.threat) if isinstance(self.threat, str) else self.threat
        if threat is not None:
            if not world.alive(threat):
                return me.finish(True)
            danger = locate(world, threat)
            if math.dist(danger, me.position) < self.distance:
                me.move_to(self._refuge(danger))
        return me.wait(self.every)

    def _refuge(self, danger: Point) -> Point:
        """The end of the walk that leads farthest from the danger, and least near it on the way."""
        me, (x, y) = self.me, self.me.position
        angles = math.atan2(y - danger[1], x - danger[0]) + np.arange(_WAYS_OUT) * math.tau / _WAYS_OUT
        goals = self.distance * np.stack([np.cos(angles), np.sin(angles)], axis=1) + (x, y)
        graph = graphs_of(me.world).graph_of(me.world.resource(BodyClasses).of_entity(me.entity))
        walks = [path.points for path in graph.find_paths(np.tile((x, y), (_WAYS_OUT, 1)), goals)]

        def safety(walk: Any) -> float:
            closest = shapely.LineString([(x, y), *walk]).distance(shapely.Point(danger))
            return math.dist(walk[-1], danger) + closest

        return tuple(max(walks, key=safety)[-1].tolist())
