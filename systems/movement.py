"""Velocity moves Position, and a teleport jumps it."""

from typing import Any

from ..components import Position, Teleported, Velocity
from ..ecs import Phase, System, World
from ..nav import as_point
from ..nav.kernels.bodies import move


class MovementSystem(System):
    """Adds Velocity times `dt` to Position."""

    phase = Phase.MOVE
    _revision = -1

    def process(self, dt: float) -> None:
        world = self.world
        if self._revision != world.revision:
            self._columns = world.column(Position), world.column(Velocity), world.rows(Position, Velocity)
            self._revision = world.revision
        move(*self._columns, dt)


def teleport(world: World, entity: int, point: Any) -> None:
    """Put an entity somewhere without crossing the ground between. Assigning its Position would be a move,
    which walls stop. If the place is not free, the zone's constraint moves it on to the nearest that is."""
    x, y = as_point(point, "the place to teleport to")
    position = world.get(entity, Position)
    position.x, position.y = x, y
    world.emit(Teleported(entity))
