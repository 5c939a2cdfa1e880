"""Links as pairs of nodes in a graph."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry import Point
from ..jit import Array
from ..planar import Box
from ..space.inflate import NODE
from ..space.walls import TOUCH
from .edges import link_of
from .visibility import VisibilityGraph


class Link(NamedTuple):
    """A link as it was given, in the zone's coordinates."""

    start: Point
    end: Point
    cost: float
    two_way: bool


class Links:
    """A graph's links. An end that is too near a wall for the body stands at the nearest free point."""

    def __init__(self, lines: VisibilityGraph) -> None:
        self.given: dict[int, Link] = {}
        self._lines = lines
        self._slots: dict[int, Array] = {}
        self._reach = 1.5 * lines.space.radius + TOUCH * lines.space.eps

    def put(self, key: int, link: Link) -> Array:
        """Add a link, and return the slots of its nodes."""
        ends = np.array([link.start, link.end])
        settled, nodes = self._lines.space.settle(ends), np.zeros(2, NODE)
        nodes["x"], nodes["y"] = np.where(settled.moved[:, None] <= self._reach, settled.points, ends).T
        touching = settled.moved[:, None] <= TOUCH * self._lines.space.eps
        nodes["corner_x"], nodes["corner_y"] = np.where(touching, ends, np.c_[nodes["x"], nodes["y"]]).T
        nodes["owner"], nodes["partner"] = link_of(key), (1, 0)
        nodes["toll"] = link.cost if link.two_way else math.inf, link.cost
        self.given[key], self._slots[key] = link, self._lines.add(nodes)
        return self._slots[key]

    def take(self, key: int) -> Link:
        """Remove a link."""
        for x, y in self._lines.arrays.nodes[self._slots.pop(key)][["x", "y"]].tolist():
            self._lines.uncover(link_of(key), (x, y, x, y))
        return self.given.pop(key)

    def near(self, box: Box) -> list[int]:
        """The links whose ends an edit within a box may move."""
        ends = np.array([(link.start, link.end) for link in self.given.values()])
        near: Array = (ends >= np.array(box[:2]) - self._reach) & (ends <= np.array(box[2:]) + self._reach)
        return np.array(list(self.given))[np.any(np.all(near, axis=2), axis=1)].tolist()

    def boxes_of(self, link: Link) -> list[Box]:
        """Boxes within which the two ends of a link stand."""
        return [(x - self._reach, y - self._reach, x + self._reach, y + self._reach) for x, y in link[:2]]

    def exits(self) -> Array:
        """The slots of the nodes that a usable link leads to."""
        nodes, slots = self._lines.arrays.nodes, np.array(list(self._slots.values()), np.int64).reshape(-1, 2)
        slots = slots[nodes["live"][slots].all(axis=1)].ravel()
        return slots[np.isfinite(nodes["toll"][slots])]

    def entries(self) -> Array:
        """The (n, 3) start and cost of each way across a link."""
        nodes, exits = self._lines.arrays.nodes, self.exits()
        starts = nodes.take(nodes["partner"][exits])
        return np.column_stack([starts["x"], starts["y"], nodes["toll"][exits]])

    def copy(self, lines: VisibilityGraph) -> "Links":
        """The same links in a copy of the graph."""
        twin = Links(lines)
        twin.given, twin._slots = dict(self.given), dict(self._slots)
        return twin
