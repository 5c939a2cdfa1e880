"""Where a crowd was dense over a run."""

import math
from collections import deque

import numpy as np
import shapely

from ..components import Body, NavAgent, Position
from ..ecs import World
from ..nav.geometry import Floats
from ..systems.measurements import on_foot
from ..systems.shared.ground import Ground

_CELLS = 240  # along the longer side, at least
_MOST_CELLS = 1200
_BLUR = 2.5  # how far each agent is spread, as a standard deviation in radii
_SLICES = 2  # of a window


class DensityMap:
    """Agents in a unit of free area, by floor, row and column. Call it with the world after each tick.

    Each agent is spread in a bell over the free ground near it, so that walls do not thin a crowd out.
    """

    WINDOW = 2.0  # the seconds over which a peak must last

    def __init__(self, world: World) -> None:
        ground = world.resource(Ground)
        blocked = shapely.union_all([shapely.Polygon(outline) for outline in ground.outlines().values()])
        self.floors = {"": ground.zone.shape}
        """The walkable ground of each, as it is at the start."""
        self.bounds = x0, y0, x1, y1 = ground.zone.bounds
        self.floors = {name: shape.difference(blocked) for name, shape in self.floors.items()}
        self.seconds = self._pending = 0.0
        self._span, self._fitted = max(x1 - x0, y1 - y0), False
        self._cut(self._span / _CELLS, self._span / 100)

    def __call__(self, world: World) -> None:
        rows = on_foot(world)
        rows = rows[world.mask(NavAgent)[rows]]
        if not self._fitted and len(rows):  # The first to come say how fine the map must be.
            self._fitted = True
            if radius := float(np.median(world.column(Body)[rows])):
                self._cut(max(min(radius, self._cell), self._span / _MOST_CELLS), _BLUR * radius)
        cells = ((world.column(Position)[rows] - self.bounds[:2]) // self._cell).astype(np.int64)
        on_map = ((cells >= 0) & (cells < self._slice.shape[:0:-1])).all(axis=1)
        at = np.ravel_multi_index((0, cells[on_map, 1], cells[on_map, 0]), self._slice.shape)
        np.add.at(self._slice.reshape(-1), at, world.dt)
        self.seconds += world.dt
        self._pending += world.dt
        if self._pending >= self.WINDOW / _SLICES - 1e-9:
            self._close_slice()

    def mean(self) -> Floats:
        """Over all the time so far."""
        return self._spread(self._total + self._slice) / (self.seconds or 1)

    def peak(self) -> Floats:
        """The most of any window, or the mean if there has been none."""
        return np.maximum(self._peak, self.mean())

    def _cut(self, cell: float, blur: float) -> None:
        x0, y0, x1, y1 = self.bounds
        xs, ys = (
            low + cell * (np.arange(math.floor(size / cell) + 1) + 0.5)
            for low, size in ((x0, x1 - x0), (y0, y1 - y0))
        )
        self.extent, self._cell = (x0, x0 + cell * len(xs), y0, y0 + cell * len(ys)), cell
        self._across, self._up = (
            _bell(np.abs(each[:, None] - each) / max(blur, cell / 2)) for each in (xs, ys)
        )
        free = np.array([shapely.contains_xy(shape, *np.meshgrid(xs, ys)) for shape in self.floors.values()])
        self._room = self._up @ free @ self._across * cell**2
        self._slice, self._total, self._peak = (np.zeros(free.shape) for _ in range(3))
        self._recent: deque[tuple[Floats, float]] = deque(maxlen=_SLICES)

    def _spread(self, stays: Floats) -> Floats:
        return self._up @ stays @ self._across / np.maximum(self._room, self._cell**2 / 2)

    def _close_slice(self) -> None:
        self._recent.append((self._slice, self._pending))
        if len(self._recent) == _SLICES:
            stays, seconds = zip(*self._recent, strict=True)
            self._peak = np.maximum(self._peak, self._spread(np.sum(stays, axis=0)) / sum(seconds))
        self._total += self._slice
        self._slice, self._pending = np.zeros_like(self._slice), 0.0


def _bell(deviations: Floats) -> Floats:
    return np.exp(-(np.minimum(deviations, 10) ** 2) / 2) * (deviations < 4)
