"""The system through which a policy moves its agents."""

import numpy as np

from ...components import NavAgent, NavState, Position, TargetChanged, Velocity
from ...ecs import Phase, System
from ...nav.geometry import Floats, Ints
from ...systems.shared.terrains import Terrains
from .kernels import drive, read_rows
from .learners import Flags

_IDLE = int(NavState.IDLE)


class Steering(System):
    """Gives entities their `velocities`. They keep their targets but count as idle, so no path moves them."""

    phase = Phase.GRAPH
    retargeted = False
    """Set when one of the entities is given a target."""

    def take(self, entities: Ints) -> None:
        """Steer these from now on, and no others."""
        self.entities, self.velocities = entities, np.zeros((len(entities), 2))
        self.rows = np.array([self.world.row(entity) for entity in entities.tolist()], np.int64)
        self._revision, self._steered = -1, set(entities.tolist())

    def ready(self) -> None:
        self._terrains = self.world.resource(Terrains)
        self.take(np.zeros(0, np.int64))
        self.world.connect(TargetChanged, self._note_target, immediate=True)

    def _note_target(self, signal: TargetChanged) -> None:
        self.retargeted |= signal.entity in self._steered

    def absent(self) -> Flags | None:
        """Which of the entities are no longer agents in the world; None if all are."""
        world, rows = self.world, self.rows
        if self._revision != world.revision:
            self._revision, self._agents = world.revision, world.column(NavAgent)
            self._position, self._velocity = world.column(Position), world.column(Velocity)
            there = (
                (world.ids[rows] == self.entities) & world.mask(NavAgent)[rows] & world.mask(Position)[rows]
            )
            self._absent = None if there.all() else ~there
        return self._absent

    def process(self, dt: float) -> None:
        rows, velocities = self.rows, self.velocities
        if (absent := self.absent()) is not None:
            rows, velocities = rows[~absent], velocities[~absent]
        if self._terrains.patches:
            velocities = velocities * self._terrains.speeds(rows, velocities * dt)[:, None]
        drive(self._agents, self._velocity, rows, velocities, _IDLE)

    def on_this_ground(self, speeds: Floats, directions: Floats, seconds: float) -> Floats:
        """What the top speeds of the entities come to, over some time in some directions."""
        if not self._terrains.patches:
            return speeds
        return speeds * self._terrains.speeds(self.rows, directions * (speeds * seconds)[:, None])

    def whereabouts(self) -> tuple[Floats, Floats]:
        """The positions and the top speeds of the entities, of which none is absent."""
        self.absent()
        positions, speeds = np.empty((len(self.rows), 2)), np.empty(len(self.rows))
        read_rows(self._agents, self._position, self.rows, positions, speeds)
        return positions, speeds
