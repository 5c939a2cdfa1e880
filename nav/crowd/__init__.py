"""Neighbours, steering and separation. `Crowd` is the front."""

from .crowd import Crowd
from .pedestrians import Gaits

__all__ = ["Crowd", "Gaits"]
