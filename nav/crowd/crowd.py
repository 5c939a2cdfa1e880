"""Runs the passes over a crowd, and owns their memory."""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from ..follow import PathFollower
from ..geometry import Ints
from ..jit import Array
from ..jit.grid import grid_over
from ..jit.lists import empty_lists, resized
from ..motion import BodyClass, Moves
from ..space import FreeSpace
from ..space.inflate import WALL
from ..space.walls import Space
from .movers import BOUND, DISC, MEMORY, MOVER, TILING, Movers, Scratch, muster
from .separation import MOST_WALLS, separate
from .steer import NOTES, steer

Result = TypeVar("Result")

_LEAST_A_THREAD = 1000  # with fewer movers, waking a thread costs more than it saves
_NO_WALLS = Space(grid_over((0, 0, 1, 1), 1.0), 0.0, 0.0, empty_lists(0, WALL), np.zeros(0, np.int32))
_NO_CLASS = BodyClass(0.0, 0.0, 0)


@functools.cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads that all worlds share. A forked process has lost them, and so gets its own."""
    return ThreadPoolExecutor(workers, f"wayfold-avoidance-{process}")


class Crowd:
    """The bodies that avoid each other. A tick is `steer`, and then `separate` for each free space."""

    def __init__(self, moves: Moves) -> None:
        self.threads, self.memory = 1, np.zeros(0, MEMORY)
        self._moves, self._room = moves, 0

    def make_room(self, capacity: int) -> None:
        if len(self.memory) < capacity:
            self.memory = resized(self.memory, capacity)

    def attach(self, settings: Array, navigates: Array, confined: Array, rows: Ints) -> None:
        """Work on these rows from now on. The flags say by row who has a trip, and whom walls stop."""
        self.make_room(len(settings))
        self._settings, self._flags, self._rows = settings, (navigates, confined), rows
        self._confined = rows[confined[rows]]
        # The tiling sets the order of sums, so it must depend on the number of movers alone.
        if (room := 1 << max(len(rows).bit_length(), 6)) != self._room:
            self._allot(room)

    def steer(self, follower: PathFollower, tick: int, dt: float) -> Ints:
        """Choose each body's velocity, separate those whom no wall stops, and return the other rows."""
        moves, rows, self._agents, self._stuck = self._moves, self._rows, follower.agents, 0
        by_row = self._settings, self.memory, moves.steps, *self._flags, moves.corners
        self._movers = movers = Movers(*by_row, *self._sorted)
        self._present = muster(self._agents, movers, rows, self._reaches[: len(rows)], self._buckets, dt)
        self._share(self._present, lambda first, stop, own: steer(movers, first, stop, own, tick, dt))
        moves.steered = rows
        if len(self._confined) < len(rows):
            self.separate(None, _NO_CLASS, dt)
        if self._present == len(rows):
            return self._confined
        return self._confined[~np.isin(self._confined, movers.movers["row"][self._present : len(rows)])]

    def separate(self, space: FreeSpace | None, body_class: BodyClass, dt: float) -> int:
        """Cut the steps of one class down to ones that touch nobody, and return how many are of it."""
        walls = _NO_WALLS if space is None else space.arrays
        given = walls, self._agents, body_class, self._movers, space is not None
        counts = self._share(self._present, lambda first, stop, own: separate(*given, first, stop, own, dt))
        self._stuck += sum(stuck for _, stuck in counts)
        return sum(fitted for fitted, _ in counts)

    def stuck(self) -> list[int]:
        """The ids of those who became stuck in this tick."""
        movers = self._movers.movers[: self._present if self._stuck else 0]
        return np.sort(movers["id"][movers["stuck"]]).tolist() if self._stuck else []

    def _allot(self, room: int) -> None:
        """Make working memory for fewer than `room` movers, which is a power of two."""
        tiling = np.array([(0.0, math.isqrt(room) | 1, room)], TILING)
        starts, heaps = np.zeros(room + 4, np.int64), np.zeros(room + 4)
        self._sorted = np.zeros(room, MOVER), np.zeros(room, DISC), starts, tiling, heaps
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
