"""A tick's move is a polyline. These are its corners."""

from ..components import Teleported
from ..ecs import World
from ..nav.kernels.bodies import WAYPOINT
from ..nav.kernels.lists import Lists, empty_lists, with_count


class Trails:
    """For each row, the points between its old position and its new one at which this tick's move bends."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._planned = empty_lists(0, WAYPOINT)
        self.swept: Lists | None = None  # set by the zone's constraint
        world.connect(Teleported, lambda signal: self.forget(signal.entity), immediate=True)

    @property
    def planned(self) -> Lists:
        """The corners that paths mean to pass, before any wall has had its say."""
        if len(self._planned.heads) <= self._world.capacity:
            self._planned = with_count(self._planned, self._world.capacity)
        return self._planned

    @planned.setter
    def planned(self, lists: Lists) -> None:
        self._planned = lists

    @property
    def bends(self) -> Lists:
        """The corners that moves did pass. Valid from the constraint to the end of the tick."""
        if self.swept is None:
            return self.planned
        if len(self.swept.heads) <= self._world.capacity:
            self.swept = with_count(self.swept, self._world.capacity)
        return self.swept

    def forget(self, entity: int) -> None:
        """Make an entity's move straight."""
        row = self._world.row(entity)
        self.planned.heads["count"][row] = self.bends.heads["count"][row] = 0
