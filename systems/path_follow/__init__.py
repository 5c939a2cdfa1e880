"""Agents walk shortest paths to their targets."""

from .by_hand import use_link
from .system import PathFollowSystem

__all__ = ["PathFollowSystem", "use_link"]
