"""Agents walk shortest paths to their targets."""

from .orders import order_group
from .system import PathFollowSystem

__all__ = ["PathFollowSystem", "order_group"]
