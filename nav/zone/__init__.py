"""Walkable ground, and the cells that it is cut into. `Zone` is the front."""

from .cells import Cell
from .floors import Floors
from .gates import NO_GATES, Levels
from .zone import Zone

__all__ = ["NO_GATES", "Cell", "Floors", "Levels", "Zone"]
