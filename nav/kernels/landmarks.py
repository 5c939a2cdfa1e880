"""Lower bounds on walking distance, from distances to a few landmarks.

No walk between two points is shorter than the difference of their distances to a landmark. These distances
are measured over the bare zone. Whatever is built on it only makes walks longer, so they never need mending.
"""

import math
from typing import NamedTuple

import numpy as np

from .graph import Graph
from .jit import Array, fixed_kernel, helper, inline, prefetch
from .scan import Scanner, confirms, scan_round
from .space import Space, distance

LANDMARKS = 16


class Landmarks(NamedTuple):
    """The bare zone, and how far its nodes are from each landmark."""

    space: Space
    graph: Graph
    walks: Array  # (nodes, LANDMARKS): the length of a path that can go on round the node
    unit: float  # levels count these, so that a node's levels fill one cache line; 0 without landmarks


@helper
def measure(landmarks: Landmarks, scanner: Scanner, x: float, y: float, best: Array, levels: Array) -> None:
    """Fill in a point's distance from each landmark, in units; 0 from those that it cannot reach.
    `best` is working memory."""
    for mark in range(LANDMARKS):
        best[mark] = math.inf
    count = scan_round(landmarks.space, landmarks.graph, scanner, x, y)
    for at in range(count):
        for mark in range(0, LANDMARKS, 8):
            prefetch(landmarks.walks, scanner.found[at] * LANDMARKS + mark)
    for at in range(count):
        slot = scanner.found[at]
        node, walks = landmarks.graph.nodes[slot], landmarks.walks[slot]
        away, better = distance(x, y, node.x, node.y), False
        for mark in range(LANDMARKS):
            better |= walks[mark] + away < best[mark]
        if better and confirms(landmarks.space, x, y, node, away):
            for mark in range(LANDMARKS):
                best[mark] = min(best[mark], walks[mark] + away)
    for mark in range(LANDMARKS):
        levels[mark] = int(best[mark] / landmarks.unit) if best[mark] < math.inf else 0


@inline
def least_walk(landmarks: Landmarks, levels: Array, slot: int, others: Array) -> float:
    """A lower bound on the walk between a node and the point with the `others` levels."""
    widest = np.int32(0)
    for mark in range(LANDMARKS):  # in 32 bits throughout, so that it becomes a few vector instructions
        gap = np.int32(levels[np.uint64(slot), mark] - others[mark])
        gap = gap if gap > 0 else np.int32(-gap)
        widest = gap if gap > widest else widest
    return (widest - 1) * landmarks.unit


@fixed_kernel
def measure_nodes(
    landmarks: Landmarks, scanner: Scanner, nodes: Array, slots: Array, best: Array, levels: Array
) -> None:
    """Fill in `levels` (nodes, LANDMARKS) for some nodes."""
    for slot in slots:
        measure(landmarks, scanner, nodes[slot].x, nodes[slot].y, best, levels[slot])
