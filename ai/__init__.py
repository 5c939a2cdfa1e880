"""What scripts are written with: `me`, actions and perception."""

from ..systems.scripts import Behaviour, Me, ScriptError, Wait
from .actions import Delay, FirstOf, Flee, Follow, MoveTo, Patrol, Repeat, Sequence, StateMachine, Wander
from .perception import (
    Hit,
    can_see,
    can_see_each,
    cast_ray,
    cast_ray_each,
    free_point,
    free_point_each,
    nearest,
    nearest_each,
    random_point,
    random_point_each,
    within,
    within_each,
)
from .places import locate
from .sight import field_of_view

__all__ = [
    "Behaviour",
    "Delay",
    "FirstOf",
    "Flee",
    "Follow",
    "Hit",
    "Me",
    "MoveTo",
    "Patrol",
    "Repeat",
    "ScriptError",
    "Sequence",
    "StateMachine",
    "Wait",
    "Wander",
    "can_see",
    "can_see_each",
    "cast_ray",
    "cast_ray_each",
    "field_of_view",
    "free_point",
    "free_point_each",
    "locate",
    "nearest",
    "nearest_each",
    "random_point",
    "random_point_each",
    "within",
    "within_each",
]
