"""Bodies steer round each other, and never overlap."""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from ..components import Avoidance, CellRef, NavAgent, Position, Stuck, Velocity
from ..ecs import Phase, System
from ..nav.kernels.bodies import WAYPOINT, Profile
from ..nav.kernels.grid import grid_over
from ..nav.kernels.inflate import WALL
from ..nav.kernels.limit import MOST_WALLS, limit
from ..nav.kernels.lists import empty_lists
from ..nav.kernels.movers import BOUND, MOVER, SPOT, TILING, Crowd, Scratch, muster
from ..nav.kernels.space import Space
from ..nav.kernels.steer import NOTES, steer
from ..nav.kernels.trips import TRIP, Fleet
from .cohorts import Cohorts, bodies_of
from .ground import Ground
from .movement import MovementSystem
from .path_follow import PathFollowSystem
from .trails import Trails

Result = TypeVar("Result")

_LEAST_A_THREAD = 1000  # with fewer movers, waking a thread costs more than it saves
_NO_WALLS = Space(grid_over((0, 0, 1, 1), 1.0), 0.0, 0.0, empty_lists(0, WALL), np.zeros(0, np.int32))
_NO_PROFILE = Profile(0.0, 0.0, 0)


@functools.cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads that all worlds share. A forked process has lost them, and so gets its own."""
    return ThreadPoolExecutor(workers, f"wayfold-avoidance-{process}")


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
        self._revision, self._room = -1, 0

    def ready(self) -> None:
        self._ground, self._trails = self.world.resource(Ground), self.world.resource(Trails)
        self._cohorts = Cohorts(self._ground)

    def process(self, dt: float) -> None:
        world = self.world
        if self._revision != world.revision:
            self._gather()
        if not len(self._rows):
            return
        fleet = self._follower.fleet if self._follower else self._no_trips
        crowd = Crowd(*self._columns, self._trails.planned, *self._sorted)
        present = muster(fleet, crowd, self._rows, self._reaches[: len(self._rows)], self._buckets, dt)
        self._share(present, lambda first, stop, own: steer(crowd, first, stop, own, world.tick, dt))
        if self._carry_out(fleet, crowd, present, dt) and world.listening(Stuck):
            movers = crowd.movers[:present]
            world.emit(*map(Stuck, np.sort(movers["entity"][movers["stuck"]]).tolist()))

    def _carry_out(self, fleet: Fleet, crowd: Crowd, present: int, dt: float) -> bool:
        """Limit the chosen moves, each group among its own walls, and say whether anyone became stuck."""
        stuck: list[int] = []

        def run(space: Space, profile: Profile) -> int:
            walled = space is not _NO_WALLS
            counts = self._share(
                present,
                lambda first, stop, own: limit(space, fleet, profile, crowd, walled, first, stop, own, dt),
            )
            stuck.extend(count for _, count in counts)
            return sum(fitted for fitted, _ in counts)

        ground, confined = self._ground, self._confined
        if len(confined) < len(self._rows):
            run(_NO_WALLS, _NO_PROFILE)
        if present < len(self._rows):
            confined = confined[~np.isin(confined, crowd.movers["row"][present : len(self._rows)])]
        ground.catch_up()
        self._cohorts.each(
            fleet.bodies, confined, lambda profile: run(ground.space_of(profile).arrays, profile)
        )
        return any(stuck)

    def _gather(self) -> None:
        world = self.world
        self._rows, self._revision = world.rows(Position, Velocity, Avoidance), world.revision
        if not len(self._rows):
            return
        self._follower, nobody = world.try_system(PathFollowSystem), np.zeros(world.capacity, bool)
        navigates = world.mask(NavAgent) if self._follower else nobody
        confined = world.mask(CellRef) if self._ground.exists else nobody
        self._columns = world.column(Avoidance), navigates.copy(), confined.copy()
        self._confined = self._rows[confined[self._rows]]
        if not self._follower:
            trips, paths = np.zeros(world.capacity, TRIP), empty_lists(0, WAYPOINT)
            self._no_trips = Fleet(
                bodies_of(world), world.column(NavAgent), trips, paths, world.mask(Position)
            )
        # The tiling sets the order of sums, so it must depend on the number of movers alone.
        room = 1 << max(len(self._rows).bit_length(), 6)
        if room != self._room:
            self._allot(room)

    def _allot(self, room: int) -> None:
        """Make working memory for fewer than `room` movers, which is a power of two."""
        tiling = np.array([(0.0, math.isqrt(room) | 1, room)], TILING)
        starts, heaps = np.zeros(room + 4, np.int64), np.zeros(room + 4)
        self._sorted = np.zeros(room, MOVER), np.zeros(room, SPOT), starts, tiling, heaps
        self._reaches, self._buckets, self._room = np.zeros(room), np.zeros(room, np.int64), room
        self._scratch: list[Scratch] = []

    def _share(self, count: int, work: Callable[[int, int, Scratch], Result]) -> list[Result]:
        """Call `work(first, stop, scratch)` on ranges that make up `count` movers, one for each thread."""
        parts, room = max(min(self.threads, count // _LEAST_A_THREAD), 1), self._room
        while len(self._scratch) < parts:
            found, crossing, oncoming, near = np.zeros((4, room), np.uint32)
            bounds = np.zeros(room + MOST_WALLS, BOUND)
            self._scratch.append(Scratch(found, crossing, oncoming, near, bounds, np.zeros(2, NOTES)))
        if parts == 1:
            return [work(0, count, self._scratch[0])]
        jobs = [
            (count * part // parts, count * (part + 1) // parts, self._scratch[part]) for part in range(parts)
        ]
        others = [_pool(self.threads - 1, os.getpid()).submit(work, *job) for job in jobs[1:]]
        try:
            first = work(*jobs[0])
        finally:  # No thread may still be writing when the tick goes on, or is interrupted.
            rest = [other.result() for other in others]
        return [first, *rest]
