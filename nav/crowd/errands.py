"""What a mover in a conflict is doing, for whom, and the way that it means to take."""

from typing import Any, NamedTuple

from ..follow.trips import Agents, waypoint
from ..jit import Array, helper, inline
from ..jit.lists import record
from ..planar import distance, nearest_on
from ..space import NOTHING
from .movers import FAR, FREE, LEADING, STANDING, WALKING, Movers, Roll
from .muster import HELD_UP
from .right_of_way import want_one_place

# What a detour is for.
REFUGE = 0  # getting out of another's way
REJOIN = 1  # getting back to its path beyond those who will not move
ROOM = 2  # finding room at its target or its home
ELSEWHERE = 3  # leaving the queue for a place at its target that is taken
MOVING_UP = 4  # having arrived behind others, taking a place that has come free
LOOKING = 5  # the same, with no sign that one has

# Ranks below any priority.
_IN_VAIN, GOING_HOME = -1.0, -2.0

DETOUR_POINTS = 12
WAY_POINTS = 48
UNPLANNED = -1

ERRAND = record(
    # The precedence that it acts with: that of the trip which all this is for.
    rank="f8",
    since="i8",
    origin="i8",
    level="i8",  # how many times the order has been reversed to let somebody out of a dead end
    depth="i8",  # how many others the request has passed through
    pusher="i8",  # who asked it to make way
    leader="i8",  # whose passing it waits for: until that has less than `until` left, or its epoch is another
    epoch="i8",
    until="f8",
    purpose="i8",
    aim_x="f8",
    aim_y="f8",
    spacing="f8",  # of the points that its detour is chosen from
    rival="?",  # whether one who came for its place is in its way
    reaches="?",  # whether its detour ends where it was meant to
    count="i8",  # of the detour's points, or UNPLANNED
    next="i8",
    x=("f8", DETOUR_POINTS),
    y=("f8", DETOUR_POINTS),
    calm_until="i8",  # the tick before which it starts nothing
    queues_until="i8",  # and that before which it does not look for room elsewhere
    marked_x="f8",  # where paths go round it, if it is marked
    marked_y="f8",
    marked_trip="i8",  # and what it was doing
    marked_until="i8",  # the tick at which a wedged body is given another chance
    wedgings="i8",  # how often it has been marked as wedged on that trip
    census="i8",  # a digest of the crowd when that count began
)


class Conflicts(NamedTuple):
    errands: Array  # ERRAND, by row
    roll: Roll
    way: Array  # (WAY_POINTS, 2): working memory, as are the rest
    found: Array
    tick: int
    dt: float


@inline
def own_precedence(crowd: Movers, mover: Any) -> tuple[float, int, int]:
    """A higher priority goes first, and then the older trip. After those come the trips that have tried in
    vain, and last those who are only going home, the farthest out first."""
    memory, settings = crowd.memory[mover.row], crowd.settings[mover.row]
    if not mover.on_trip:
        return (
            GOING_HOME,
            -int(4 * memory.farthest / max(mover.radius, 1e-6 * memory.farthest, 1e-300)),
            mover.id,
        )
    return (
        _IN_VAIN if memory.strikes else mover.priority if settings.yields else FAR,
        memory.since + memory.handicap,
        mover.id,
    )


@inline
def precedes(a: tuple[float, int, int], b: tuple[float, int, int]) -> bool:
    if a[0] != b[0]:
        return a[0] > b[0]
    return a[1] < b[1] if a[1] != b[1] else a[2] < b[2]


@inline
def is_fixed(crowd: Movers, me: Any, other: Any, dt: float) -> bool:
    """Whether another body is staying where it is, and would not make way for a mover."""
    if other.kind == WALKING:
        return other.team != me.team and crowd.memory[other.row].stalled > HELD_UP * other.moment
    if other.kind == STANDING:
        return other.team != me.team or not (other.yields or other.on_trip)
    return other.pace < 0.1


@inline
def holds_place(me: Any, other: Any) -> bool:
    """Whether another rests at the place that a mover is making for, or in the heap round it."""
    if not other.resting or other.role != FREE or other.id == me.target:
        return False
    if me.on_trip:
        return want_one_place(me, other)
    return distance(me.home_x, me.home_y, other.home_x, other.home_y) < 0.99 * (me.radius + other.radius)


@helper
def trace_way(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int, most: float) -> int:
    """Fill `conflicts.way` with the points that a mover means to pass, and count them. See `trace_path`."""
    me, way = crowd.movers[index], conflicts.way
    errand, count = conflicts.errands[me.row], 1
    way[0, 0], way[0, 1] = crowd.discs[index].x, crowd.discs[index].y
    if me.role > LEADING:
        for at in range(errand.next, errand.count):
            way[count, 0], way[count, 1], count = errand.x[at], errand.y[at], count + 1
    elif not me.on_trip:
        way[1, 0], way[1, 1], count = me.home_x, me.home_y, 2
    else:
        count = trace_path(agents, me.row, way, most)
    return count


@helper
def trace_path(agents: Agents, row: int, way: Array, most: float) -> int:
    """Fill `way`, after its first point, with a row's path up to any link, or to the first point that is
    `most` away. Returns how many points it has."""
    count, first = 1, agents.trips[row].next
    for at in range(first, min(agents.paths.heads[row].count, first + len(way) - 1)):
        point = waypoint(agents, row, at)
        if point.link != NOTHING and at > first:
            break
        way[count, 0], way[count, 1], count = point.x, point.y, count + 1
        if distance(way[0, 0], way[0, 1], point.x, point.y) > most:
            break
    return count


@helper
def nearest_along(way: Array, count: int, x: float, y: float, most: float) -> tuple[float, float]:
    """How near a point is to the first `most` of a way, and how far along the way that is."""
    nearest, where, gone = distance(way[0, 0], way[0, 1], x, y), 0.0, 0.0
    for at in range(1, count):
        ax, ay, bx, by = way[at - 1, 0], way[at - 1, 1], way[at, 0], way[at, 1]
        leg = distance(ax, ay, bx, by)
        if gone + leg > most:
            share = (most - gone) / leg
            bx, by = ax + share * (bx - ax), ay + share * (by - ay)
        px, py = nearest_on(ax, ay, bx, by, x, y)
        if distance(px, py, x, y) < nearest:
            nearest, where = distance(px, py, x, y), gone + distance(ax, ay, px, py)
        gone += leg
        if gone > most:
            break
    return nearest, where
