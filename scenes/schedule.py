"""The system that carries out the timed part of a scene."""

import math
from dataclasses import dataclass
from typing import Any

from ..ecs import Phase, System, World
from .format.events import Change, Despawn, Event, Order, Spawn, apply, check_saved

_EVENTS: dict[str, Any] = {kind.__name__: kind for kind in (Spawn, Despawn, Change, Order)}


@dataclass
class _Placing:
    """One scene that was placed at the tick `start`, and how many of its events are `done`."""

    start: int
    events: list[Event]
    entities: dict[int, int]
    done: int = 0

    def due(self, index: int, dt: float) -> float:
        """The first tick that starts at or after an event's time, forgiving the rounding in both."""
        if index >= len(self.events):
            return math.inf
        return self.start + math.ceil(min(self.events[index].at / dt * (1 - 1e-12), 2**62))

    def run(self, world: World) -> None:
        first = self.done
        while self.due(self.done, world.dt) <= world.tick:
            self.done += 1
        apply(world, self.events[first : self.done], self.entities)


class ScheduleSystem(System):
    """Spawns, despawns and changes entities at the times that their scenes gave. Scenes add it themselves."""

    phase = Phase.INPUT
    priority = 200

    def __init__(self) -> None:
        self._placings: list[_Placing] = []
        self._next = math.inf

    @property
    def remaining(self) -> int:
        """How many events are still to come."""
        return sum(len(placing.events) - placing.done for placing in self._placings)

    def process(self, dt: float) -> None:
        if self.world.tick >= self._next:
            try:
                for placing in list(self._placings):
                    placing.run(self.world)
            finally:
                self._keep(self._placings)

    def state(self) -> dict[str, Any]:
        placings = [
            [
                placing.start,
                [[type(event).__name__, *event] for event in placing.events[placing.done :]],
                placing.entities,
            ]
            for placing in self._placings
        ]
        return {"placings": placings} if placings else {}

    def restore(self, state: dict[str, Any]) -> None:
        placings = [
            _Placing(start, [_EVENTS[kind](*fields) for kind, *fields in events], dict(entities))
            for start, events, entities in state.get("placings", [])
        ]
        for placing in placings:
            check_saved(placing.events, placing.entities)
        self._keep(placings)

    def _keep(self, placings: list[_Placing]) -> None:
        self._placings = [placing for placing in placings if placing.done < len(placing.events)]
        self._next = min((item.due(item.done, self.world.dt) for item in self._placings), default=math.inf)


def play(world: World, events: list[Event], entities: dict[int, int]) -> None:
    """Carry out the events of time zero now, and schedule the rest."""
    placing = _Placing(world.tick, events, entities)
    placing.run(world)
    if placing.done < len(events):
        system = world.try_system(ScheduleSystem) or world.add_system(ScheduleSystem())
        system._keep([*system._placings, placing])
