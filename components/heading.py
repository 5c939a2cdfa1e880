"""Which way an entity faces."""

import math

from ..ecs import Component, field, register
from . import checks


@register
class Heading(Component):
    """Where an entity faces, in radians from +x toward +y. It turns to the way that the entity moves, by at
    most `turn_rate` radians a second. An agent drives only the way that it faces."""

    angle: float = 0.0
    turn_rate: float = field(default=math.inf, converter=checks.limit)
