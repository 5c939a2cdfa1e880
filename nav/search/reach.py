"""What can be reached from a point, for when the goal cannot."""

import math

from ..graph.edges import Graph
from ..graph.scan import Scanner, scan_round
from ..jit import Array, fixed_kernel, helper, inline
from ..jit.lists import span
from ..space.inflate import NO_NODE
from ..space.walls import Space, is_clear


@inline
def _visit(reached: Array, queue: Array, size: int, slot: int) -> int:
    if reached[slot]:
        return size
    reached[slot], queue[size] = True, slot
    return size + 1


@helper
def _flood(graph: Graph, reached: Array, queue: Array, size: int) -> None:
    while size > 0:
        size -= 1
        slot = queue[size]
        for port in range(2 * slot, 2 * slot + 2):
            for at in span(graph.edges, port):
                size = _visit(reached, queue, size, graph.edges.items[at].port >> 1)
        partner = graph.nodes[slot].partner
        if partner != NO_NODE and graph.nodes[partner].live and graph.nodes[partner].toll < math.inf:
            size = _visit(reached, queue, size, partner)


@fixed_kernel
def first_reachable(
    space: Space,
    graph: Graph,
    scanner: Scanner,
    x: float,
    y: float,
    points: Array,
    reached: Array,
    queue: Array,
) -> int:
    """The index of the first of the free `points` (n, 2) that can be reached from (x, y), or n.

    `reached` (nodes,) starts out false, and keeps its use for later calls from the same point."""
    size = 0
    for index in range(-1, len(points)):
        px, py = (x, y) if index < 0 else (points[index, 0], points[index, 1])
        if index >= 0 and is_clear(space, x, y, px, py):
            return index
        for at in range(scan_round(space, graph, scanner, px, py)):
            slot = scanner.found[at]
            if reached[slot] == (index >= 0) and is_clear(
                space, px, py, graph.nodes[slot].x, graph.nodes[slot].y
            ):
                if index >= 0:
                    return index
                size = _visit(reached, queue, size, slot)
        if index < 0:
            _flood(graph, reached, queue, size)
    return len(points)
