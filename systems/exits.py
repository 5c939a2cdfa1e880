"""Takes out of the world those who reach an Exit."""

from typing import Any

import numpy as np

from ..components import Area, AreaEntered, Body, CellRef, Departed, Exit, Velocity
from ..ecs import Phase, System
from .areas import AreaSystem


class ExitSystem(System):
    """Despawns whoever enters the Area of an entity that has an Exit, and keeps the record."""

    phase = Phase.SENSE
    needs = (AreaSystem,)

    def __init__(self) -> None:
        self.departures: list[Departed] = []
        """Who left, by which exit and when, in order."""
        self._checked: object = None

    def ready(self) -> None:
        self.world.connect(AreaEntered, self._on_entered)

    def process(self, dt: float) -> None:
        rows = self.world.rows(Exit)
        if rows is not self._checked:
            self._checked = rows
            for entity in self.world.ids[rows[~self.world.mask(Area)[rows]]]:
                raise ValueError(f"entity {entity} has an Exit but no Area to say where it is")

    def state(self) -> dict[str, Any]:
        if not self.departures:
            return {}
        return {
            name: np.array([getattr(each, name) for each in self.departures]) for name in Departed.__slots__
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.departures = list(map(Departed, *(state[name].tolist() for name in Departed.__slots__)))

    def _on_entered(self, signal: AreaEntered) -> None:
        world, entity = self.world, signal.entity
        door = world.try_get(signal.area, Exit)
        if (
            door
            and world.alive(entity)
            and any(world.has(entity, kind) for kind in (Velocity, CellRef, Body))
        ):
            door.count += 1
            self.departures.append(Departed(entity, signal.area, (world.tick + 1) * world.dt))
            world.emit(self.departures[-1])
            world.despawn(entity)
