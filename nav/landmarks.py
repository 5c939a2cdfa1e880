"""Chooses a zone's landmarks, and measures the walks to them."""

import numpy as np

from .geometry import Floats
from .kernels.jit import Array
from .kernels.landmarks import LANDMARKS, Landmarks
from .kernels.lists import resized
from .kernels.search import Chart
from .searcher import Searcher
from .sightlines import Sightlines

# With fewer nodes than this, a search is over before landmarks could help it.
FEWEST_NODES = 64


def no_landmarks(lines: Sightlines) -> Landmarks:
    """Landmarks that a search leaves unread."""
    return Landmarks(lines.space.arrays, lines.arrays, np.zeros((0, LANDMARKS)), 0.0)


def choose_landmarks(bare: Sightlines) -> Landmarks:
    """Landmarks for a graph without obstacles, each as far as can be from those before. They keep the graph."""
    nodes, grid = bare.arrays.nodes, bare.space.arrays.grid
    if nodes["live"].sum() < FEWEST_NODES:
        return no_landmarks(bare)
    no_levels, no_exits = np.zeros((0, LANDMARKS), np.int32), np.zeros(0, np.int64)
    searcher = Searcher(Chart(bare.space.arrays, bare.arrays, no_landmarks(bare), no_levels, no_exits))
    walks, chosen = np.empty((len(nodes), LANDMARKS)), []
    nearest = _walks_on_mainland(searcher, nodes)
    for mark in range(LANDMARKS):
        chosen.append(int(np.argmax(np.where(np.isfinite(nearest), nearest, -1))))
        walks[:, mark] = searcher.walks_from(nodes["x"][chosen[-1]], nodes["y"][chosen[-1]])
        nearest = np.minimum(nearest, walks[:, mark]) if mark else walks[:, 0]
    # A walk can end at a landmark from any side.
    nodes = resized(nodes, len(nodes))
    nodes["tx"][chosen] = nodes["ty"][chosen] = 0
    longest = walks[np.isfinite(walks)].max(initial=0) + (grid.columns + grid.rows) * grid.size
    return Landmarks(bare.space.arrays, bare.arrays._replace(nodes=nodes), walks, float(longest) / 2**30)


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
