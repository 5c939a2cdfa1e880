"""Agents walk shortest paths to their targets."""

from .system import PathFollowSystem

__all__ = ["PathFollowSystem"]
