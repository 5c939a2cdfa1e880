"""Zones, obstacles and shortest paths, on arrays. Works without a world."""

from .cells import Cell
from .geometry import as_point, as_polygon, as_size
from .graph import NavGraph
from .kernels.inflate import NOTHING, ZONE
from .path import Path
from .space import FreeSpace
from .zone import Zone

__all__ = [
    "NOTHING",
    "ZONE",
    "Cell",
    "FreeSpace",
    "NavGraph",
    "Path",
    "Zone",
    "as_point",
    "as_polygon",
    "as_size",
]
