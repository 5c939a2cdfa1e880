"""Areas that notice who comes and goes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..ecs import Component, field, register
from . import checks


@register
@dataclass(frozen=True, slots=True)
class AreaEntered:
    """An entity came into an area. A handler can be connected for either of the two."""

    about: ClassVar = ("entity", "area")
    entity: int
    area: int


@register
@dataclass(frozen=True, slots=True)
class AreaExited:
    """An entity's visit to an area ended: it left, or one of the two was despawned."""

    about: ClassVar = ("entity", "area")
    entity: int
    area: int


@dataclass(frozen=True, slots=True)
class AreaChanged:
    """An entity got an Area, lost it, or had it edited."""

    entity: int


@register
class Area(Component, added=AreaChanged, removed=AreaChanged, changed=AreaChanged):
    """A polygon, relative to the entity's Position if any, that signals each visit.

    An entity is inside while its Body, or its Position if it has none, touches the polygon. With
    `group`, the area notices only the members of that group.
    """

    polygon: NDArray[np.float64] = field(converter=checks.polygon)
    group: str | None = field(default=None, converter=checks.optional_group)
