"""Keeping moves in free space, and bodies in their cells. `Clamp` is the front."""

from .clamp import Clamp, Outcome

__all__ = ["Clamp", "Outcome"]
