"""What is near, what is in sight, and who is in an area."""

from .areas import AreaSweep
from .observation import Observer
from .points import PointIndex, positions_of
from .sight import visibility_polygon

__all__ = ["AreaSweep", "Observer", "PointIndex", "positions_of", "visibility_polygon"]
