"""Small behaviours that can be saved. Each is a script as it is, or a part of one through `me.run`."""

from .flee import Flee
from .follow import Follow
from .patrol import Patrol
from .wander import Wander

__all__ = ["Flee", "Follow", "Patrol", "Wander"]
