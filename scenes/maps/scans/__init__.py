"""Maps that are pictures: ROS occupancy grids, and plain masks."""

from .reader import PICTURES, read_mask, read_ros

__all__ = ["PICTURES", "read_mask", "read_ros"]
