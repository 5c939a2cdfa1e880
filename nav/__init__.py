"""Zones, obstacles and shortest paths, on arrays. Works without a world."""

from .cells import Cell
from .geometry import as_point, as_points, as_polygon, as_size
from .zone import Zone

__all__ = ["Cell", "Zone", "as_point", "as_points", "as_polygon", "as_size"]
