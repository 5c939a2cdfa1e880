"""Bodies steer round each other, and never overlap."""

from .system import AvoidanceSystem

__all__ = ["AvoidanceSystem"]
