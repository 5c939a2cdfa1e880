"""Walkable ground, and the cells that it is cut into. `Zone` is the front."""

from .cells import Cell
from .floors import Floors
from .zone import Zone

__all__ = ["Cell", "Floors", "Zone"]
