"""Bodies steer round each other, and never overlap."""

from typing import Any

import numpy as np

from ..components import Avoidance, CellRef, NavAgent, Position, Stuck, Velocity
from ..components.avoidance import AvoidanceAdded
from ..ecs import Phase, System
from ..nav.crowd import Crowd
from ..nav.follow import PathFollower
from .movement import MovementSystem
from .path_follow import PathFollowSystem
from .shared.body_classes import ForEachClass, bodies_of
from .shared.ground import Ground
from .shared.moves import WorldMoves
from .shared.saved import Schema, check_keys, refusing_damage, saved_rows

MEMORY = Schema(
    last_x=(float, "last_x"),
    last_y=(float, "last_y"),
    urge_x=(float, "urge_x"),
    urge_y=(float, "urge_y"),
    swerve_x=(float, "swerve_x"),
    swerve_y=(float, "swerve_y"),
    veer=(float, "veer"),
    hand=(float, "hand"),
    expected_x=(float, "expected_x"),
    expected_y=(float, "expected_y"),
    home_x=(float, "home_x"),
    home_y=(float, "home_y"),
    farthest=(float, "farthest"),
    claim_x=(float, "claim_x"),
    claim_y=(float, "claim_y"),
    rank=(float, "rank"),
    clout=(float, "clout"),
    shoved=(float, "shoved"),
    lag=(float, "lag"),
    gain=(float, "gain"),
    stalled=(float, "stalled"),
    target=(np.int64, "target"),
    away=(bool, "away"),
    dragged=(bool, "dragged"),
)


class AvoidanceSystem(System):
    """Changes the moves of entities that have Avoidance so that they pass each other and keep out of walls.

    An agent that is walking a path gets the change in its Velocity. Any other Velocity is the user's, and is
    left as it is. `threads` share the work of a large crowd; the results do not depend on their number.
    """

    phase = Phase.AVOID
    needs = (MovementSystem,)

    def __init__(self, threads: int = 1) -> None:
        if isinstance(threads, bool) or not isinstance(threads, int) or threads < 1:
            raise ValueError(f"threads must be a whole number from 1, not {threads!r}")
        self.threads = threads

    def ready(self) -> None:
        world = self.world
        self._ground, self._moves = world.resource(Ground), world.resource(WorldMoves)
        self._crowd, self._for_each_class, self._revision = Crowd(self._moves), ForEachClass(world), -1
        self._crowd.make_room(world.capacity)
        world.connect(AvoidanceAdded, self._start, immediate=True)

    def process(self, dt: float) -> None:
        world, ground, crowd = self.world, self._ground, self._crowd
        if self._revision != world.revision:
            self._attach()
        if not len(self._rows):
            return
        ground.catch_up()
        crowd.threads = self.threads
        confined = crowd.steer(self._follower, world.tick, dt)
        self._for_each_class(confined, lambda each: crowd.separate(ground.space_as_logged(each), each, dt))
        self._moves.apply_diversions(world.column(Position))
        if world.listening(Stuck) and (stuck := crowd.stuck()):
            world.emit(*map(Stuck, stuck))

    def state(self) -> dict[str, Any]:
        rows = self.world.rows(Avoidance)
        return (
            {"entities": self.world.ids[rows], **MEMORY.save(self._crowd.memory[rows])} if len(rows) else {}
        )

    def restore(self, state: dict[str, Any]) -> None:
        with refusing_damage(self):
            check_keys(state, "entities", *MEMORY.keys)
            rows = saved_rows(self.world, state, "entities", Avoidance)
            memory = self._crowd.memory[rows]
            MEMORY.load(state, memory)
        self._crowd.memory[rows] = memory

    def _start(self, signal: AvoidanceAdded) -> None:
        self._crowd.make_room(self.world.capacity)
        self._crowd.memory[self.world.row(signal.entity)] = 0

    def _attach(self) -> None:
        world = self.world
        self._rows, self._revision = world.rows(Position, Velocity, Avoidance), world.revision
        if not len(self._rows):
            return
        self._moves.make_room(world.capacity)
        following, nobody = world.try_system(PathFollowSystem), np.zeros(world.capacity, bool)
        self._follower = following.follower if following else PathFollower(self._moves)
        if not following:
            self._follower.attach(bodies_of(world), world.column(NavAgent), nobody, self._rows[:0])
        navigates = world.mask(NavAgent) if following else nobody
        confined = world.mask(CellRef) if self._ground.exists else nobody
        self._crowd.attach(world.column(Avoidance), navigates, confined, self._rows)
