"""Neighbours, steering and separation. `Crowd` is the front."""

from .bottlenecks import Queue, barrier_in, gaps_on, ways_ahead
from .crowd import Crowd
from .pedestrians import Gaits

__all__ = ["Crowd", "Gaits", "Queue", "barrier_in", "gaps_on", "ways_ahead"]
