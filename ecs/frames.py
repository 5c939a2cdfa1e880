"""Real time in, smooth values out: what a renderer needs of a fixed-step world."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .component import Component
from .entities import Entities
from .store import Columns


class Frames:
    """Keeps the time that is left over from whole ticks, and the columns from before the last one."""

    def __init__(self, world: Entities) -> None:
        self._world = world
        self._fraction = 0.0  # of a tick
        self._tick = -1  # the tick that the remembered values lead up to
        self._before: dict[type, tuple[NDArray[np.int64], NDArray[np.float64]]] = {}

    def advance(self, seconds: float, max_ticks: int | None, dt: float, step: Callable[[int], None]) -> int:
        if not 0 <= seconds < math.inf:
            raise ValueError(f"advance takes a finite time that is not negative, got {seconds!r}")
        due = self._fraction + seconds / dt
        ticks = math.floor(due + 1e-9)  # so that rounding does not cost sixty sixtieths a tick
        self._fraction = max(due - ticks, 0.0)
        if max_ticks is not None:
            ticks = min(ticks, max_ticks)
        if ticks:
            step(ticks - 1)
            self._remember()
            step(1)
        return ticks

    def interpolated(self, kind: type[Component]) -> NDArray[np.float64]:
        column = self._world.column(kind)
        if column.dtype != np.float64:
            raise TypeError(f"{kind.__name__} cannot be interpolated: it is not a packed component of floats")
        blend = column.copy()
        if self._tick == self._world.tick and kind in self._before:
            ids, before = self._before[kind]
            count = len(ids)
            same = (ids == self._world.ids[:count]) & self._world.mask(kind)[:count]
            lag = same * (1 - self._fraction)
            blend[:count] -= (column[:count] - before) * (lag if column.ndim == 1 else lag[:, None])
        return blend

    def _remember(self) -> None:
        world = self._world
        self._tick = world.tick + 1
        for kind, store in world._stores.items():
            if isinstance(store, Columns) and store.array.dtype == np.float64:
                if kind not in self._before:
                    self._watch_jumps(store)
                self._before[kind] = world.ids * store.mask, store.array.copy()

    def _watch_jumps(self, store: Columns) -> None:
        def forget(signal: Any) -> None:
            ids, _ = self._before[store.kind]
            if self._world.alive(signal.entity) and (row := self._world.row(signal.entity)) < len(ids):
                ids[row] = 0

        for jump in store.traits.jumps:
            self._world.connect(jump, forget, immediate=True)
