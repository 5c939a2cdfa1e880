"""Keeping near an entity."""

import math
from dataclasses import dataclass, field
from typing import Any

from ...components import NavAgent
from ...components.scripts import register_script
from ...nav.geometry import Point, as_size
from ...systems.scripts import Behaviour, Wait
from ..places import locate
from .checks import as_entity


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
        self.target = as_entity(self.target, "target")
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
