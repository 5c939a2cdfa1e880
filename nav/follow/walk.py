"""Walks agents along their paths, one tick at a time."""

import math
from typing import Any

from ..jit import Array, fixed_kernel, helper, inline, prefetch
from ..jit.lists import record
from ..motion.bodies import BodyClass, fits
from ..planar import distance
from ..space.inflate import NOTHING
from ..space.walls import TOUCH, Space, prefetch_walls
from .rejoin import is_its_turn, rejoin
from .states import ARRIVED, CROSSING, IDLE, MOVING, SEARCHING, UNREACHABLE
from .stride import EVENTS, ON_LINKS, TURNING, VEHICLES, Stride, is_vehicle, want_along
from .trips import (
    BROKEN,
    CONTENT,
    MAY_IMPROVE,
    ON_COURSE,
    TOUCHING,
    UNSETTLED,
    Agents,
    ask,
    can_walk_to,
    has_given_up,
    is_walking,
    link_ahead,
    link_remains,
    reach_of,
    remaining,
    speed_of,
    waypoint,
)

EVENT = record(row="i8", kind="i8", first="i8", count="i8")
PASSED, FINISHED, AT_LINK, CROSSED, WAITED = range(5)

# A chaser searches again once its target has moved this share of the way that is left, and no more often than
# once in this many seconds; but at once if it is about to run out of path, or it would never catch up.
_DRIFT = 0.1
_CHASE_SECONDS = 0.25

_STILL = 0.01  # A target that is slower than this share of its escort's speed has stopped.


@inline
def _report(stride: Stride, row: int, kind: int, first: int, count: int) -> None:
    event = stride.events[stride.counts[EVENTS]]
    event.row, event.kind, event.first, event.count = row, kind, first, count
    stride.counts[EVENTS] += 1


@inline
def _report_passed(agents: Agents, stride: Stride, row: int, stop: int) -> None:
    """Report each waypoint before `stop` once. The first is only where the path starts."""
    trip = agents.trips[row]
    first = max(trip.passed, 1)
    if stop > first:
        _report(stride, row, PASSED, first, stop - first)
        trip.passed = stop


@inline
def _finish(agents: Agents, stride: Stride, row: int, there: bool, touch: float) -> None:
    agent, trip = agents.settings[row], agents.trips[row]
    agent.state = ARRIVED if trip.reaches else UNREACHABLE
    agent.at_target = trip.reaches and (there or trip.settled == TOUCHING)
    _report_passed(agents, stride, row, trip.next + (remaining(agents, row) <= touch))
    _report(stride, row, FINISHED, 0, 0)


@helper
def _track(space: Space, agents: Agents, row: int, moving: bool, tick: int, dt: float) -> None:
    """Keep up with a target: by moving the path's end while it is in plain sight, else by a search."""
    trip, position = agents.trips[row], agents.bodies.position
    x, y = position[trip.target_row, 0], position[trip.target_row, 1]
    drift, last = distance(trip.target_x, trip.target_y, x, y), agents.paths.heads[row].count - 1
    trip.stale = drift > TOUCH * space.eps
    if not (trip.stale or moving):
        return
    left = 0.0 if agents.settings[row].state == UNREACHABLE else remaining(agents, row)
    left -= reach_of(agents, row)
    last_leg = trip.homing and agents.settings[row].state == MOVING and trip.next == last
    last_leg &= agents.footing[row].homes
    floor = agents.bodies.levels.floor[trip.target_row]
    if last_leg and can_walk_to(space, agents, row, x, y, floor):
        end = waypoint(agents, row, last)
        end.x, end.y, end.floor, trip.stale = x, y, floor, False
        trip.target_x, trip.target_y, trip.hub_x, trip.hub_y = x, y, x, y
        return
    runs_out = trip.reaches and left <= 2 * speed_of(agents, row) * dt
    if runs_out or (drift > _DRIFT * left and (tick - trip.searched) * dt >= _CHASE_SECONDS):
        ask(trip, MAY_IMPROVE, tick)


@helper
def _repair(space: Space, agents: Agents, row: int, stride: float, tick: int) -> None:
    """Bring an agent that was pushed off its path back to it: by the next waypoint that it can see, or by a
    search."""
    trip, x, y = agents.trips[row], agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    start, far = waypoint(agents, row, 0), 4 * stride + agents.bodies.radius[row]
    # One that is freed from under a building comes out where its new path starts.
    at_start = trip.next == 0 and distance(x, y, start.x, start.y) <= far
    if distance(x, y, trip.expected_x, trip.expected_y) > far and not at_start:
        ask(trip, MAY_IMPROVE, tick)
    farthest = min(trip.next + 1, agents.paths.heads[row].count - 1, agents.footing[row].farthest)
    for index in range(farthest, max(trip.next - 2, -1), -1):
        point = waypoint(agents, row, index)
        across_link = index != trip.next and waypoint(agents, row, max(index, trip.next)).link != NOTHING
        if not across_link and can_walk_to(space, agents, row, point.x, point.y, point.floor):
            trip.next = index
            return
    ask(trip, BROKEN, tick)


@inline
def _leeway(agents: Agents, row: int, touch: float) -> float:
    """How far from a point of its path an agent may be, and count as there."""
    return touch if agents.trips[row].pushed == ON_COURSE else max(agents.bodies.radius[row], touch)


@inline
def take_up_path(space: Space, agents: Agents, row: int, tick: int, dt: float) -> None:
    """Choose the waypoint that an agent makes for in this tick, if it has been moved or steered."""
    trip, x, y = agents.trips[row], agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    if has_given_up(trip):
        return
    if abs(x - trip.expected_x) + abs(y - trip.expected_y) > _leeway(agents, row, TOUCH * space.eps):
        _repair(space, agents, row, speed_of(agents, row) * dt, tick)
    elif trip.pushed != ON_COURSE:
        rejoin(space, agents, row, tick, agents.settings[row].speed * dt)
    trip.expected_x, trip.expected_y = x, y


@inline
def _want(agents: Agents, stride: Stride, row: int, left: float, final: float, dt: float) -> None:
    """Want a step of the way that is left, and list a vehicle for `drive` to cut that down."""
    trip, velocity = agents.trips[row], agents.bodies.velocity
    length = min(speed_of(agents, row) * dt, left)
    if is_vehicle(agents, stride, row):
        vehicle = stride.vehicles[stride.counts[VEHICLES]]
        vehicle.row, vehicle.last_x, vehicle.last_y = row, velocity[row, 0], velocity[row, 1]
        vehicle.most, vehicle.left, vehicle.final = length, left, final
        stride.counts[VEHICLES] += 1
    index = want_along(agents, stride, row, length, dt)
    if index > trip.next or index > max(trip.passed, 1):
        stride.turning[stride.counts[TURNING]] = row
        stride.counts[TURNING] += 1


@inline
def _target_speed(agents: Agents, trip: Any, dt: float) -> float:
    """How fast a target has moved since the last tick."""
    x, y = agents.bodies.position[trip.target_row, 0], agents.bodies.position[trip.target_row, 1]
    moved, trip.seen_x, trip.seen_y = distance(trip.seen_x, trip.seen_y, x, y), x, y
    return moved / dt if moved < math.inf else 0.0


@helper
def _waits(space: Space, agents: Agents, stride: Stride, row: int, dt: float) -> bool:
    """One tick of standing at a door, or until a way opens again; false if it has been moved off the door."""
    trip, position = agents.trips[row], agents.bodies.position
    if trip.door:
        point, reach = waypoint(agents, row, trip.next), 4 * agents.bodies.radius[row] + TOUCH * space.eps
        if distance(position[row, 0], position[row, 1], point.x, point.y) > reach:
            trip.door = 0
            return False
        trip.crossing -= agents.settings[row].speed * dt
        if trip.crossing <= 0 and trip.need < BROKEN:
            _report(stride, row, WAITED, trip.next, 0)
    return True


@inline
def _advance(space: Space, agents: Agents, stride: Stride, row: int, tick: int, dt: float) -> bool:
    """One tick of an agent that has a path to walk. Returns whether it wants a step."""
    agent, trip, touch = agents.settings[row], agents.trips[row], TOUCH * space.eps
    if (trip.door or trip.held) and _waits(space, agents, stride, row, dt):
        return False
    x, y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    leeway = _leeway(agents, row, touch)
    if not agents.footing[row].taken_up:
        take_up_path(space, agents, row, tick, dt)
    short = reach_of(agents, row) if trip.reaches else 0.0
    target_speed = _target_speed(agents, trip, dt) if trip.target else 0.0
    if agent.state != SEARCHING and trip.need < BROKEN:
        there = remaining(agents, row) <= max(short, touch) and not trip.stale
        if there or trip.settled != UNSETTLED:
            keeps_pace = agent.escorts and trip.reaches and target_speed > _STILL * speed_of(agents, row)
            if link_remains(agents, row) and (trip.reaches or trip.settled == UNSETTLED):
                short = 0.0  # However little a link costs, the target is not near until it has been crossed.
            elif (trip.reaches or trip.need == CONTENT) and not keeps_pace:  # A search may yet find the way.
                _finish(agents, stride, row, there, touch)
                if target_speed > 0:  # If the order is given again, there is a way to go.
                    trip.stale, trip.settled = True, UNSETTLED
                return False
        point = waypoint(agents, row, trip.next)
        if distance(x, y, point.x, point.y) <= leeway and link_ahead(agents, row):
            agent.state, trip.crossing = CROSSING, point.rest - waypoint(agents, row, trip.next + 1).rest
            trip.pushed, trip.on_link = ON_COURSE, True
            stride.counts[ON_LINKS] += 1
            _report(stride, row, AT_LINK, trip.next, 0)
            return False
    if trip.target and agent.state != SEARCHING:
        _track(space, agents, row, target_speed > 0, tick, dt)
    _want(agents, stride, row, max(remaining(agents, row) - short + touch, 0.0), target_speed, dt)
    trip.settled = UNSETTLED
    return True


@inline
def _prepare(space: Space, agents: Agents, rows: Array, index: int, tick: int) -> None:
    """Load what later rows will need while this one is worked on: each load waits for the one before."""
    position, last = agents.bodies.position, len(rows) - 1
    prefetch(agents.trips, rows[min(index + 24, last)])
    later, soon = rows[min(index + 12, last)], rows[min(index + 5, last)]
    point = agents.paths.heads[later].start + agents.trips[later].next
    prefetch(agents.paths.items, point - 1)
    prefetch(agents.paths.items, point + 1)
    if is_its_turn(agents, later, tick, 0.0):
        prefetch_walls(space, position[later, 0], position[later, 1], space.grid.size / 4, True)
    if is_its_turn(agents, soon, tick, 0.0):
        prefetch_walls(space, position[soon, 0], position[soon, 1], space.grid.size / 4, False)


@fixed_kernel
def walk(
    space: Space, agents: Agents, body_class: BodyClass, stride: Stride, rows: Array, tick: int, dt: float
) -> int:
    """Have the agents of one class want their next steps, and return how many of the rows are such."""
    fitted = 0
    for index, row in enumerate(rows):
        _prepare(space, agents, rows, index, tick)
        if not fits(agents.bodies, row, body_class):
            continue
        fitted += 1
        agent, trip = agents.settings[row], agents.trips[row]
        state = agent.state
        if state == CROSSING:  # Its velocity is a script's, if it has any.
            stride.counts[ON_LINKS] += 1
            trip.crossing -= agent.speed * dt
            if trip.crossing <= 0:
                _report(stride, row, CROSSED, trip.next, 0)
        elif state != IDLE:
            if not (is_walking(agents, row) and _advance(space, agents, stride, row, tick, dt)):
                agents.bodies.velocity[row, 0] = agents.bodies.velocity[row, 1] = 0.0
            if state == UNREACHABLE and trip.target:
                _track(space, agents, row, False, tick, dt)
    return fitted


@fixed_kernel
def count_progress(agents: Agents, stride: Stride, rows: Array) -> None:
    """Move some agents on along their paths by the corners that their moves did pass."""
    for row in rows:
        trip = agents.trips[row]
        if trip.id == agents.bodies.ids[row] and agents.paths.heads[row].count:
            trip.next += stride.corners.heads[row].count
            _report_passed(agents, stride, row, trip.next)
