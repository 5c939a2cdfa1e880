"""A slow and plain solver to check Wayfold against: shapely for the ground, Dijkstra for the ways.

It shares no code with Wayfold, and none of its ideas for speed.
"""

import math
from functools import cached_property

import numpy as np
import shapely

_ARC_STEPS = 16


def length_of(points):
    return float(np.hypot(*np.diff(points, axis=0).T).sum())


class Terrain:
    """A zone's shape less some polygons. It works near the origin, where shapely is most precise."""

    def __init__(self, shape, obstacles=()):
        x0, y0, x1, y1 = shape.bounds
        self.origin, self.extent = np.array([x0, y0]), max(x1 - x0, y1 - y0)
        self.hair = max(1e-8 * self.extent, 200 * math.ulp(max(map(abs, shape.bounds))))
        self.zone = self.local(shape)
        self.obstacles = [shapely.Polygon(np.asarray(each) - self.origin) for each in obstacles]

    def local(self, geometry):
        return shapely.transform(geometry, lambda points: points - self.origin)

    @cached_property
    def solid(self):
        outside = shapely.box(*np.array([-9, -9, 10, 10]) * self.extent).difference(self.zone)
        solid = shapely.union_all([outside, *self.obstacles])
        shapely.prepare(solid)
        return solid

    def keeps_clear(self, geometries, radius):
        """Whether each point or line stays a radius from everything; at radius 0, touches nothing."""
        geometries = self.local(geometries)
        if radius == 0:
            return ~shapely.intersects(self.solid, geometries)
        return ~shapely.dwithin(self.solid, geometries, radius - self.hair)

    def only_grazes(self, line):
        """Whether a line enters nothing, though it may touch."""
        return not self.solid.buffer(-self.hair, join_style="mitre").intersects(self.local(line))

    def room(self, radius, hairs=1.0):
        """Where a body can stand, less a hair that seals things which touch."""
        style = {"quad_segs": _ARC_STEPS} if radius else {"join_style": "mitre", "mitre_limit": 2}
        reach = radius + hairs * self.hair
        grown = shapely.union_all([each.buffer(reach, **style) for each in self.obstacles])
        return self.zone.buffer(-reach, **style).difference(grown)


class Solver:
    """Shortest ways for one radius. A link is (start, end, cost, two_way)."""

    def __init__(self, terrain, radius=0.0, links=()):
        self.terrain, self.free = terrain, terrain.room(radius)
        self._sight = terrain.room(radius, hairs=0.5) if not radius else self.free.buffer(terrain.hair / 2)
        shapely.prepare(self._sight)
        links = [link for link in links if self.holds(link[0]) and self.holds(link[1])]
        self._links = [(self._snap(a), self._snap(b), cost, two_way) for a, b, cost, two_way in links]

    @classmethod
    def wider(cls, terrain, radius, links=()):
        """The solver that Wayfold must do as well as: for a disc 5% wider, and a polygon drawn round that."""
        return cls(terrain, 1.05 * radius / math.cos(math.pi / (3 * _ARC_STEPS)), links)

    def away(self, point):
        """How far a point is from free space."""
        at = shapely.Point(point - self.terrain.origin)
        return math.inf if self.free.is_empty else self.free.distance(at)

    def holds(self, point):
        """Whether a point is free or touches a wall, and is not pinched between two sides."""
        at = shapely.Point(point - self.terrain.origin)
        if self.away(point) > 3 * self.terrain.hair:
            return False
        return self.free.intersection(at.buffer(300 * self.terrain.hair, 2)).geom_type == "Polygon"

    def shortest(self, start, goal):
        """The least cost between two points that the solver holds; infinite if there is no way."""
        start, goal = self._snap(start), self._snap(goal)
        last_legs = self._straight(self._nodes[0], goal) + self._costs_from(start)
        return float(min(self._straight(start[None], goal)[0], last_legs.min(initial=math.inf)))

    def nearest_reachable(self, start, goal):
        """How near to a goal one can get from a start."""
        start = self._snap(start)
        reached = shapely.multipoints([start, *self._nodes[0][np.isfinite(self._costs_from(start))]])
        parts = [
            part for part in shapely.get_parts(self.free) if part.dwithin(reached, self.terrain.hair / 4)
        ]
        return float(shapely.distance(parts, shapely.Point(goal - self.terrain.origin)).min())

    def _snap(self, point):
        return np.array(
            shapely.shortest_line(self.free, shapely.Point(point - self.terrain.origin)).coords[0]
        )

    @cached_property
    def _nodes(self):
        """The links' ends and the corners that jut into free space, with the way to their neighbours."""
        ends = np.array([link[:2] for link in self._links]).reshape(-1, 2)
        found = [np.stack([ends, 0 * ends, 0 * ends])]
        for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(self.free))):
            at = shapely.get_coordinates(ring)[:-1]
            back, forth = np.roll(at, 1, axis=0) - at, np.roll(at, -1, axis=0) - at
            found.append(np.stack([at, back, forth])[:, _cross(back, forth) > 0])
        return np.concatenate(found, axis=1)

    @cached_property
    def _steps(self):
        """The cost from each node straight to each other."""
        at, back, forth = self._nodes
        lines = at[None] - at[:, None]
        # A line that passes between a corner's two neighbours cuts into it, so no shortest way uses it.
        spans = np.hypot(*lines.transpose(2, 0, 1))
        sides = [
            _cross(lines, (way / np.maximum(np.hypot(*way.T), 1e-300)[:, None])[:, None])
            for way in (back, forth)
        ]
        cuts = (sides[0] * sides[1] < 0) & (np.minimum(*np.abs(sides)) > 1e-3 * spans + self.terrain.hair)
        a, b = np.nonzero(np.triu(~cuts & ~cuts.T, 1))
        steps = np.full(spans.shape, math.inf)
        steps[a, b] = steps[b, a] = self._straight(at[a], at[b])
        for index, (_, _, cost, two_way) in enumerate(self._links):
            for a, b in [(2 * index, 2 * index + 1), (2 * index + 1, 2 * index)][: 1 + two_way]:
                steps[a, b] = min(steps[a, b], cost)
        return steps

    def _straight(self, starts, ends):
        lines = np.stack(np.broadcast_arrays(starts, ends), axis=1)
        spans = np.hypot(*(lines[:, 1] - lines[:, 0]).T)
        clear = shapely.contains_properly(self._sight, shapely.linestrings(lines)) | (spans == 0)
        return np.where(clear, spans, math.inf)

    def _costs_from(self, start):
        costs = self._straight(self._nodes[0], start)
        waiting = costs.copy()
        while np.isfinite(waiting).any():
            node = waiting.argmin()
            better = costs[node] + self._steps[node] < costs
            costs[better] = waiting[better] = costs[node] + self._steps[node, better]
            waiting[node] = math.inf
        return costs


def _cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
