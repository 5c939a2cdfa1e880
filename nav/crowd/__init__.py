"""Neighbours, steering and separation. `Crowd` is the front."""

from .bottlenecks import Forecast, barrier_in, gaps_on, ways_ahead
from .crowd import Crowd
from .movers import GIVEN_UP
from .pedestrians import Gaits

__all__ = ["GIVEN_UP", "Crowd", "Forecast", "Gaits", "barrier_in", "gaps_on", "ways_ahead"]
