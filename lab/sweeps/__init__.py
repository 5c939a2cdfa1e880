"""Running every combination of some parameters and seeds, here or on a cluster."""

from .sweeping import sweep

__all__ = ["sweep"]
