"""Walking along paths. `PathFollower` is the front."""

from . import states
from .follower import Event, Need, PathFollower
from .queues import line_up, users_of

__all__ = ["Event", "Need", "PathFollower", "line_up", "states", "users_of"]
