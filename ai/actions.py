"""Small behaviours that can be saved. Each is a script as it is, or a part of one through `me.run`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from ..components import AnyOf, NavAgent
from ..components.scripts import register_script
from ..ecs.fields import flag, whole
from ..nav.geometry import Point, as_size
from ..systems.nav_graph import graphs_of
from ..systems.scripts import Behaviour, Wait
from ..systems.shared.body_classes import BodyClasses
from .perception import nearest, random_point
from .places import Place, locate

_WAYS_OUT = 12  # how many directions Flee weighs up


@register_script
@dataclass
class Patrol(Behaviour):
    """Walks to each of some points or entities in turn, and stays `pause` seconds at each.

    It goes round for ever, or without `loop` finishes at the last. Where there is no way to a stop,
    it goes as near as it can.
    """

    points: Sequence[Place]
    pause: float = 0.0
    loop: bool = True
    stop: int = field(default=0, init=False)
    walking: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if not len(self.points):
            raise ValueError("a Patrol needs at least one point")
        self.points = AnyOf(*self.points).places
        self.pause, self.loop = as_size(self.pause, "pause"), flag(self.loop)

    def process(self, dt: float) -> Wait[Any]:
        if self.walking:
            self.walking, self.stop = False, (self.stop + 1) % len(self.points)
            if self.stop == 0 and not self.loop:
                return self.me.finish(True)
            if self.pause:
                return self.me.wait(self.pause)
        self.walking = True
        return self.me.move_to(self.points[self.stop])

    def exit(self) -> None:
        """Run again, it carries on to the stop that it was making for."""
        self.walking = False


@register_script
@dataclass
class Follow(Behaviour):
    """Keeps within `distance` of an entity, looking `every` so many seconds. Finishes when that is gone."""

    target: int
    distance: float = 0.0
    every: float = 0.25
    seen_at: Point | None = field(default=None, init=False)
    usual_distance: float = field(default=0.0, init=False)

    def __post_init__(self) -> None:
        self.target = _entity(self.target, "target")
        self.distance, self.every = as_size(self.distance, "distance"), as_size(self.every, "every")

    def ready(self) -> None:
        agent = self.me.get(NavAgent)
        self.seen_at, self.usual_distance, agent.arrive_distance = None, agent.arrive_distance, self.distance

    def process(self, dt: float) -> Wait[Any]:
        me = self.me
        if not me.world.alive(self.target):
            return me.finish(False)
        there = locate(me.world, self.target)
        if there == self.seen_at or math.dist(there, me.position) <= self.distance:
            return me.wait(self.every)
        self.seen_at = there
        return me.move_to(self.target)

    def exit(self) -> None:
        """Give the agent back its own `arrive_distance`."""
        if agent := self.me.world.try_get(self.me.entity, NavAgent):
            agent.arrive_distance = self.usual_distance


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
        self.threat = self.threat if isinstance(self.threat, str) else _entity(self.threat, "threat")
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


@register_script
@dataclass
class Wander(Behaviour):
    """Walks to one random point after another, within `radius` of where it began, with a `pause` at each."""

    radius: float = math.inf
    pause: float = 0.0
    home: Point | None = field(default=None, init=False)
    walking: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.radius = self.radius if self.radius == math.inf else as_size(self.radius, "radius")
        self.pause = as_size(self.pause, "pause")

    def ready(self) -> None:
        self.home, self.walking = self.me.position, False

    def process(self, dt: float) -> Wait[Any]:
        me = self.me
        self.walking = not (self.walking and self.pause)
        if not self.walking:
            return me.wait(self.pause)
        return me.move_to(random_point(me.world, self.home or me.position, self.radius, me.entity))


def _entity(value: int, what: str) -> int:
    try:
        return whole(value)
    except TypeError:
        raise TypeError(f"{what} must be an entity, not {value!r}") from None
