"""Keeps the arrays of a visibility graph: hands out node slots, finds room, and runs the patch kernels."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ..geometry import Floats
from ..jit import Array
from ..jit.lists import PoolFull, empty_lists, gather, resized, with_count, with_room
from ..planar import Box
from ..space.free_space import Change, FreeSpace, Outline
from ..space.inflate import NODE, NOTHING, WALL
from . import patch
from .edges import BLOCK, EDGE, FILED_NODE, WATCHER, Graph
from .scan import BEAM, Scanner

_NO_WALLS = np.zeros(0, WALL)
_OWN_FACINGS, _ALL_FACINGS = 2, 4


def scanner_for(nodes: int) -> Scanner:
    """Working memory for scans among this many nodes; each is found at most twice."""
    return Scanner(np.zeros(1024, BEAM), np.zeros(256, BEAM), np.zeros(2 * nodes + 64, np.int64))


class VisibilityGraph:
    """The nodes and edges over a free space. Its owner edits the space, then tells it what changed."""

    def __init__(self, space: FreeSpace) -> None:
        self.space, grid = space, space.arrays.grid
        nodes = space.grow_all()[1]
        # Neighbours on the map become neighbours in memory.
        nodes = nodes.take(np.lexsort((nodes["x"], nodes["y"] // (4 * grid.size))))
        blocks, count = (grid.columns // BLOCK + 1) * (grid.rows // BLOCK + 1), len(nodes)
        self.arrays = Graph(
            np.zeros(0, NODE),
            empty_lists(grid.columns * grid.rows, FILED_NODE, 4 * count + 64),
            empty_lists(0, EDGE, 64 * count + 64),
            empty_lists(blocks, WATCHER, 64 * count + 64),
        )
        self._unused: list[int] = []
        self._add_slots(count + count // 8 + 64)
        self._link(self._place(nodes), _OWN_FACINGS)

    def cover(self, outline: Outline) -> Array:
        """Take in an obstacle that the space has gained, and return the slots of its nodes."""
        patch.cover(self.space.arrays, self.arrays, self.scanner, outline.walls, outline.box)
        return self.add(outline.nodes)

    def uncover(self, owner: int, box: Box, walls: Array = _NO_WALLS) -> None:
        """Let go of an obstacle that the space has lost, or of the end of a link."""
        removed, woken, watching = patch.uncover(self.space.arrays, self.arrays, owner, box, self._slots)
        self._unused += self._slots[0, :removed].tolist()
        if woken:
            self._link(self._slots[1, :woken], _ALL_FACINGS)
        if len(walls):
            self._link(self._slots[2, :watching], _OWN_FACINGS, walls)

    def reshape(self, change: Change) -> Array:
        """Take in a change to part of an outline, and return the slots of the new nodes."""
        slots = np.empty(len(change.gone), np.int64)
        patch.drop_nodes(self.space.arrays, self.arrays, change.gone, slots)
        self._unused += slots.tolist()
        for box in change.boxes:
            patch.cover(self.space.arrays, self.arrays, self.scanner, change.walls, box)
        for box in change.boxes:
            frame = np.zeros(4, WALL)
            frame["ax"], frame["ay"] = np.take(box, (0, 2, 2, 0)), np.take(box, (1, 1, 3, 3))
            self.uncover(NOTHING, box, frame)
        return self.add(change.nodes)

    def add(self, nodes: Array) -> Array:
        """Add NODEs with their edges, and return their slots. A `partner` is an index into `nodes`."""
        slots = self._place(nodes)
        self._link(slots.copy(), _ALL_FACINGS)
        return slots

    def segments(self) -> Floats:
        """The (n, 2, 2) end points of the edges, each once, in order of their coordinates."""
        nodes, ports = self.arrays.nodes, np.arange(2 * len(self.arrays.nodes))
        counts, halves = gather(self.arrays.edges, ports)
        places = np.column_stack([nodes["x"], nodes["y"]]).view(complex).ravel()
        near, far = np.repeat(ports >> 1, counts), halves["port"] >> 1
        ends = np.sort(places[np.column_stack([near, far])[near < far]], axis=1).view(float)
        return ends[np.lexsort(ends.T[::-1])].reshape(-1, 2, 2)

    def copy(self, space: FreeSpace) -> Self:
        """An equal graph over a copy of the space."""
        twin, (nodes, *lists) = copy.copy(self), self.arrays
        twin.space, twin._unused = space, list(self._unused)
        twin.arrays = Graph(resized(nodes, len(nodes)), *(each.copy() for each in lists))
        twin._add_slots(0)
        return twin

    def _add_slots(self, count: int) -> None:
        graph, total = self.arrays, len(self.arrays.nodes) + count
        self._unused[:0] = range(total - 1, len(graph.nodes) - 1, -1)
        self.arrays = graph._replace(
            nodes=resized(graph.nodes, total), edges=with_count(graph.edges, 2 * total)
        )
        self.scanner, self._slots = scanner_for(total), np.zeros((3, total), np.int64)

    def _place(self, nodes: Array) -> Array:
        if len(nodes) > len(self._unused):
            self._add_slots(len(nodes) + len(self.arrays.nodes) // 2)
        left = len(self._unused) - len(nodes)
        slots = np.array(self._unused[left:][::-1], np.int64)
        del self._unused[left:]
        self._run(patch.place_nodes, nodes, slots)
        return slots

    def _link(self, todo: Array, facings: int, gone: Array = _NO_WALLS) -> None:
        self._run(patch.link_nodes, self.scanner, todo, facings, gone)

    def _run(self, kernel: Callable[..., None], *arguments: Any) -> None:
        while True:
            try:
                return kernel(self.space.arrays, self.arrays, *arguments)
            except PoolFull:
                nodes, *lists = self.arrays
                self.arrays = Graph(nodes, *map(with_room, lists))
