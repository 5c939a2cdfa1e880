"""What is kept of each agent's trip, and what kernels ask of it."""

from typing import Any, NamedTuple

from ..jit import Array, helper, inline
from ..jit.lists import Lists, record
from ..motion.bodies import Bodies
from ..planar import distance
from ..space.across import hit_across
from ..space.inflate import NOTHING
from ..space.walls import Space
from ..zone.gates import floor_toward, leads_to, sheet_x
from .states import MOVING, NO_WAY, SEARCHING

# Why an agent wants a search. The urgent reasons come last.
CONTENT, MAY_IMPROVE, BROKEN, NEW_TARGET = range(4)

# What avoidance has done to an agent: nothing; moved it off its path, so that it has yet to make sure of its
# next waypoint; moved it just now; moved it just now, and along a wall.
ON_COURSE, ASTRAY, JOSTLED, SCRAPED = range(4)

# Whether a crowd has ended a trip early: no; as near its target as moving bodies come; behind others.
UNSETTLED, TOUCHING, BEHIND = range(3)

TO_POINT = 1  # on the first floor; for a point of another, minus the number of that

TRIP = record(
    id="i8",  # whose trip this is: rows are reused
    need="i8",
    since="i8",  # the tick from which it has waited for a search
    searched="i8",  # the tick of its last search
    next="i8",  # the waypoint that it is walking to
    reaches="?",  # whether its path ends at its target
    stale="?",  # whether its moving target has moved on from the path's end
    homing="?",  # whether its moving target is a point, to which the path's end can be moved without a search
    settled="i1",
    blockers="i8",  # 0, or a digest of the standing bodies that its path is planned round
    pushed="i1",
    on_link="?",  # whether it is CROSSING, which outlasts a new order
    held="?",  # whether it waits for its cut path to open again
    retry="i8",  # 0, or the tick at which it stops waiting or doubting, and searches
    door="i8",  # 0, or the link at whose start it waits for the way to be opened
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
    target="i8",  # the id of what the path leads to, or 0
    target_row="i8",
    target_x="f8",  # and where it stood then
    target_y="f8",
    seen_x="f8",  # where it stood a tick ago
    seen_y="f8",
    order="i8",  # what the path was found for: TO_POINT, which is the hub, or a digest of another order
    pace="f8",  # the speed that it last wanted, if it is a vehicle
    # See `setbacks`.
    snag_x="f8",  # where its path was last cut
    snag_y="f8",
    beyond="f8",  # the cost from there on
    cut="i8",  # and the tick
    least="f8",  # 0, or the least cost that it had left at any cut
    lured="i8",  # 0, or the tick at which an opening changed its path since
    lure_x="f8",  # a circle round that opening; its radius is 0 if it could be anywhere
    lure_y="f8",
    lure_radius="f8",
    patience="i8",  # for how many ticks the way at the snag must stay open to be trusted
    setbacks="i8",  # how often it was let down without having gained
)

# What terrain means to an agent in this tick. See `footing`.
FOOTING = record(
    factor="f8",  # on its speed
    farthest="i8",  # the last waypoint that it may make straight for, were no wall in the way
    homes="?",  # whether it may make straight for its moving target
    taken_up="?",  # whether it has chosen this tick's waypoint already
    surcharge="f8",  # how much more than its length the rest of its path costs; kept only where it is read
)
BARE_GROUND = (1.0, 2**62, True, False, 0.0)


class Agents(NamedTuple):
    """The agents, by row."""

    bodies: Bodies
    settings: Array  # records with `speed`, `arrive_distance`, `acceleration`, `state` and so on
    trips: Array  # TRIP
    paths: Lists  # WAYPOINT
    placed: Array  # whether a row has a position
    footing: Array  # FOOTING


@inline
def ask(trip: Any, need: int, tick: int) -> None:
    """Put an agent in the queue for a search, or give it a better reason to be there."""
    if trip.need == CONTENT:
        trip.since = tick
    trip.need = max(trip.need, need)


@inline
def has_given_up(trip: Any) -> bool:
    """Whether a crowd has ended a trip short of its target, which is yet to be told."""
    return trip.settled == BEHIND and not trip.reaches


@inline
def is_walking(agents: Agents, row: int) -> bool:
    """Whether an agent has a path to walk, if only until it gets a new one."""
    return agents.settings[row].state in (MOVING, NO_WAY, SEARCHING) and agents.paths.heads[row].count > 0


@inline
def speed_of(agents: Agents, row: int) -> float:
    """How fast an agent can go in this tick, on the ground that it crosses."""
    return agents.settings[row].speed * agents.footing[row].factor


@inline
def reach_of(agents: Agents, row: int) -> float:
    """How far before the end of its path an agent has arrived."""
    return max(agents.settings[row].arrive_distance + agents.trips[row].spare, 0.0)


@inline
def waypoint(agents: Agents, row: int, index: int) -> Any:
    return agents.paths.items[agents.paths.heads[row].start + index]


@inline
def link_ahead(agents: Agents, row: int) -> bool:
    """Whether a link starts at a row's next waypoint."""
    following = agents.trips[row].next + 1
    return following < agents.paths.heads[row].count and waypoint(agents, row, following).link != NOTHING


@helper
def link_remains(agents: Agents, row: int) -> bool:
    for index in range(agents.trips[row].next + 1, agents.paths.heads[row].count):
        if waypoint(agents, row, index).link != NOTHING:
            return True
    return False


@inline
def remaining(agents: Agents, row: int) -> float:
    """The length of the rest of a row's path, from where it stands. A link counts as its cost."""
    point = waypoint(agents, row, agents.trips[row].next)
    return (
        distance(agents.bodies.position[row, 0], agents.bodies.position[row, 1], point.x, point.y)
        + point.rest
    )


@inline
def sheet_x_near(agents: Agents, row: int, x: float, y: float) -> float:
    """Where a point near an agent lies on the sheet."""
    levels, position = agents.bodies.levels, agents.bodies.position
    return sheet_x(
        levels, floor_toward(levels, levels.floor[row], position[row, 0], position[row, 1], x, y), x
    )


@inline
def hit_ahead(space: Space, agents: Agents, row: int, dx: float, dy: float) -> tuple[float, int]:
    """`first_hit` for a step from where an agent stands. Its own obstacle is not in its way."""
    bodies = agents.bodies
    x, y, floor = bodies.position[row, 0], bodies.position[row, 1], bodies.levels.floor[row]
    return hit_across(space, bodies.levels, floor, x, y, dx, dy, bodies.ids[row])


@inline
def is_level_with(agents: Agents, row: int, x: float, y: float, floor: int) -> bool:
    """Whether an agent that walked straight to a point would come to it on a floor."""
    levels, position = agents.bodies.levels, agents.bodies.position
    return leads_to(levels, levels.floor[row], position[row, 0], position[row, 1], x, y, floor)


@inline
def can_walk_to(space: Space, agents: Agents, row: int, x: float, y: float, floor: int) -> bool:
    """Whether an agent can walk straight to a point of a floor."""
    dx, dy = x - agents.bodies.position[row, 0], y - agents.bodies.position[row, 1]
    return hit_ahead(space, agents, row, dx, dy)[1] < 0 and is_level_with(agents, row, x, y, floor)


@inline
def passable(space: Space, agents: Agents, row: int, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether an agent can walk between two points near it. Its own obstacle is not in its way."""
    levels, position = agents.bodies.levels, agents.bodies.position
    floor = floor_toward(levels, levels.floor[row], position[row, 0], position[row, 1], ax, ay)
    return hit_across(space, levels, floor, ax, ay, bx - ax, by - ay, agents.bodies.ids[row])[1] < 0
