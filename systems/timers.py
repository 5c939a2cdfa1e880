"""Counts timers down."""

import numpy as np

from ..components import Paused, Premovement, Timeout, Timer
from ..ecs import Phase, System
from ..ecs.subtrees import Subtrees
from ..nav.geometry import Ints
from .shared.pauses import Pauses

_MOST_REPEATS = 10_000  # of one timer in a tick


class TimerSystem(System):
    """Sends a `Timeout` in the tick in which a Timer's time is up; several if it repeats within one.

    It also counts each Premovement down."""

    phase = Phase.SENSE

    def process(self, dt: float) -> None:
        if len(rows := self.world.rows(Timer)):
            self._ring(rows, dt)
        if len(rows := self.world.rows(Premovement)):
            self._set_off(rows, dt)

    def _set_off(self, rows: Ints, dt: float) -> None:
        world, left = self.world, self.world.column(Premovement)["seconds"]
        rows = rows[~world.resource(Subtrees).mask(Paused)[rows]]
        left[rows] = np.maximum(left[rows] - dt, 0.0)
        for entity in world.ids[rows[left[rows] <= 1e-6 * dt]].tolist():
            if world.alive(entity) and world.has(entity, Premovement):  # A handler may have seen to it.
                world.remove(entity, Premovement)

    def _ring(self, rows: Ints, dt: float) -> None:
        timers = self.world.column(Timer)
        rows = self.world.resource(Pauses).running(rows)
        rows = rows[~(timers["paused"][rows] | timers["finished"][rows])]
        left = timers["left"]
        left[rows] -= dt
        slack = 1e-6 * dt  # so that rounding does not make sixty sixtieths of a second take 61 ticks
        rows = rows[left[rows] <= slack]
        if not len(rows):
            return
        repeat, seconds = timers["repeat"][rows], timers["seconds"][rows]
        period = np.where(seconds > 0, np.maximum(seconds, dt / _MOST_REPEATS), dt)
        times = np.where(repeat & (seconds > 0), (slack - left[rows]) // period + 1, 1).astype(np.int64)
        left[rows] = np.where(repeat, left[rows] + times * period, 0)
        timers["finished"][rows] = ~repeat
        if self.world.listening(Timeout):
            self.world.emit(*map(Timeout, self.world.ids[rows].repeat(times).tolist()))
