"""Chooses a zone's landmarks, and measures the walks to them."""

import numpy as np

from .geometry import Floats
from .kernels.jit import Array
from .kernels.landmarks import LANDMARKS, Landmarks, measure_nodes
from .kernels.lists import resized
from .kernels.search import Chart
from .searcher import Searcher
from .sightlines import Sightlines

# With fewer nodes than this, a search is over before landmarks could help it.
FEWEST_NODES = 64
_CANDIDATES = 200  # about this many nodes are considered


def no_landmarks(lines: Sightlines) -> Landmarks:
    """Landmarks that a search leaves unread."""
    return Landmarks(lines.space.arrays, lines.arrays, np.zeros((0, LANDMARKS)), 0.0)


def choose_landmarks(bare: Sightlines) -> Landmarks:
    """Landmarks for a graph without obstacles, each as far as can be from the others. They keep it."""
    nodes, grid = bare.arrays.nodes, bare.space.arrays.grid
    if nodes["live"].sum() < FEWEST_NODES:
        return no_landmarks(bare)
    no_levels, no_exits = np.zeros((0, LANDMARKS), np.int32), np.zeros(0, np.int64)
    searcher = Searcher(Chart(bare.space.arrays, bare.arrays, no_landmarks(bare), no_levels, no_exits))
    mainland = np.flatnonzero(np.isfinite(_walks_on_mainland(searcher, nodes)))
    candidates = mainland[:: max(4, len(mainland) // _CANDIDATES)].copy()
    graph, walks = (
        bare.arrays._replace(nodes=resized(nodes, len(nodes))),
        np.full((len(nodes), LANDMARKS), np.inf),
    )
    landmarks, levels = no_landmarks(bare), np.zeros(walks.shape, np.int32)
    chosen, longest = candidates[0], 0.0
    for mark in range(LANDMARKS):
        walks[:, mark] = found = searcher.walks_from(nodes["x"][chosen], nodes["y"][chosen])
        graph.nodes["tx"][chosen] = graph.nodes["ty"][chosen] = (
            0  # A walk can end at a landmark from any side.
        )
        longest = max(longest, float(found[np.isfinite(found)].max(initial=0)))
        unit = (longest + (grid.columns + grid.rows) * grid.size) / 2**30
        landmarks = Landmarks(bare.space.arrays, graph, walks, unit)
        measure_nodes(landmarks, bare.scanner, nodes, candidates, searcher.memory.walks, levels)
        chosen = candidates[levels[candidates, : mark + 1].min(axis=1).argmax()]
    return landmarks


def _walks_on_mainland(searcher: Searcher, nodes: Array) -> Floats:
    """The walks from a node of the largest island that a few tries find."""
    untried, best = nodes["live"].copy(), np.full(len(nodes), np.inf)
    for _ in range(8):
        left = np.flatnonzero(untried)
        if len(left) <= np.isfinite(best).sum():
            break
        node = left[len(left) // 2]
        walks = searcher.walks_from(nodes["x"][node], nodes["y"][node])
        untried &= np.isinf(walks)
        best = max(best, walks, key=lambda each: np.isfinite(each).sum())
    return best
