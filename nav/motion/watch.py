"""Notices which of some rows have moved."""

import numpy as np

from ..geometry import Floats, Ints
from ..jit import Array, fixed_kernel
from ..jit.lists import resized


class PositionWatch:
    """Compares positions with where they were last `seen`, which is by row and is for its owner to write."""

    def __init__(self) -> None:
        self.seen = np.zeros((0, 2))

    def attach(self, position: Floats, rows: Ints) -> None:
        """Watch these rows of a column."""
        self.make_room(len(position))
        self._position, self._rows, self._moved = position, rows, np.empty_like(rows)

    def make_room(self, capacity: int) -> None:
        if len(self.seen) < capacity:
            self.seen = resized(self.seen, capacity)

    def moved(self) -> Ints | None:
        """The rows that are not where they were seen; None if all are."""
        count = len(self._rows) and _find_moved(self._position, self.seen, self._rows, self._moved)
        return self._moved[:count] if count else None


@fixed_kernel
def _find_moved(position: Array, seen: Array, rows: Array, moved: Array) -> int:
    count = 0
    for row in rows:
        if position[row, 0] != seen[row, 0] or position[row, 1] != seen[row, 1]:
            moved[count], count = row, count + 1
    return count
