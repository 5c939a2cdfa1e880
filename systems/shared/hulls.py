"""The obstacles that bodies carry on their descendants, and which never block them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from ...components import CellRef, NavAgent, Obstacle, Position
from ...ecs import Parent, World
from ...ecs.tree import Reparented
from ...nav import FreeSpace
from ...nav.geometry import Ints
from ...nav.motion import BodyClass
from .ground import Ground


class Hulls:
    """One for each world: `world.resource(Hulls)`. A carrier is a constrained entity with an Obstacle on a
    descendant. It has a free space of its own, so systems take each by itself, `without` its hulls."""

    def __init__(self, world: World) -> None:
        self._world, self._revision = world, -1
        self._below: dict[int, list[int]] = {}  # by any ancestor's row
        self._ancestors = self._carriers = self._members = np.zeros(0, np.int64)
        self._tree: bytes | None = None
        world.connect(Reparented, self._on_reparented, immediate=True)

    def of(self, row: int) -> list[int]:
        """The entities whose obstacles are a row's own: itself if it has one, and its descendants."""
        self._catch_up()
        own = [int(self._world.ids[row])] if self._world.mask(Obstacle)[row] else []
        return own + self._below.get(row, [])

    def of_agents(self) -> list[int]:
        """The obstacles that are any agent's own."""
        world, carriers = self._world, self.carriers()
        rows = np.union1d(world.rows(NavAgent, Obstacle), carriers[world.mask(NavAgent)[carriers]])
        return [hull for row in rows.tolist() for hull in self.of(row)]

    def carriers(self) -> Ints:
        """The carriers' rows, in id order."""
        self._catch_up()
        return self._carriers

    def apart(self, rows: Ints) -> tuple[Ints, Ints]:
        """Those of some rows that are no carriers, and those that are."""
        if not len(self.carriers()):
            return rows, self._carriers
        carries = np.isin(rows, self._carriers)
        return rows[~carries], rows[carries]

    def each(self, rows: Ints, ground: Ground) -> Iterator[tuple[BodyClass, FreeSpace, Ints]]:
        """For each of some carriers in turn: its class, its own free space, and its row as an array."""
        for row in rows.tolist():
            body_class = ground.classes.of_entity(int(self._world.ids[row]))
            space = ground.space_as_logged(body_class)
            with without(space, self.of(row)):
                yield body_class, space, np.array([row])

    def _on_reparented(self, signal: Reparented) -> None:
        if self._world.alive(signal.entity) and self._world.row(signal.entity) in self._members:
            self._revision, self._tree = -1, None

    def _catch_up(self) -> None:
        world = self._world
        if self._revision == world.revision:
            return
        if self._tree != self._fingerprint():
            self._climb()
        rows = self._ancestors
        self._carriers = rows[world.mask(CellRef)[rows] & world.mask(Position)[rows]]
        self._revision = world.revision

    def _fingerprint(self) -> bytes:
        world = self._world
        return world.ids[world.rows(Parent, Obstacle)].tobytes() + world.mask(Parent)[self._members].tobytes()

    def _climb(self) -> None:
        world, self._below = self._world, {}
        rows = world.rows(Parent, Obstacle)
        for hull in world.ids[rows].tolist():
            entity = hull
            while parent := world.try_get(entity, Parent):
                entity = parent.entity
                self._below.setdefault(world.row(entity), []).append(hull)
        self._ancestors = np.array(sorted(self._below, key=world.ids.item), np.int64)
        self._members = np.union1d(rows, self._ancestors)
        self._tree = self._fingerprint()


@contextmanager
def without(space: FreeSpace, obstacles: Iterable[int]) -> Iterator[None]:
    """Take the walls of some obstacles down, until the block ends. No graph may search it meanwhile."""
    with ExitStack() as undo:
        for obstacle in obstacles:
            if (polygon := space.obstacles.get(obstacle)) is not None:
                space.take(obstacle)
                undo.callback(space.put, obstacle, polygon)
        yield
