"""Cheapest paths over terrain and across joins. `Planner` is the front, and `NavGraph` has the only one."""

from .planner import Planner
from .web import ACROSS, FIRST_JOIN

__all__ = ["ACROSS", "FIRST_JOIN", "Planner"]
