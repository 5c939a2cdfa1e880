"""Walks agents along their paths, one tick at a time."""

from typing import NamedTuple

from ..jit import Array, fixed_kernel, helper, inline, prefetch
from ..jit.lists import Lists, record
from ..motion.bodies import BodyClass, fits
from ..planar import distance
from ..space.inflate import NOTHING
from ..space.walls import TOUCH, Space
from .rejoin import rejoin
from .states import ARRIVED, CROSSING, IDLE, MOVING, NO_WAY, SEARCHING, UNREACHABLE
from .trips import (
    BROKEN,
    CONTENT,
    MAY_IMPROVE,
    ON_COURSE,
    TOUCHING,
    UNSETTLED,
    Agents,
    ask,
    link_ahead,
    passable,
    remaining,
    waypoint,
)

EVENT = record(row="i8", kind="i8", first="i8", count="i8")
PASSED, FINISHED, AT_LINK, CROSSED = range(4)

# A chaser searches again once its target has moved this share of the way that is left, and no more often than
# once in this many seconds.
_DRIFT = 0.1
_CHASE_SECONDS = 0.25


class Stride(NamedTuple):
    """What a tick of walking fills in."""

    steps: Array  # by row, a STEP
    corners: Lists  # by row, the WAYPOINTs that it passes
    events: Array  # EVENT, at most two for each agent
    turning: Array  # the rows that have progress to count
    counts: Array  # of both


@inline
def _report(stride: Stride, row: int, kind: int, first: int, count: int) -> None:
    event = stride.events[stride.counts[0]]
    event.row, event.kind, event.first, event.count = row, kind, first, count
    stride.counts[0] += 1


@inline
def _report_passed(agents: Agents, stride: Stride, row: int, stop: int) -> None:
    """Report each waypoint before `stop` once. The first is only where the path starts."""
    trip = agents.trips[row]
    first = max(trip.passed, 1)
    if stop > first:
        _report(stride, row, PASSED, first, stop - first)
        trip.passed = stop


@helper
def _track(space: Space, agents: Agents, row: int, tick: int, dt: float) -> None:
    """Keep up with a target: by moving the path's end while it is in plain sight, else by a search."""
    trip, position = agents.trips[row], agents.bodies.position
    x, y = position[trip.target_row, 0], position[trip.target_row, 1]
    drift, last = distance(trip.target_x, trip.target_y, x, y), agents.paths.heads[row].count - 1
    trip.stale = drift > TOUCH * space.eps
    if not trip.stale:
        return
    left = 0.0 if agents.settings[row].state == UNREACHABLE else remaining(agents, row)
    left -= max(agents.settings[row].arrive_distance + trip.spare, 0.0)
    last_leg = trip.homing and agents.settings[row].state == MOVING and trip.next == last
    if last_leg and passable(space, agents, row, position[row, 0], position[row, 1], x, y):
        end = waypoint(agents, row, last)
        end.x, end.y, trip.stale = x, y, False
        trip.target_x, trip.target_y, trip.hub_x, trip.hub_y = x, y, x, y
        return
    if drift > _DRIFT * left and (tick - trip.searched) * dt >= _CHASE_SECONDS:
        ask(trip, MAY_IMPROVE, tick)


@helper
def _repair(space: Space, agents: Agents, row: int, stride: float, tick: int) -> None:
    """Bring an agent that was pushed off its path back to it: by the next waypoint that it can see, or by a
    search."""
    trip, x, y = agents.trips[row], agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    if distance(x, y, trip.expected_x, trip.expected_y) > 4 * stride + agents.bodies.radius[row]:
        ask(trip, MAY_IMPROVE, tick)
    for index in range(min(trip.next + 1, agents.paths.heads[row].count - 1), max(trip.next - 2, -1), -1):
        point = waypoint(agents, row, index)
        across_link = index != trip.next and waypoint(agents, row, max(index, trip.next)).link != NOTHING
        if not across_link and passable(space, agents, row, x, y, point.x, point.y):
            trip.next = index
            return
    ask(trip, BROKEN, tick)


@helper
def _link_remains(agents: Agents, row: int) -> bool:
    for index in range(agents.trips[row].next + 1, agents.paths.heads[row].count):
        if waypoint(agents, row, index).link != NOTHING:
            return True
    return False


@inline
def _want(agents: Agents, stride: Stride, row: int, length: float, dt: float) -> None:
    """Want the step that goes a length along a path, but not onto a link."""
    trip, step, head = agents.trips[row], stride.steps[row], agents.paths.heads[row]
    x = step.from_x = agents.bodies.position[row, 0]
    y = step.from_y = agents.bodies.position[row, 1]
    index = trip.next
    while True:
        point = waypoint(agents, row, index)
        leg = distance(x, y, point.x, point.y)
        if leg > length:
            x, y = x + (point.x - x) * (length / leg), y + (point.y - y) * (length / leg)
            break
        x, y, length = point.x, point.y, length - leg
        if index == head.count - 1 or waypoint(agents, row, index + 1).link != NOTHING:
            break
        index += 1
    trip.expected_x, trip.expected_y, step.wanted_x, step.wanted_y = x, y, x - step.from_x, y - step.from_y
    agents.bodies.velocity[row, 0], agents.bodies.velocity[row, 1] = step.wanted_x / dt, step.wanted_y / dt
    stride.corners.heads[row].start, stride.corners.heads[row].count = (
        head.start + trip.next,
        index - trip.next,
    )
    if index > trip.next or index > max(trip.passed, 1):
        stride.turning[stride.counts[1]] = row
        stride.counts[1] += 1


@inline
def _advance(space: Space, agents: Agents, stride: Stride, row: int, tick: int, dt: float) -> None:
    """One tick of an agent that has a path to walk."""
    agent, trip, touch = agents.settings[row], agents.trips[row], TOUCH * space.eps
    x, y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    leeway = touch if trip.pushed == ON_COURSE else max(agents.bodies.radius[row], touch)
    if abs(x - trip.expected_x) + abs(y - trip.expected_y) > leeway:
        _repair(space, agents, row, agent.speed * dt, tick)
    elif trip.pushed != ON_COURSE:
        rejoin(space, agents, row, tick, agent.speed * dt)
    trip.expected_x, trip.expected_y = x, y
    short = max(agent.arrive_distance + trip.spare, 0.0) if trip.reaches else 0.0
    if agent.state != SEARCHING and trip.need < BROKEN:
        there = remaining(agents, row) <= max(short, touch) and not trip.stale
        if there or trip.settled != UNSETTLED:
            if _link_remains(agents, row):
                short = 0.0  # However little a link costs, the target is not near until it has been crossed.
            elif trip.reaches or trip.need == CONTENT:  # A search may yet find the way.
                agent.state = ARRIVED if trip.reaches else UNREACHABLE
                agent.at_target = trip.reaches and (there or trip.settled == TOUCHING)
                _report_passed(agents, stride, row, trip.next + (remaining(agents, row) <= touch))
                return _report(stride, row, FINISHED, 0, 0)
        point = waypoint(agents, row, trip.next)
        if link_ahead(agents, row) and distance(x, y, point.x, point.y) <= leeway:
            agent.state, trip.crossing = CROSSING, point.rest - waypoint(agents, row, trip.next + 1).rest
            trip.pushed = ON_COURSE
            return _report(stride, row, AT_LINK, trip.next, 0)
    if trip.target and agent.state != SEARCHING:
        _track(space, agents, row, tick, dt)
    _want(agents, stride, row, min(agent.speed * dt, max(remaining(agents, row) - short + touch, 0.0)), dt)
    trip.settled = UNSETTLED


@fixed_kernel
def walk(
    space: Space, agents: Agents, body_class: BodyClass, stride: Stride, rows: Array, tick: int, dt: float
) -> int:
    """Have the agents of one class want their next steps, and return how many of the rows are such."""
    fitted = 0
    for index, row in enumerate(rows):
        soon = rows[min(index + 8, len(rows) - 1)]
        prefetch(agents.paths.items, agents.paths.heads[soon].start + agents.trips[soon].next)
        if not fits(agents.bodies, row, body_class):
            continue
        fitted += 1
        agent, trip = agents.settings[row], agents.trips[row]
        state = agent.state
        if state == IDLE:
            continue
        agents.bodies.velocity[row, 0] = agents.bodies.velocity[row, 1] = 0.0
        if state in (MOVING, NO_WAY, SEARCHING) and agents.paths.heads[row].count:
            _advance(space, agents, stride, row, tick, dt)
        elif state == CROSSING:
            trip.crossing -= agent.speed * dt
            if trip.crossing <= 0:
                _report(stride, row, CROSSED, trip.next, 0)
        elif state == UNREACHABLE and trip.target:
            _track(space, agents, row, tick, dt)
    return fitted


@fixed_kernel
def count_progress(agents: Agents, stride: Stride, rows: Array) -> None:
    """Move some agents on along their paths by the corners that their moves did pass."""
    for row in rows:
        trip = agents.trips[row]
        if trip.id == agents.bodies.ids[row] and agents.paths.heads[row].count:
            trip.next += stride.corners.heads[row].count
            _report_passed(agents, stride, row, trip.next)
