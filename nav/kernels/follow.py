"""Walks agents along their paths, one tick at a time."""

from .bodies import Profile, fits
from .inflate import NOTHING
from .jit import Array, fixed_kernel, helper, inline, prefetch
from .lists import Lists, record
from .rejoin import rejoin
from .space import TOUCH, Space, distance
from .trips import (
    ARRIVED,
    BROKEN,
    CONTENT,
    CROSSING,
    IDLE,
    MAY_IMPROVE,
    MOVING,
    NO_WAY,
    ON_COURSE,
    SEARCHING,
    UNREACHABLE,
    Fleet,
    ask,
    link_ahead,
    passable,
    remaining,
    waypoint,
)

EVENT = record(row="i8", kind="i8", first="i8", count="i8")
PASSED, FINISHED, AT_LINK, CROSSED = range(4)

# A chaser searches again once its quarry has moved this share of the way that is left, and no more often than
# once in this many seconds.
_DRIFT = 0.1
_CHASE_SECONDS = 0.25


@inline
def _report(events: Array, count: int, row: int, kind: int, first: int, passed: int) -> int:
    event = events[count]
    event.row, event.kind, event.first, event.count = row, kind, first, passed
    return count + 1


@helper
def _track(space: Space, fleet: Fleet, row: int, tick: int, dt: float) -> None:
    """Keep up with a target entity: by moving the path's end while it is in plain sight, else by a search."""
    trip, position = fleet.trips[row], fleet.bodies.position
    x, y = position[trip.quarry_row, 0], position[trip.quarry_row, 1]
    drift, last = distance(trip.quarry_x, trip.quarry_y, x, y), fleet.paths.heads[row].count - 1
    trip.stale = drift > TOUCH * space.eps
    if not trip.stale:
        return
    left = 0.0 if fleet.agents[row].state == UNREACHABLE else remaining(fleet, row)
    left -= max(fleet.agents[row].arrive_distance + trip.spare, 0.0)
    last_leg = trip.homing and fleet.agents[row].state == MOVING and trip.next == last
    if last_leg and passable(space, fleet, row, position[row, 0], position[row, 1], x, y):
        end = waypoint(fleet, row, last)
        end.x, end.y, trip.stale = x, y, False
        trip.quarry_x, trip.quarry_y, trip.hub_x, trip.hub_y = x, y, x, y
        return
    if drift > _DRIFT * left and (tick - trip.searched) * dt >= _CHASE_SECONDS:
        ask(trip, MAY_IMPROVE, tick)


@helper
def _repair(space: Space, fleet: Fleet, row: int, stride: float, tick: int) -> None:
    """Bring an agent that was pushed off its path back to it: by the next waypoint that it can see, or by a
    search."""
    trip, x, y = fleet.trips[row], fleet.bodies.position[row, 0], fleet.bodies.position[row, 1]
    if distance(x, y, trip.expected_x, trip.expected_y) > 4 * stride + fleet.bodies.radius[row]:
        ask(trip, MAY_IMPROVE, tick)
    for index in range(min(trip.next + 1, fleet.paths.heads[row].count - 1), max(trip.next - 2, -1), -1):
        point = waypoint(fleet, row, index)
        across_link = index != trip.next and waypoint(fleet, row, max(index, trip.next)).link != NOTHING
        if not across_link and passable(space, fleet, row, x, y, point.x, point.y):
            trip.next = index
            return
    ask(trip, BROKEN, tick)


@helper
def _link_remains(fleet: Fleet, row: int) -> bool:
    for index in range(fleet.trips[row].next + 1, fleet.paths.heads[row].count):
        if waypoint(fleet, row, index).link != NOTHING:
            return True
    return False


@inline
def _walk(fleet: Fleet, planned: Lists, row: int, stride: float) -> None:
    """Go a distance along a path, but not onto a link, and note where that ends and the corners passed."""
    trip, x, y = fleet.trips[row], fleet.bodies.position[row, 0], fleet.bodies.position[row, 1]
    head, first = fleet.paths.heads[row], trip.next
    while True:
        point = waypoint(fleet, row, trip.next)
        leg = distance(x, y, point.x, point.y)
        if leg > stride:
            x, y = x + (point.x - x) * (stride / leg), y + (point.y - y) * (stride / leg)
            break
        x, y, stride = point.x, point.y, stride - leg
        if trip.next == head.count - 1 or link_ahead(fleet, row):
            break
        trip.next += 1
    trip.expected_x, trip.expected_y = x, y
    planned.heads[row].start, planned.heads[row].count = head.start + first, trip.next - first


@inline
def _advance(
    space: Space, fleet: Fleet, planned: Lists, row: int, tick: int, dt: float, events: Array, count: int
) -> int:
    """One tick of an agent that has a path to walk."""
    agent, trip, touch = fleet.agents[row], fleet.trips[row], TOUCH * space.eps
    x, y, first = fleet.bodies.position[row, 0], fleet.bodies.position[row, 1], trip.next
    leeway = touch if trip.pushed == ON_COURSE else max(fleet.bodies.radius[row], touch)
    if trip.pushed != ON_COURSE:
        first = trip.passed
    if abs(x - trip.expected_x) + abs(y - trip.expected_y) > leeway:
        _repair(space, fleet, row, agent.speed * dt, tick)
    elif trip.pushed != ON_COURSE:
        rejoin(space, fleet, row, tick, agent.speed * dt)
    trip.expected_x, trip.expected_y = x, y
    short = max(agent.arrive_distance + trip.spare, 0.0) if trip.reaches else 0.0
    if agent.state != SEARCHING and trip.need < BROKEN:
        if (remaining(fleet, row) <= max(short, touch) or trip.settled) and not trip.stale:
            if _link_remains(fleet, row):
                short = 0.0  # However little a link costs, the target is not near until it has been crossed.
            elif trip.reaches or trip.need == CONTENT:  # A search may yet find the way.
                agent.state = ARRIVED if trip.reaches else UNREACHABLE
                if remaining(fleet, row) <= touch and trip.next > 0:
                    count = _report(events, count, row, PASSED, first, trip.next + 1 - first)
                return _report(events, count, row, FINISHED, 0, 0)
        point = waypoint(fleet, row, trip.next)
        if link_ahead(fleet, row) and distance(x, y, point.x, point.y) <= leeway:
            agent.state, trip.crossing = CROSSING, point.rest - waypoint(fleet, row, trip.next + 1).rest
            trip.pushed = ON_COURSE
            return _report(events, count, row, AT_LINK, trip.next, 0)
    if trip.quarry and agent.state != SEARCHING:
        _track(space, fleet, row, tick, dt)
    _walk(fleet, planned, row, min(agent.speed * dt, max(remaining(fleet, row) - short + touch, 0.0)))
    fleet.bodies.velocity[row, 0] = (trip.expected_x - x) / dt
    fleet.bodies.velocity[row, 1] = (trip.expected_y - y) / dt
    first, trip.passed, trip.settled = max(first, 1), max(first, trip.next), False
    return _report(events, count, row, PASSED, first, trip.next - first) if trip.next > first else count


@fixed_kernel
def follow(
    space: Space,
    fleet: Fleet,
    profile: Profile,
    planned: Lists,
    rows: Array,
    tick: int,
    dt: float,
    events: Array,
) -> tuple[int, int]:
    """Set the velocity of the agents that fit a profile, and point `planned` at the corners that each passes.
    Returns how many fit, and the number of EVENTs, which is at most two for each."""
    fitted = count = 0
    for index, row in enumerate(rows):
        soon = rows[min(index + 8, len(rows) - 1)]
        prefetch(fleet.paths.items, fleet.paths.heads[soon].start + fleet.trips[soon].next)
        if not fits(fleet.bodies, row, profile):
            continue
        fitted += 1
        agent, trip = fleet.agents[row], fleet.trips[row]
        state = agent.state
        if state == IDLE:
            continue
        fleet.bodies.velocity[row, 0] = fleet.bodies.velocity[row, 1] = 0.0
        if state in (MOVING, NO_WAY, SEARCHING) and fleet.paths.heads[row].count:
            count = _advance(space, fleet, planned, row, tick, dt, events, count)
        elif state == CROSSING:
            trip.crossing -= agent.speed * dt
            if trip.crossing <= 0:
                count = _report(events, count, row, CROSSED, trip.next, 0)
        elif state == UNREACHABLE and trip.quarry:
            _track(space, fleet, row, tick, dt)
    return fitted, count
