"""Bodies that keep out of each other's way."""

from dataclasses import dataclass

from ..ecs import Component, field, register
from . import checks
from .motion import Velocity


@dataclass(frozen=True, slots=True)
class AvoidanceAdded:
    """An entity got an Avoidance."""

    entity: int


@register
class Avoidance(Component, brings=(Velocity,), added=AvoidanceAdded):
    """Steers round the other bodies that have Avoidance, and never overlaps them.

    A lower `priority` gives way to a higher. One whose `yields` is false gives way to nobody: it is never
    turned or pushed, though it waits for a body that cannot get out of its way.
    """

    priority: float = field(default=0.5, converter=checks.size)
    yields: bool = True


@register
@dataclass(frozen=True, slots=True)
class Stuck:
    """An agent is making no progress along its path."""

    entity: int
