"""Routes round many small obstacles that are there for a moment, at the cost of those alone that matter."""

from collections.abc import Callable
from typing import Self

import numpy as np

from ..geometry import Floats, Ints
from ..jit import Array
from ..jit.lists import ranges
from ..patched_graph import PatchedGraph
from ..search.router import Places
from ..search.routes import Routes
from ..space import NOTHING


class Bypass:
    """Answers as a graph's `Router` would if some obstacles were in the graph, until its block ends.

    An obstacle is patched in only when a route comes too near it, and the search is then repeated. The best
    route round some of them is the best round all, once it touches none of the rest."""

    def __init__(self, graph: PatchedGraph) -> None:
        self._graph, self._present = graph, set[int]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._keep_only(set())

    def avoid(self, ids: Ints, polygons: Floats) -> None:
        """Go round these (n, corners, 2) polygons from now on. An id must always stand for the same one."""
        self._keep_only(set(ids.tolist()))
        self._ids, self._polygons, self._middles = ids, polygons, polygons.mean(axis=1)
        radii = np.linalg.norm(polygons - self._middles[:, None], axis=2).max(axis=1)
        self._reaches = radii + self._graph.space.margin

    def to_points(self, starts: Floats, goals: Floats, threads: int = 1) -> Routes:
        return self._until_clear(lambda: self._graph.router.to_points(starts, goals, threads))

    def to_places(self, starts: Floats, places: Places) -> Routes:
        return self._until_clear(lambda: self._graph.router.to_places(starts, places))

    def _until_clear(self, search: Callable[[], Routes]) -> Routes:
        while True:
            routes, absent = search(), np.flatnonzero(~np.isin(self._ids, list(self._present)))
            if not (met := self._are_met(routes, absent)).any():
                return routes
            for index in self._with_neighbours(absent[met], absent[~met]).tolist():
                self._graph.put(obstacle := self._ids.item(index), self._polygons[index])
                self._present.add(obstacle)

    def _are_met(self, routes: Routes, chosen: Ints) -> Array:
        """Whether any route comes within reach of each of some obstacles. Of a link only the ends count."""
        at = ranges(routes.first, routes.count)
        walked = (routes.links[at] == NOTHING) & (at != np.repeat(routes.first, routes.count))
        ends, steps = routes.points[at], routes.points[at - walked] - routes.points[at]
        offsets = self._middles[chosen, None] - ends
        along = (offsets * steps).sum(axis=2) / np.maximum((steps * steps).sum(axis=1), 1e-300)
        gaps = np.linalg.norm(offsets - np.clip(along, 0, 1)[..., None] * steps, axis=2)
        return (gaps <= self._reaches[chosen, None]).any(axis=1)

    def _with_neighbours(self, chosen: Ints, others: Ints) -> Ints:
        """Some obstacles, and in turn the others that leave no room beside them: a wall goes in at once."""
        newest = chosen
        while len(newest):
            gaps = np.linalg.norm(self._middles[others, None] - self._middles[newest], axis=2)
            near = (gaps <= self._reaches[others, None] + self._reaches[newest]).any(axis=1)
            chosen, newest, others = np.append(chosen, others[near]), others[near], others[~near]
        return chosen

    def _keep_only(self, ids: set[int]) -> None:
        for obstacle in sorted(self._present - ids):
            self._graph.take(obstacle)
            self._present.remove(obstacle)
