"""Keeps the visits to some areas up to date."""

import numpy as np

from ..geometry import Floats, Ints
from ..jit import Array
from ..jit.lists import Lists
from .visits import AREA, EVENT, SLABS, VISIT, AreaTable, Findings, Visitors, sweep_areas

_SKIN = 1e-6  # of an area's size: this near counts as touching, so that walking up to the outline is a visit


class AreaSweep:
    """Sweeps moves through areas. `visits` has a record of `body` and `area` for each, sorted by both."""

    def __init__(self) -> None:
        self.visits = np.zeros(0, VISIT)
        self._found = _findings(64, 0)

    def set_areas(self, ids: Ints, rows: Ints, polygons: list[Floats], groups: list[int]) -> None:
        """Each polygon is relative to the position in its row, and notices the members of one group."""
        self._rows, self._corners, self._origins = rows, np.concatenate(polygons), b""
        counts = np.array([len(polygon) for polygon in polygons])
        first = counts.cumsum() - counts
        low, high = np.minimum.reduceat(self._corners, first), np.maximum.reduceat(self._corners, first)
        skins = _SKIN * (high - low).max(axis=1)
        self._low, self._high = low - 3 * skins[:, None], high + 3 * skins[:, None]
        self._areas = areas = np.zeros(len(polygons), AREA)
        areas["id"], areas["row"], areas["skin"], areas["group"] = ids, rows, skins, groups
        areas["first"], areas["count"] = first, counts
        if len(self._found.stretches) < counts.max():
            self._found = _findings(len(self._found.events), counts.max())

    def set_visitors(
        self,
        rows: Ints,
        ids: Ints,
        before: Floats,
        after: Floats,
        radii: Floats,
        floors: Ints,
        members: Array,
    ) -> None:
        """`rows` are in id order, and the rest is by row; `members` is (groups, rows)."""
        self._visitors = Visitors(rows, ids, before, after, radii, floors, members)

    def sweep(self, bends: Lists) -> Array:
        """Bring the visits and `before` up to date, and return the EVENTs."""
        visitors, table = self._visitors, self._table_now()
        while True:
            sweep_areas(table, visitors, bends, self.visits, self._found)
            visits, events = self._found.counts.tolist()
            if max(visits, events) <= len(self._found.events):
                break
            self._found = _findings(2 * max(visits, events), len(self._found.stretches))
        if events:
            self.visits = self._found.visits[:visits].copy()
        np.copyto(visitors.before, visitors.after)
        return self._found.events[:events]

    def _table_now(self) -> AreaTable:
        """The areas, with a sieve over the ground that each covers in this tick."""
        before = self._visitors.before.take(self._rows, axis=0)
        after = self._visitors.after.take(self._rows, axis=0)
        if (origins := before.tobytes() + after.tobytes()) != self._origins:
            sieve = _sieve(self._low + np.minimum(before, after), self._high + np.maximum(before, after))
            self._table, self._origins = AreaTable(self._areas, self._corners, *sieve), origins
        return self._table


def _sieve(low: Floats, high: Floats) -> tuple[Floats, Array]:
    """An AreaTable's frame and sieve, for boxes. The outermost slabs stay empty, for all that is beyond."""
    per_unit = (SLABS - 3) / (high.max(axis=0) - low.min(axis=0))
    start = low.min(axis=0) - 1.5 / per_unit
    begins, ends = (((side - start) * per_unit).astype(np.int64).T[:, None, :] for side in (low, high))
    slabs = np.arange(SLABS)[:, None]
    bits = np.zeros((2, 2, SLABS, -(-len(low) // 64) * 64), np.bool_)
    bits[:, 0, :, : len(low)], bits[:, 1, :, : len(low)] = begins <= slabs, ends >= slabs
    return np.stack([start, per_unit], axis=1), np.packbits(bits, axis=-1, bitorder="little").view("<u8")


def _findings(room: int, corners: int) -> Findings:
    return Findings(
        np.zeros(room, VISIT), np.zeros(room, EVENT), np.zeros(2, np.int64), np.zeros((corners, 2))
    )
