"""Who is near a place: a spatial index of the entities that have a Position."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..components import Position
from ..ecs import World
from ..nav.geometry import Floats
from ..nav.kernels.neighbours import MEMBER, PAIR, PointIndex, find_nearest, find_within, look_up, refresh

Ids = NDArray[np.int64]


@dataclass(slots=True)
class _Entry:
    revision: int
    rows: Ids
    index: PointIndex


class Neighbours:
    """One index for each group that is asked about.

    Positions can be written at any time, so every search first checks that none has moved. In
    each search, `places` is a C-contiguous (n, 2) array of floats, and `skip` names the entity, or 0,
    that the place with the same number must not find.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._entries: dict[str | type | None, _Entry] = {}
        self._pairs = np.zeros(64, PAIR)

    def within(self, places: Floats, skip: Ids, radius: float, among: str | type | None) -> NDArray[np.void]:
        """A PAIR for each entity within the radius of each place, in no order. Valid until the next call."""
        index = self._index(among)
        while (count := find_within(index, places, skip, radius, self._pairs)) > len(self._pairs):
            self._pairs = np.zeros(2 * count, PAIR)
        return self._pairs[:count]

    def nearest(
        self, places: Floats, skip: Ids, radius: float, among: str | type | None, count: int
    ) -> tuple[Ids, Floats]:
        """The ids of the nearest entities to each place, and their distances, as (places, count) arrays."""
        ids, distances = np.empty((len(places), count), np.int64), np.empty((len(places), count))
        find_nearest(self._index(among), places, skip, radius, ids, distances)
        return ids, distances

    def points_of(self, entities: Ids) -> Floats | None:
        """The positions of a C-contiguous array of entities; None unless each has a finite one."""
        world, points = self._world, np.empty((len(entities), 2))
        return (
            points
            if look_up(entities, world.ids, world.rows(Position), world.column(Position), points)
            else None
        )

    def _index(self, among: str | type | None) -> PointIndex:
        world, positions = self._world, self._world.column(Position)
        entry = self._entries.get(among)
        if entry is None or entry.revision != world.revision:
            rows = world.rows(Position)
            rows = rows.copy() if among is None else rows[world.mask(among)[rows]]
            count = len(rows)
            arrays = (
                np.zeros(5),
                np.zeros((count, 2)),
                np.zeros(3 * count + 3, np.int64),
                np.zeros(count, MEMBER),
            )
            entry = self._entries[among] = _Entry(world.revision, rows, PointIndex(*arrays))
        if not refresh(entry.index, positions, world.ids, entry.rows):
            row = entry.rows[np.argmin(np.isfinite(positions[entry.rows].sum(axis=1)))]
            raise ValueError(f"the Position of entity {world.ids[row]} is not finite: {positions[row]}")
        return entry.index
