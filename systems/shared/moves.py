"""A world's record of this tick's moves."""

from ...components import Teleported
from ...ecs import World
from ...nav.motion import Moves


class WorldMoves(Moves):
    """One for each world: `world.resource(WorldMoves)`."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self._world = world
        self.moved = self.clamped = 0
        """How many of the world's systems move bodies, and how many clamp them. The last one finishes."""
        world.connect(Teleported, lambda signal: self.forget(signal.entity), immediate=True)

    def forget(self, entity: int) -> None:
        """Make an entity's move straight."""
        self.make_room(self._world.capacity)
        self.straighten(self._world.row(entity))
