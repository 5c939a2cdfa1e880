"""Counts timers down."""

import numpy as np

from ..components import Timeout, Timer
from ..ecs import Phase, System
from .shared.pauses import Pauses

_MOST_REPEATS = 10_000  # of one timer in a tick


class TimerSystem(System):
    """Sends a `Timeout` in the tick in which a Timer's time is up; several if it repeats within one."""

    phase = Phase.SENSE

    def process(self, dt: float) -> None:
        rows = self.world.rows(Timer)
        if not len(rows):
            return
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
