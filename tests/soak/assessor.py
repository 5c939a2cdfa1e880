"""Holds moves and paths to a world's terrain, by an integrator and a search of its own."""

import numpy as np
import shapely
from fine_search import Country
from layouts import SIDE

from wayfold.components import Position, Terrain


class Assessor:
    """The terrain of some layers as it is now, over the brute-force solver's `ground`."""

    def __init__(self, world, layers, ground, zone):
        self._local, self._free, frame = ground.local, ground.room(0), ground.local(zone.shape).envelope
        self._unit = np.ptp(np.reshape(frame.bounds, (2, 2)), axis=0).max() / SIDE
        self._costs, times = [], []
        for entity, patch in world.query(Terrain):
            if patch.layers & layers:
                ring = self._points(patch.polygon + tuple(world.try_get(entity, Position) or (0, 0)))
                cost = 1 / patch.speed if patch.cost is None else patch.cost
                self._costs.append((ring, cost, patch.priority))
                times.append((ring, 1 / patch.speed, (patch.priority, cost, -patch.speed)))
        self._clock = Country(frame.buffer(self._unit, join_style="mitre"), times)

    def strides(self, trails):
        """For each line, the bare ground that could be walked in the time that it takes."""
        points, owners = shapely.get_coordinates(self._local(trails), return_index=True)
        legs = np.flatnonzero(owners[:-1] == owners[1:])
        return np.bincount(owners[legs], self._clock.costs(points[legs], points[legs + 1]), len(trails))

    def check_path(self, path):
        """A point's path costs at most 4% more than a fine search's. Says whether that could be told."""
        path = self._points(path)
        narrowed = self._free.buffer(-1e-3 * self._unit, join_style="mitre")
        if not shapely.contains_xy(narrowed, *path[[0, -1]].T).all():
            return False
        mine = Country(self._free.buffer(1e-3 * self._unit, join_style="mitre"), self._costs).cost(path)
        best = Country(narrowed, self._costs).cheapest(path[[0, -1]], 3 * self._unit)[0, 1]
        assert mine <= 1.04 * best + 0.01 * self._unit, f"a path costs {mine}, not {best}: {path}"
        return True

    def _points(self, points):
        return shapely.get_coordinates(self._local(shapely.multipoints(points)))
