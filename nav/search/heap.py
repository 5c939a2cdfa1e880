"""The search's open list: a binary heap whose ties break on coordinates, never on slots."""

from typing import Any

from ..jit import Array, helper, inline
from ..jit.lists import PoolFull, record

# `goal` is set when the node is offered straight from that goal, by a line that is yet to be tested.
ENTRY = record(estimate="f8", node="i4", goal="i4")


@helper
def _wins_tie(nodes: Array, node: int, goal: int, other: Any) -> bool:
    a, b = nodes[node], nodes[other.node]
    if a.x != b.x:
        return a.x < b.x
    if a.y != b.y:
        return a.y < b.y
    return a.owner < b.owner if a.owner != b.owner else goal > other.goal


@inline
def _before(nodes: Array, estimate: float, node: int, goal: int, other: Any) -> bool:
    if estimate == other.estimate:
        return _wins_tie(nodes, node, goal, other)
    return estimate < other.estimate


@inline
def _rise(heap: Array, nodes: Array, at: int, estimate: float, node: int, goal: int) -> None:
    while at > 0 and _before(nodes, estimate, node, goal, heap[(at - 1) >> 1]):
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at].estimate, heap[at].node, heap[at].goal = estimate, node, goal


@inline
def push(heap: Array, size: int, nodes: Array, estimate: float, node: int, goal: int) -> int:
    """Add an entry, and return the new size."""
    if size == len(heap):
        raise PoolFull
    _rise(heap, nodes, size, estimate, node, goal)
    return size + 1


@inline
def pop(heap: Array, size: int, nodes: Array) -> int:
    """Drop the first entry, and return the new size."""
    size -= 1
    at = 0
    while 2 * at + 1 < size:
        right = heap[2 * at + 2]
        child = min(
            2 * at + 1 + _before(nodes, right.estimate, right.node, right.goal, heap[2 * at + 1]), size - 1
        )
        heap[at] = heap[child]
        at = child
    _rise(heap, nodes, at, heap[size].estimate, heap[size].node, heap[size].goal)
    return size
