"""Bodies that keep out of each other's way."""

from dataclasses import dataclass

from ..ecs import Component, field, register
from . import checks
from .motion import Velocity


@dataclass(frozen=True, slots=True)
class AvoidanceChanged:
    """An entity got an Avoidance, or lost it."""

    entity: int


@register
class Avoidance(Component, brings=(Velocity,), added=AvoidanceChanged, removed=AvoidanceChanged):
    """Steers round the other bodies that have Avoidance, and never overlaps them.

    A lower `priority` gives way to a higher. One whose `yields` is false is never pushed, and leaves its path
    only when nothing else will do. A body makes way only for its own `team`, and sees only the bodies whose
    `layers` share a bit with its own. With `detours`, an agent weighs queues, and takes another way or exit
    if that is quicker.
    """

    priority: float = field(default=0.5, converter=checks.size)
    yields: bool = True
    team: int = 0
    layers: int = field(default=1, converter=checks.layer_mask)
    detours: bool = False


@register
@dataclass(frozen=True, slots=True)
class Stuck:
    """An agent is making no progress along its path."""

    entity: int
