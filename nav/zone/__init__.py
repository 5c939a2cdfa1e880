"""Walkable ground, and the cells that it is cut into. `Zone` is the front."""

from .cells import Cell
from .zone import Zone

__all__ = ["Cell", "Zone"]
