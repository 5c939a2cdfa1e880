"""Costs over terrain and cheapest ways, by methods that share nothing with the library's."""

import heapq
from itertools import pairwise

import numpy as np
import shapely


class Country:
    """Free ground as a shapely shape, with patches of (polygon, cost, priority)."""

    def __init__(self, free, patches):
        x0, y0, x1, y1 = free.bounds
        self.hair = 1e-7 * max(x1 - x0, y1 - y0)
        self.free, self.roomy = free, free.buffer(self.hair / 4, join_style="mitre")
        shapely.prepare(self.roomy)
        ranked = sorted(patches, key=lambda patch: (patch[2], patch[1]))
        self.patches = [(shapely.Polygon(polygon), cost) for polygon, cost, _ in ranked]
        rings = [np.asarray(polygon, float) for polygon, _, _ in ranked]
        rings += [shapely.get_coordinates(ring)[1:] for ring in shapely.get_rings(shapely.get_parts(free))]
        self.sides = np.concatenate(
            [np.zeros((0, 2, 2))] + [np.stack([r, np.roll(r, 1, 0)], 1) for r in rings]
        )

    def rate(self, points):
        rates = np.ones(len(points))
        for polygon, cost in self.patches:
            rates[shapely.contains_xy(polygon, *points.T)] = cost
        return np.where(shapely.contains_xy(self.roomy, *points.T), rates, np.inf)

    def costs(self, starts, ends):
        """The cost of each straight move: it is cut at every side, and each piece takes its cheaper flank."""
        moves, spans = (ends - starts)[:, None], (self.sides[:, 1] - self.sides[:, 0])[None]
        offsets, lengths = self.sides[None, :, 0] - starts[:, None], np.hypot(*(ends - starts).T)
        with np.errstate(all="ignore"):
            along, across = (_cross(offsets, each) / _cross(moves, spans) for each in (spans, moves))
        cuts = np.where((np.abs(across - 0.5) < 0.500001) & (along > 0) & (along < 1), along, 1)
        cuts = np.sort(np.column_stack([np.zeros(len(starts)), cuts, np.ones(len(starts))]), axis=1)
        move, piece = np.nonzero(np.diff(cuts) * lengths[:, None] > 8 * self.hair)
        low, high = cuts[move, piece], cuts[move, piece + 1]
        middles = starts[move] + moves[move, 0] * ((low + high) / 2)[:, None]
        aside = moves[move, 0, ::-1] * (1, -1) * self.hair / lengths[move, None]
        rates = np.minimum(self.rate(middles + aside), self.rate(middles - aside))
        return np.bincount(move, rates * (high - low) * lengths[move], len(starts))

    def cost(self, points):
        return self.costs(points[:-1], points[1:]).sum()

    def stops(self, spacing):
        """Every corner, and points along every side."""
        lines = shapely.segmentize(shapely.linestrings(self.sides), spacing) if len(self.sides) else []
        points = np.unique(shapely.get_coordinates([self.free, *lines]), axis=0)
        return points[shapely.contains_xy(self.roomy, *points.T)]

    def table(self, points):
        """The cost between each two points that see each other."""
        a, b = np.triu_indices(len(points), 1)
        clear = shapely.covers(self.roomy, shapely.linestrings(np.stack([points[a], points[b]], axis=1)))
        a, b, table = a[clear], b[clear], np.full((len(points), len(points)), np.inf)
        for low, high in pairwise([*range(0, len(a), 20_000), len(a)]):
            i, j = a[low:high], b[low:high]
            table[i, j] = table[j, i] = self.costs(points[i], points[j])
        return table

    def cheapest(self, places, spacing):
        """The cost between each two places, by way of the stops: the optimum or a little more."""
        table = self.table(np.vstack([places, self.stops(spacing)]))
        return np.array([costs_from(table, first)[: len(places)] for first in range(len(places))])


def costs_from(table, first):
    """Dijkstra's search over a table of costs."""
    costs, waiting = np.full(len(table), np.inf), [(0.0, first)]
    costs[first] = 0
    while waiting:
        cost, at = heapq.heappop(waiting)
        if cost == costs[at]:
            for other in np.flatnonzero(cost + table[at] < costs - 1e-9):
                costs[other] = cost + table[at, other]
                heapq.heappush(waiting, (costs[other], other))
    return costs


def _cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
