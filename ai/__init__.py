"""What scripts are written with: `me`, actions and perception."""

from ..systems.scripts import Behaviour, Me, ScriptError, Wait
from .actions import Flee, Follow, Patrol, Wander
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

__all__ = [
    "Behaviour",
    "Flee",
    "Follow",
    "Hit",
    "Me",
    "Patrol",
    "ScriptError",
    "Wait",
    "Wander",
    "can_see",
    "can_see_each",
    "cast_ray",
    "cast_ray_each",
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
