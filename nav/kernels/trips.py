"""What is kept of each agent's trip, and when it needs a search."""

import math
from typing import Any, NamedTuple

from .bodies import Bodies, Profile, fits, layers_of
from .inflate import NOTHING
from .jit import Array, fixed_kernel, helper, inline
from .lists import Lists, record, reserve
from .space import TOUCH, Space, distance, first_hit, is_free

IDLE, SEARCHING, MOVING, NO_WAY, CROSSING, ARRIVED, UNREACHABLE, TARGET_LOST = range(8)

# Why an agent wants a search. The urgent reasons come last.
CONTENT, MAY_IMPROVE, BROKEN, NEW_TARGET = range(4)

# What avoidance has done to an agent: nothing; moved it off its path, so that it has yet to make sure of its
# next waypoint; moved it just now; moved it just now, and along a wall.
ON_COURSE, ASTRAY, JOSTLED, SCRAPED = range(4)

TRIP = record(
    entity="i8",  # whose trip this is: rows are reused
    need="i8",
    since="i8",  # the tick from which it has waited for a search
    searched="i8",  # the tick of its last search
    next="i8",  # the waypoint that it is walking to
    reaches="?",  # whether its path ends at its target
    stale="?",  # whether its target entity has moved on from the path's end
    homing="?",  # whether its target entity is a point, to which the path's end can be moved without a search
    settled="?",  # whether it has come as near to its path's end as a crowd lets it
    pushed="i1",
    passed="i8",  # the waypoints before this one have been announced
    radius="f8",  # the body that the path was found for
    layers="i8",
    spare="f8",  # how far before the path's end it has arrived, on top of its arrive distance
    crossing="f8",  # the cost left on the link that it is crossing
    expected_x="f8",  # where this tick's step should end
    expected_y="f8",
    hub_x="f8",  # a circle round every place where a better path could end
    hub_y="f8",
    hub_radius="f8",
    quarry="i8",  # the entity that the path leads to, or 0
    quarry_row="i8",
    quarry_x="f8",  # and where it stood then
    quarry_y="f8",
)

# What an agent asks of a search, and the answer; `first` and `count` are rows of waypoints.
ANSWER = record(row="i8", first="i8", count="i8", reaches="?", spare="f8", changed="?")


class Fleet(NamedTuple):
    """The agents, by row."""

    bodies: Bodies
    agents: Array  # records with `speed`, `arrive_distance` and `state`
    trips: Array  # TRIP
    paths: Lists  # WAYPOINT
    placed: Array  # whether a row has a position


@inline
def ask(trip: Any, need: int, tick: int) -> None:
    """Put an agent in the queue for a search, or give it a better reason to be there."""
    if trip.need == CONTENT:
        trip.since = tick
    trip.need = max(trip.need, need)


@inline
def waypoint(fleet: Fleet, row: int, index: int) -> Any:
    return fleet.paths.items[fleet.paths.heads[row].start + index]


@inline
def link_ahead(fleet: Fleet, row: int) -> bool:
    """Whether a link starts at a row's next waypoint."""
    following = fleet.trips[row].next + 1
    return following < fleet.paths.heads[row].count and waypoint(fleet, row, following).link != NOTHING


@inline
def remaining(fleet: Fleet, row: int) -> float:
    """The cost of the rest of a row's path, from where it stands."""
    point = waypoint(fleet, row, fleet.trips[row].next)
    return (
        distance(fleet.bodies.position[row, 0], fleet.bodies.position[row, 1], point.x, point.y) + point.rest
    )


@inline
def passable(space: Space, fleet: Fleet, row: int, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether an agent can walk between two points. Its own obstacle is not in its way."""
    return first_hit(space, ax, ay, bx - ax, by - ay, fleet.bodies.ids[row])[1] < 0


@inline
def _drop_path(fleet: Fleet, row: int) -> None:
    trip = fleet.trips[row]
    fleet.paths.heads[row].count = trip.next = trip.quarry = 0
    trip.need, trip.stale, trip.settled = CONTENT, False, False


@inline
def _has_path_for_state(fleet: Fleet, row: int) -> bool:
    """Anyone can write an agent's state, so it counts only if the waypoints that it implies are there."""
    return fleet.trips[row].next + (fleet.agents[row].state == CROSSING) < fleet.paths.heads[row].count


@inline
def _is_quarry_gone(fleet: Fleet, trip: Any) -> bool:
    row = trip.quarry_row
    return fleet.bodies.ids[row] != trip.quarry or (trip.homing and not fleet.placed[row])


@fixed_kernel
def triage(fleet: Fleet, rows: Array, tick: int, waiting: Array) -> int:
    """Notice new targets, lost ones and changed bodies. Fills `waiting` with the rows that want a search,
    and returns how many there are."""
    count, bodies = 0, fleet.bodies
    for row in rows:
        agent, trip = fleet.agents[row], fleet.trips[row]
        if trip.entity != bodies.ids[row]:
            fleet.trips[row] = fleet.trips[len(fleet.trips) - 1]  # the last is kept blank
            trip.entity = bodies.ids[row]
            _drop_path(fleet, row)
            agent.state = IDLE if agent.state == IDLE else SEARCHING
        if agent.state == IDLE or agent.state == ARRIVED or agent.state == TARGET_LOST:
            _drop_path(fleet, row)
            continue
        if trip.quarry and _is_quarry_gone(fleet, trip):
            trip.quarry = 0  # Its row may be another's by now.
            ask(trip, BROKEN, tick)
        if agent.state == SEARCHING or not _has_path_for_state(fleet, row):
            agent.state = SEARCHING
            ask(trip, NEW_TARGET, tick)
        elif trip.radius != bodies.radius[row] or trip.layers != layers_of(bodies, row):
            ask(trip, BROKEN, tick)
        if trip.need != CONTENT and agent.state != CROSSING:
            waiting[count], count = row, count + 1
    return count


@helper
def _is_no_better(fleet: Fleet, answer: Any, points: Array, cost: float, eps: float) -> bool:
    """Whether an answer ends where the agent's path does, and is no shorter."""
    row, last = answer.row, answer.first + answer.count - 1
    if fleet.trips[row].reaches != answer.reaches or fleet.paths.heads[row].count == 0:
        return False
    end = waypoint(fleet, row, fleet.paths.heads[row].count - 1)
    same_end = distance(end.x, end.y, points[last, 0], points[last, 1]) <= TOUCH * eps
    return same_end and cost >= remaining(fleet, row) - TOUCH * eps


@helper
def _write_path(fleet: Fleet, answer: Any, points: Array, links: Array, tolls: Array, eps: float) -> None:
    row, rest = answer.row, 0.0
    fleet.paths.heads[row].count = answer.count
    for index in range(answer.count - 1, -1, -1):
        point, at = waypoint(fleet, row, index), answer.first + index
        point.x, point.y, point.rest, point.link = points[at, 0], points[at, 1], rest, links[at]
        if index > 0:
            rest += (
                distance(points[at - 1, 0], points[at - 1, 1], point.x, point.y)
                if links[at] == NOTHING
                else tolls[at]
            )
    trip, start = fleet.trips[row], waypoint(fleet, row, 0)
    trip.expected_x, trip.expected_y = fleet.bodies.position[row, 0], fleet.bodies.position[row, 1]
    on_path = distance(trip.expected_x, trip.expected_y, start.x, start.y) <= TOUCH * eps
    trip.passed, trip.pushed, trip.settled = 0, ON_COURSE, False
    trip.next = on_path and answer.count > 1 and links[answer.first + 1] == NOTHING


@fixed_kernel
def adopt(
    fleet: Fleet,
    answers: Array,
    points: Array,
    links: Array,
    tolls: Array,
    costs: Array,
    eps: float,
    tick: int,
) -> None:
    """Give agents the paths that were found for them, and mark the ANSWERs that change anything."""
    for answer in answers:
        reserve(fleet.paths, answer.row, answer.count)
    for index in range(len(answers)):
        answer = answers[index]
        agent, trip = fleet.agents[answer.row], fleet.trips[answer.row]
        if agent.state == UNREACHABLE:
            answer.changed = answer.reaches
        else:
            answer.changed = trip.need != MAY_IMPROVE or not _is_no_better(
                fleet, answer, points, costs[index], eps
            )
        if answer.changed:
            _write_path(fleet, answer, points, links, tolls, eps)
            trip.reaches, agent.state = answer.reaches, MOVING if answer.reaches else NO_WAY
        trip.radius, trip.layers = fleet.bodies.radius[answer.row], layers_of(fleet.bodies, answer.row)
        trip.need, trip.searched, trip.stale, trip.spare = CONTENT, tick, False, answer.spare


@helper
def _is_cut(space: Space, fleet: Fleet, row: int, boxes: Array) -> bool:
    """Whether something in one of the (n, 4) boxes now stands on the rest of a row's path."""
    x, y = fleet.bodies.position[row, 0], fleet.bodies.position[row, 1]
    for index in range(fleet.trips[row].next, fleet.paths.heads[row].count):
        point, near = waypoint(fleet, row, index), False
        for box in range(len(boxes)):
            across = (max(x, point.x) >= boxes[box, 0]) & (min(x, point.x) <= boxes[box, 2])
            near |= across & (max(y, point.y) >= boxes[box, 1]) & (min(y, point.y) <= boxes[box, 3])
        if near:
            if point.link == NOTHING and not passable(space, fleet, row, x, y, point.x, point.y):
                return True
            if not (fleet.bodies.solid[row] or (is_free(space, x, y) and is_free(space, point.x, point.y))):
                return True
        x, y = point.x, point.y
    return False


@inline
def _by_way_of(wall: Any, ax: float, ay: float, bx: float, by: float) -> float:
    """The shortest way between two points that touches a wall: as light reflects, or round an end."""
    dx, dy = wall.bx - wall.ax, wall.by - wall.ay
    off_a, off_b = (
        abs(dx * (ay - wall.ay) - dy * (ax - wall.ax)),
        abs(dx * (by - wall.ay) - dy * (bx - wall.ax)),
    )
    at_a, at_b = dx * (ax - wall.ax) + dy * (ay - wall.ay), dx * (bx - wall.ax) + dy * (by - wall.ay)
    at = at_a + (at_b - at_a) * off_a / (off_a + off_b) if off_a + off_b > 0 else at_a
    share = min(max(at / max(dx * dx + dy * dy, 1e-300), 0.0), 1.0)
    x, y = wall.ax + share * dx, wall.ay + share * dy
    return distance(ax, ay, x, y) + distance(x, y, bx, by)


@helper
def _may_gain(fleet: Fleet, row: int, opening: Any, walls: Array, budget: float) -> bool:
    """Whether a way through ground that has opened could cost less than a budget."""
    trip, x, y = fleet.trips[row], fleet.bodies.position[row, 0], fleet.bodies.position[row, 1]
    to_hub = distance(opening.x, opening.y, trip.hub_x, trip.hub_y) - opening.radius
    if not trip.reaches and (opening.joins or to_hub <= trip.hub_radius):
        return True
    if distance(x, y, opening.x, opening.y) - opening.radius + max(to_hub - trip.hub_radius, 0.0) >= budget:
        return False
    for wall in walls[opening.first : opening.first + opening.count]:
        if _by_way_of(wall, x, y, trip.hub_x, trip.hub_y) - trip.hub_radius < budget:
            return True
    return False


# Ground that an obstacle has left: a circle round it, its walls, and whether it may have sealed anything off.
OPENING = record(x="f8", y="f8", radius="f8", first="i8", count="i8", owner="i8", joins="?")


@fixed_kernel
def review(
    space: Space,
    fleet: Fleet,
    profile: Profile,
    rows: Array,
    boxes: Array,
    openings: Array,
    walls: Array,
    entries: Array,
    tick: int,
) -> int:
    """Queue the agents whose paths are cut within (n, 4) `boxes`, or could be bettered through OPENINGs.
    `entries` (n, 3) has the start and cost of each link. Returns how many rows fit the profile."""
    fitted = 0
    for row in rows:
        if not fits(fleet.bodies, row, profile):
            continue
        fitted += 1
        trip, state = fleet.trips[row], fleet.agents[row].state
        walking = (state == MOVING) | (state == NO_WAY) | (state == CROSSING)
        if walking and trip.need < BROKEN and len(boxes) and _is_cut(space, fleet, row, boxes):
            ask(trip, BROKEN, tick)
        if (walking or state == UNREACHABLE) and trip.need == CONTENT and len(openings):
            budget = remaining(fleet, row) - TOUCH * space.eps if walking else 0.0
            for link in range(len(entries)):  # A way that takes a link can be shorter than any straight line.
                x, y = fleet.bodies.position[row, 0], fleet.bodies.position[row, 1]
                if distance(x, y, entries[link, 0], entries[link, 1]) + entries[link, 2] < budget:
                    budget = math.inf
            for opening in openings:
                if opening.owner != trip.entity and _may_gain(fleet, row, opening, walls, budget):
                    ask(trip, MAY_IMPROVE, tick)
    return fitted
