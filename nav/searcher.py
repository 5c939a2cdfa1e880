"""Runs the search kernels, and owns their working memory."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .geometry import Floats
from .kernels.heap import ENTRY
from .kernels.inflate import NOTHING
from .kernels.jit import Array
from .kernels.landmarks import LANDMARKS
from .kernels.lists import PoolFull
from .kernels.routes import QUERY, answer
from .kernels.shore import SEGMENT
from .kernels.tree import MARK, TREE, Chart, Search
from .sightlines import scanner_for

_LEAST_SHARE = 16  # fewer queries than this are not worth a thread
_NODES_A_REPEAT = 16  # growing a whole tree costs about what it saves on one search for this many nodes


@dataclass
class Routes:
    """The answers to a batch of queries. Route i has the waypoints `points[first[i]:][:count[i]]`, and
    `links` holds the link that leads to each waypoint, or NOTHING. A count of 0 means no answer yet."""

    points: Floats
    links: NDArray[np.int64]
    first: NDArray[np.int64]
    count: NDArray[np.int64]
    cost: Floats
    reached: NDArray[np.bool_]

    @classmethod
    def standing(cls, starts: Floats) -> Self:
        """Routes that stay where they start, and reach nothing."""
        count = len(starts)
        zeros = np.zeros(count, np.int64)
        return cls(
            starts, zeros + NOTHING, np.arange(count), zeros + 1, np.zeros(count), np.zeros(count, bool)
        )

    def replace(self, indices: Array, other: "Routes") -> None:
        """Take other answers for some of the queries."""
        self.first[indices] = other.first + len(self.points)
        self.count[indices], self.cost[indices], self.reached[indices] = (
            other.count,
            other.cost,
            other.reached,
        )
        self.points = np.concatenate([self.points, other.points])
        self.links = np.concatenate([self.links, other.links])


def point_goals(points: Floats) -> Array:
    """Points as SEGMENTs of no length."""
    return np.concatenate([points, points], axis=1).view(SEGMENT).ravel()


class Searcher:
    """Searches a chart. Its owner replaces `chart` whenever one of its arrays is replaced."""

    def __init__(self, chart: Chart) -> None:
        self._points, self._links = np.zeros((1024, 2)), np.zeros(1024, np.int64)
        self._query, self._goal = np.zeros(1, QUERY), np.zeros(1, SEGMENT)
        self._query["goal_count"] = 1
        # Views through which one query's numbers go in and out faster than through numpy.
        self._query_floats: Array = self._query.view(float).data
        self._goal_floats: Array = self._goal.view(float).data
        self._cost = self._query["cost"].data
        self._others: list[Searcher] = []  # for more threads
        self._repeated: Array | None = None  # the goals of `again`, if nothing else has happened since
        self._repeats_to_go, self._planted = 0, False
        self._allot(chart)

    def use(self, chart: Chart) -> None:
        """Search this chart from now on."""
        if len(chart.graph.nodes) > len(self.memory.marks):
            self._allot(chart)
        self.chart, self._repeated = chart, None

    def one(
        self, x: float, y: float, goal_x: float, goal_y: float, bare: bool
    ) -> tuple[Floats, Array, float] | None:
        """The waypoints, links and cost between two points, if both are free and there is a way.
        The arrays last until the next search."""
        query, goal = self._query_floats, self._goal_floats
        query[0], query[1] = x, y
        goal[0] = goal[2] = goal_x
        goal[1] = goal[3] = goal_y
        used = self._answer(self._goal, self._query, bare, True)
        return (self._points[:used], self._links[:used], self._cost[0]) if used else None

    def many(
        self, starts: Floats, goals: Array, first_goal: Array | int, goal_count: int, bare: bool
    ) -> Routes:
        """Routes from free starts to the nearest of their own run of free goals."""
        queries = np.zeros(len(starts), QUERY)
        queries["x"], queries["y"] = starts.T
        queries["first_goal"], queries["goal_count"] = first_goal, goal_count
        used = self._answer(np.ascontiguousarray(goals), queries, bare, False)
        first, count, cost = (queries[name].copy() for name in ("first", "count", "cost"))
        return Routes(self._points[:used].copy(), self._links[:used].copy(), first, count, cost, count > 0)

    def each(self, starts: Floats, goals: Array, goal_of: Array, bare: bool, threads: int) -> Routes:
        """Like `many` with one goal a start, shared out among threads. Neighbours with the same goal stay
        together, so that the answers do not depend on how many threads there are."""
        if threads == 1 or len(starts) < _LEAST_SHARE * threads:
            return self.many(starts, goals, goal_of, 1, bare)
        cuts = np.searchsorted(goal_of, goal_of[len(starts) * np.arange(1, threads) // threads])
        shares = np.split(np.arange(len(starts)), cuts)
        self._others += [Searcher(self.chart) for _ in range(threads - 1 - len(self._others))]

        def search(searcher: Searcher, share: Array) -> Routes:
            searcher.use(self.chart)
            return searcher.many(starts[share], goals, goal_of[share], 1, bare)

        routes = Routes.standing(starts)
        with ThreadPoolExecutor(threads) as pool:
            for share, found in zip(shares, pool.map(search, [self, *self._others], shares), strict=True):
                routes.replace(share, found)
        return routes

    def again(self, queries: Array, goals: Array) -> tuple[Floats, Array]:
        """Answer in place QUERYs that the caller keeps and moves the starts of, and copy nothing. A start
        that is not free gets no answer. The waypoints and links that come back last until the next search.

        Queries that all go on asking for the same goals get a whole tree, which answers each with one scan.
        To change what a query asks for, give a new array of `goals`."""
        if goals is not self._repeated:
            self._repeats_to_go, self._planted = len(self.chart.graph.nodes) // _NODES_A_REPEAT + 1, False
        elif (
            not self._repeats_to_go and (queries["count"] > 0).all() and len(set(queries["first_goal"])) == 1
        ):
            self._grow_whole_tree(goals[queries["first_goal"][0] :][: queries["goal_count"][0]])
            self._planted = True
        self._answer(goals, queries, False, True, self._planted)
        self._repeated, self._repeats_to_go = goals, self._repeats_to_go - 1
        return self._points, self._links

    def walks_from(self, x: float, y: float) -> Floats:
        """For each node, the length of the best path from a free point that can go on round it."""
        self._grow_whole_tree(point_goals(np.array([[x, y]])))
        marks = self.memory.marks[: len(self.chart.graph.nodes)]
        return np.where(marks["stamp"] > self.memory.tree["stamp"], marks["cost"], np.inf)

    def _grow_whole_tree(self, goals: Array) -> None:
        grid = self.chart.space.grid
        # Two starts that are never reached, and that share the tree, make it grow to every node.
        nowhere = np.array([[grid.x - grid.size, grid.y - grid.size]] * 2)
        self.many(nowhere, goals, 0, len(goals), False)

    def _allot(self, chart: Chart) -> None:
        nodes = max(len(chart.graph.nodes), len(chart.landmarks.graph.nodes))
        self.chart = chart
        self.memory = Search(
            scanner_for(nodes),
            np.zeros(1, TREE),
            np.zeros(nodes, MARK),
            np.zeros(4 * nodes, ENTRY),
            np.zeros(LANDMARKS),
            np.zeros((2, LANDMARKS), np.int32),
        )

    def _answer(self, goals: Array, queries: Array, bare: bool, check: bool, planted: bool = False) -> int:
        self._repeated = None
        while True:
            try:
                return answer(
                    self.chart, self.memory, goals, queries, self._points, self._links, bare, check, planted
                )
            except PoolFull:
                if self.memory.tree["size"][0] == len(self.memory.heap):
                    self.memory = self.memory._replace(heap=np.zeros(4 * len(self.memory.heap), ENTRY))
                else:
                    rows = 4 * len(self._points) + 8 * len(queries)
                    self._points, self._links = np.zeros((rows, 2)), np.zeros(rows, np.int64)
