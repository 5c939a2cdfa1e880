"""The visibility graph's arrays, and what makes a pair of nodes an edge.

Two live nodes have an edge when the line between them only touches the skin at both, and is clear.
A path that passes a node keeps the solid on one side, so each node has two *ports*, one for each way round.
A port lists its edges by *turn*, sharpest first: the edges that continue a taut path are a prefix.
"""

import math
from typing import Any, NamedTuple

from ..jit import Array, helper, inline
from ..jit.grid import Grid
from ..jit.lists import Lists, record, reserve, span

FILED_NODE = record(x="f8", y="f8", node="i4", owner="i4")
EDGE = record(
    length="f8", port="i4", turn="f4", arrival="f4"
)  # to the port, and with the turn, at its far end
WATCHER = record(node="i4", epoch="i4")

# A block is a square of this many buckets a side.
BLOCK = 2
# A line may miss a node's range of tangents by this many eps, for points that stand hard against a wall.
_SLACK = 4.0
# A scan looks this many radians beyond that range, and so finds every edge that the slack lets in.
SCAN_MARGIN = 0.04
_EDGE_MARGIN = 0.03
_FIRST_ROOM = 16  # in a list of edges or watchers; enough for most ports


class Graph(NamedTuple):
    nodes: Array  # NODE
    filed: Lists  # for each bucket, the FILED_NODE of each node in it, live or buried
    edges: Lists  # for each port, its EDGEs
    watchers: Lists  # for each block, a WATCHER for each node that may own an edge through it


@inline
def block_at(grid: Grid, column: int, row: int) -> int:
    return row // BLOCK * (grid.columns // BLOCK + 1) + column // BLOCK


@inline
def _miss(node: Any, dx: float, dy: float) -> float:
    """How far the point at this offset from a node lies outside the node's range of tangents."""
    return abs(node.tx * dy - node.ty * dx) * node.cos - abs(node.tx * dx + node.ty * dy) * node.sin


@inline
def touches(node: Any, dx: float, dy: float, eps: float) -> bool:
    """Whether a path could bend round a node on its way to the point at this offset."""
    return _miss(node, dx, dy) <= _SLACK * eps


@inline
def may_join(a: Any, b: Any, eps: float) -> bool:
    """Whether two nodes have an edge if the way between them is clear."""
    dx, dy = b.x - a.x, b.y - a.y
    if dx == 0 and dy == 0:
        return a.partner >= 0 and b.partner >= 0
    slack = min(_SLACK * eps, _EDGE_MARGIN * math.sqrt(dx * dx + dy * dy))
    return max(_miss(a, dx, dy), _miss(b, dx, dy)) <= slack


@inline
def owns(dx: float, dy: float) -> bool:
    """Whether the edge at this offset belongs to its near end: it does in the first two facings of a scan."""
    return dx + dy > 0 or (dx + dy == 0 and dx >= 0)


@inline
def port_of(nodes: Array, index: int, dx: float, dy: float) -> int:
    """The port by which a path with this heading passes a node."""
    return 2 * index + (nodes[index].tx * dx + nodes[index].ty * dy < 0)


@inline
def turn_at(node: Any, dx: float, dy: float, length: float, eps: float) -> float:
    """How far a heading has turned round a node. Along a taut path it never falls.

    Rounding skews the heading between two nodes of one corner. The benefit of that doubt goes by the sign of
    `eps`: positive for a heading that leaves, negative for one that arrives."""
    across = node.tx * dy - node.ty * dx + eps / 8
    return min(max(across / length, -node.sin), node.sin) if length > 0 else 0.0


@inline
def _port_toward(graph: Graph, a: int, b: int) -> int:
    return port_of(graph.nodes, a, graph.nodes[b].x - graph.nodes[a].x, graph.nodes[b].y - graph.nodes[a].y)


@inline
def _find(graph: Graph, port: int, other: int) -> int:
    """The offset of the edge to another node in a port's list, or -1."""
    head = graph.edges.heads[port]
    for offset in range(head.count):
        if graph.edges.items[head.start + offset].port >> 1 == other:
            return offset
    return -1


@inline
def _note_sharpest(graph: Graph, port: int) -> None:
    head = graph.edges.heads[port]
    graph.nodes[port >> 1].sharpest[port & 1] = (
        graph.edges.items[head.start].turn if head.count else -math.inf
    )


@inline
def joined(graph: Graph, a: int, b: int) -> bool:
    return _find(graph, _port_toward(graph, a, b), b) >= 0


@inline
def join(graph: Graph, a: int, b: int, eps: float) -> None:
    """Make an edge: both its halves, or neither if the pool is full."""
    for near, far in ((a, b), (b, a)):
        port = _port_toward(graph, near, far)
        if graph.edges.heads[port].count == graph.edges.heads[port].room:
            reserve(graph.edges, port, max(graph.edges.heads[port].count + 1, _FIRST_ROOM))
    for near, far in ((a, b), (b, a)):
        source, target, edges = graph.nodes[near], graph.nodes[far], graph.edges.items
        dx, dy = target.x - source.x, target.y - source.y
        length, head = math.sqrt(dx * dx + dy * dy), graph.edges.heads[_port_toward(graph, near, far)]
        turn, at = turn_at(source, dx, dy, length, eps), head.start + head.count - 1
        while at >= head.start and edges[at].turn < turn:
            edges[at + 1] = edges[at]
            at -= 1
        edge = edges[at + 1]
        edge.length, edge.turn = length, turn
        edge.port, edge.arrival = port_of(graph.nodes, far, dx, dy), turn_at(target, dx, dy, length, -eps)
        head.count += 1
        _note_sharpest(graph, _port_toward(graph, near, far))


@helper
def part(graph: Graph, a: int, b: int) -> None:
    """Drop an edge."""
    for near, far in ((a, b), (b, a)):
        port = _port_toward(graph, near, far)
        head, edges = graph.edges.heads[port], graph.edges.items
        for at in range(head.start + _find(graph, port, far), head.start + head.count - 1):
            edges[at] = edges[at + 1]
        head.count -= 1
        _note_sharpest(graph, port)


@inline
def watch(graph: Graph, block: int, node: int) -> None:
    """Note that a node can see into a block."""
    head, watchers, epoch = graph.watchers.heads[block], graph.watchers.items, graph.nodes[node].epoch
    if head.count > 0:
        last = watchers[head.start + head.count - 1]
        if last.node == node and last.epoch == epoch:
            return
    if head.count == head.room:
        _tidy(graph, block)
    watchers[head.start + head.count].node, watchers[head.start + head.count].epoch = node, epoch
    head.count += 1


@helper
def _tidy(graph: Graph, block: int) -> None:
    """Drop a block's stale and repeated watchers, and leave room enough that this stays rare."""
    head, watchers, kept = graph.watchers.heads[block], graph.watchers.items, 0
    for at in span(graph.watchers, block):
        node = graph.nodes[watchers[at].node]
        if node.epoch == watchers[at].epoch and not node.marked:
            node.marked = True
            watchers[head.start + kept] = watchers[at]
            kept += 1
    head.count = kept
    for at in span(graph.watchers, block):
        graph.nodes[watchers[at].node].marked = False
    reserve(graph.watchers, block, kept + kept // 2 + _FIRST_ROOM)


@inline
def link_of(owner: int) -> int:
    """A link's id from the owner of its nodes, and back. Links and obstacles count their ids apart."""
    return -3 - owner
