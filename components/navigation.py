"""Agents that find their own way, and the signals of a trip."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..ecs import Component, World, field, register
from ..nav.follow import states
from . import checks
from .checks import Point, PointLike
from .motion import Position, Velocity

_REPORTED = 10  # how many agents a report describes one by one
_NUMBER = (float, int, Real)  # The first two are much quicker to test for.


@register
class NavState(IntEnum):
    """What an agent is doing about its target."""

    IDLE = states.IDLE  # it has no target
    SEARCHING = states.SEARCHING  # it has no path yet
    MOVING = states.MOVING
    NO_WAY = states.NO_WAY  # it is walking to the reachable point nearest its target
    CROSSING = states.CROSSING  # it is on a link
    ARRIVED = states.ARRIVED
    UNREACHABLE = states.UNREACHABLE  # it has finished at the reachable point nearest its target
    TARGET_LOST = states.TARGET_LOST  # its target was an entity that is gone


@register
@dataclass(frozen=True, slots=True)
class Constrained:
    """An entity got a CellRef. Where it stands now is where its first move starts."""

    entity: int


@register
@dataclass(frozen=True, slots=True)
class TargetChanged:
    """An agent's target was assigned, or its NavAgent was replaced or removed."""

    entity: int


@register
class CellRef(Component, added=Constrained):
    """Keeps an entity within the zone. `cell` is the id of the cell that it is in; 0 until it is placed."""

    cell: int = 0


def _is_point(value: Any) -> bool:
    return len(value) == 2 and isinstance(value[0], _NUMBER) and isinstance(value[1], _NUMBER)


def _place(value: Any) -> Point | int:
    if isinstance(value, tuple | bool) or not isinstance(value, Integral):
        return checks.point(value)  # type: ignore
    if int(value) < 1:
        raise ValueError(f"{value} is not an entity's id")
    return checks.whole(int(value))


@register
@dataclass(frozen=True, slots=True, init=False)
class AnyOf:
    """Several points and entities, of which an agent takes the nearest by path.

    A list does as well, except that two bare ids would be read as the point (x, y).
    """

    places: tuple[Point | int, ...]

    def __init__(self, *places: PointLike | int) -> None:
        if not places:
            raise ValueError("a list of targets must not be empty; assign None to stop")
        object.__setattr__(self, "places", tuple(_place(place) for place in places))

    def __iter__(self) -> Iterator[Point | int]:
        return iter(self.places)


Target = Point | int | AnyOf | None
TargetLike = PointLike | int | AnyOf | Sequence[PointLike | int] | None


def _target(value: TargetLike) -> Target:
    if value is None or isinstance(value, AnyOf):
        return value
    if not isinstance(value, list | tuple | np.ndarray) or _is_point(value):
        return _place(value)
    return AnyOf(*value)  # type: ignore


def _start_trip(agent: "NavAgent") -> None:
    target: Any = agent.target
    agent.target_entity = target if isinstance(target, int) else 0
    agent.target_x, agent.target_y = target if isinstance(target, tuple) else (0, 0)
    agent.has_point = isinstance(target, tuple)
    agent.state = NavState.IDLE if target is None else NavState.SEARCHING
    agent.trip, agent.at_target = agent.trip + 1, False


@register
class NavAgent(Component, brings=(Velocity, CellRef), removed=TargetChanged):
    """Walks the shortest path to `target` at `speed`, and arrives within `arrive_distance` of it.

    The target is a point, an entity, or `AnyOf` those (a list becomes one).
    Each assignment starts a new trip. With no target, Velocity is left to the user.
    """

    speed: float = field(converter=checks.size)
    target: Target = field(default=None, converter=_target, after=_start_trip, changed=TargetChanged)
    arrive_distance: float = field(default=0.0, converter=checks.size)
    state: NavState = field(default=NavState.IDLE, init=False)
    target_x: float = field(default=0.0, init=False)
    target_y: float = field(default=0.0, init=False)
    target_entity: int = field(default=0, init=False)
    has_point: bool = field(default=False, init=False)
    trip: int = field(default=0, init=False)
    at_target: bool = field(default=False, init=False)  # once ARRIVED: false if it waits behind others

    @classmethod
    def report(cls, world: World) -> list[str]:
        """How many agents are in each state, and where the first few that have not arrived are."""
        agents = sorted(
            world.query(cls), key=lambda found: found[1].state in (NavState.ARRIVED, NavState.IDLE)
        )
        counts = Counter(agent.state.name for _, agent in agents)
        lines = ["agents: " + ", ".join(f"{count} {state}" for state, count in counts.items())]
        for entity, agent in agents[:_REPORTED]:
            at = world.try_get(entity, Position)
            where = f"at ({at.x:.6g}, {at.y:.6g})" if at else "with no Position"
            doing = f"{agent.state.name} {where}, target {agent.target}, speed {agent.speed:g}"
            lines.append(f"  entity {entity} ({world.path(entity)}): {doing}")
        return lines


@register
@dataclass(frozen=True, slots=True)
class CellChanged:
    """An entity was handed from one cell of the zone to another."""

    entity: int
    previous: int
    cell: int


@register
@dataclass(frozen=True, slots=True)
class PathChanged:
    """An agent has a new path."""

    entity: int


@register
@dataclass(frozen=True, slots=True)
class WaypointReached:
    """An agent passed a point of its path."""

    entity: int
    point: Point


@register
@dataclass(frozen=True, slots=True)
class TargetReached:
    """An agent arrived at its target, or behind others who leave it no room there. Sent once a trip."""

    entity: int
    at_target: bool = dataclasses.field(default=True, compare=False)


@register
@dataclass(frozen=True, slots=True)
class NavigationFinished:
    """An agent's trip ended, at its target if `reached`. Sent once a trip."""

    entity: int
    reached: bool


@register
@dataclass(frozen=True, slots=True)
class LinkReached:
    """An agent came to a link, which it crosses from `start` to `end`."""

    entity: int
    link: int
    start: Point
    end: Point
