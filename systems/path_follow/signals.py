"""Turns what has happened to agents in a tick into signals."""

from collections.abc import Iterator
from typing import Any

from ...components import (
    DoorOpened,
    DoorReached,
    Link,
    LinkReached,
    NavigationFinished,
    Obstacle,
    Openable,
    TargetReached,
    Teleported,
    WaypointReached,
)
from ...ecs import World
from ...nav.follow import Event, PathFollower
from ..shared.floors import WorldFloors
from .queues import LinkQueues


def announce(world: World, follower: PathFollower, signals: list[Any]) -> None:
    """Emit some signals and those of the follower's events, entity by entity."""
    # Events come class by class, in an order that a save does not keep, and a link admits whoever asks first.
    events = follower.take_events(world.listening(WaypointReached))
    for event in sorted(events, key=lambda event: world.ids.item(event[0])):
        signals += _signals_for(world, follower, *event)
    if signals:
        signals = _open_doors(world, sorted(signals, key=lambda signal: signal.entity))
        world.emit(*signals)


def _open_doors(world: World, signals: list[Any]) -> list[Any]:
    """Open the door of each DoorOpened, and leave out those of all but the first at a door."""
    kept = []
    for signal in signals:
        if type(signal) is DoorOpened:
            obstacle = world.alive(signal.door) and world.try_get(signal.door, Obstacle)
            if not (obstacle and obstacle.enabled):
                continue
            obstacle.enabled = False
        kept.append(signal)
    return kept


def _signals_for(
    world: World, follower: PathFollower, row: int, kind: int, first: int, count: int
) -> Iterator[object]:
    entity = int(world.ids[row])
    if kind == Event.PASSED:
        for index in range(first, first + count):
            yield WaypointReached(entity, follower.waypoint(row, index)[0])
    elif kind == Event.FINISHED:
        if reached := bool(follower.trips["reaches"][row]):
            yield TargetReached(entity, bool(follower.agents.settings["at_target"][row]))
        yield NavigationFinished(entity, reached)
    elif kind == Event.WAITED:
        door = int(follower.trips["door"][row])
        if not getattr(world.try_get(door, Openable), "scripted", True):
            yield DoorOpened(entity, door)
    else:
        (start, _, _), (end, _, link) = follower.waypoint(row, first), follower.waypoint(row, first + 1)
        ends = (*start, follower.floor_of(row, first)), (*end, follower.floor_of(row, first + 1))
        if kind == Event.AT_LINK and (shut := world.try_get(link, Openable)):
            follower.wait_at_door(row, link, shut.cost)
            yield DoorReached(entity, link)
        elif kind == Event.AT_LINK and not world.resource(LinkQueues).admit(entity, link, *ends):
            follower.leave_link(row)
        elif kind == Event.AT_LINK:
            yield LinkReached(entity, link, start, end)
        # An agent that is on a link when it goes, or stops being scripted, still gets to the other side.
        elif not getattr(world.try_get(link, Link), "scripted", False):
            yield from world.resource(WorldFloors).put(entity, follower.land(row))
            yield Teleported(entity)
