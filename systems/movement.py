"""Velocity moves Position, and a teleport jumps it."""

from typing import Any

from ..components import Heading, Position, Teleported, Velocity
from ..components.checks import spot
from ..components.motion import OnLink
from ..ecs import Phase, System, World
from .shared.floors import WorldFloors
from .shared.moves import WorldMoves
from .shared.pauses import Pauses


class MovementSystem(System):
    """Adds Velocity times `dt` to Position, and turns each Heading that way."""

    phase = Phase.MOVE
    _revision = -1

    def _left_world(self) -> None:
        self._revision = -1

    def process(self, dt: float) -> None:
        world = self.world
        if self._revision != world.revision:
            running = world.resource(Pauses).running
            self._columns = (
                world.column(Position),
                world.column(Velocity),
                running(world.rows(Position, Velocity)),
            )
            self._headed = running(world.rows(Position, Velocity, Heading))
            self._moves, self._revision = world.resource(WorldMoves), world.revision
        moves = self._moves
        moves.advance(*self._columns, dt)
        if len(self._headed):
            moves.turn(world.column(Heading), self._columns[1], self._headed, dt)
        if not moves.clamped:
            moves.drop_missed_corners(self._columns[0])
            moves.finish()


def teleport(world: World, entity: int, point: Any) -> None:
    """Put an entity somewhere without crossing the ground between. Assigning its Position would be a move,
    which walls stop. If the place is not free, the zone's constraint moves it on to the nearest that is.

    With floors, the place is (x, y, floor), and (x, y) is on the first."""
    place, floors = spot(point, "the place to teleport to"), world.resource(WorldFloors)
    position, floor = world.get(entity, Position), floors.number(place[2]) if len(place) == 3 else 0
    position.x, position.y = place[:2]
    if world.has(entity, OnLink):
        world.remove(entity, OnLink)
    world.emit(*floors.put(entity, floor), Teleported(entity))
