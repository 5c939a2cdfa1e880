"""Notices when an entity that agents are heading for changes its shape."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ...components import AnyOf, NavAgent, ObstacleChanged
from ...components.areas import AreaChanged
from ...ecs import Despawned, World
from ...nav.geometry import Array


class TargetWatch:
    """Tells a listener the rows of the agents whose target is, or includes, an entity that was reshaped.

    It keeps the entities that targets have named, only so that an edit of any other costs nothing."""

    def __init__(self, world: World, listener: Callable[[Array], None]) -> None:
        self._world, self._listener = world, listener
        self._named: set[int] = set()
        for signal in (AreaChanged, ObstacleChanged):
            world.connect(signal, self._on_reshaped, immediate=True)
        world.connect(Despawned, lambda signal: self._named.discard(signal.entity), immediate=True)

    def note(self, targets: Iterable[Any]) -> None:
        """Watch the entities that some targets name."""
        for target in targets:
            places = target if isinstance(target, AnyOf) else [target]
            self._named.update(place for place in places if isinstance(place, int))

    def _on_reshaped(self, signal: AreaChanged | ObstacleChanged) -> None:
        if signal.entity not in self._named:
            return
        world, rows = self._world, self._world.rows(NavAgent)
        agents = world.column(NavAgent)
        single = agents["target_entity"][rows]
        seeking = single == signal.entity
        for index in np.flatnonzero((single == 0) & ~agents["has_point"][rows]):
            target = world.get(int(world.ids[rows[index]]), NavAgent).target
            seeking[index] = isinstance(target, AnyOf) and signal.entity in target.places
        self._listener(rows[seeking])
