"""Walking along paths. `PathFollower` is the front."""

from . import states
from .follower import Event, Need, PathFollower

__all__ = ["Event", "Need", "PathFollower", "states"]
