"""Small behaviours that can be saved. Each is a script as it is, or a part of one through `me.run`."""

from .composites import FirstOf, Repeat, Sequence, StateMachine
from .flee import Flee
from .follow import Follow
from .journeys import Journey, WaitAt
from .patrol import Patrol
from .steps import Delay, MoveTo
from .wander import Wander

__all__ = [
    "Delay",
    "FirstOf",
    "Flee",
    "Follow",
    "Journey",
    "MoveTo",
    "Patrol",
    "Repeat",
    "Sequence",
    "StateMachine",
    "WaitAt",
    "Wander",
]
