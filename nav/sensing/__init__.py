"""What is near, what is in sight, and who is in an area."""

from .areas import AreaSweep
from .observation import Observer
from .points import PointIndex, positions_of
from .sampling import reachable_points
from .sight import visibility_polygon

__all__ = ["AreaSweep", "Observer", "PointIndex", "positions_of", "reachable_points", "visibility_polygon"]
