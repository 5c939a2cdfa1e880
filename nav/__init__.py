"""Zones, obstacles and shortest paths, on arrays. Works without a world."""

from .geometry import as_point, as_polygon, as_size
from .nav_graph import NavGraph
from .path import Path
from .space import NOTHING, ZONE, FreeSpace
from .zone import Cell, Zone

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
