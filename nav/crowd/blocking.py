"""Who is in the way of a mover that is held up, and whether to wait for them is any use."""

from typing import Any

from ..follow.trips import Agents
from ..jit import helper, inline
from .errands import (
    Conflicts,
    holds_place,
    is_fixed,
    nearest_along,
    trace_way,
)
from .movers import (
    CURIOUS,
    FIXED,
    LEADING,
    WALKING,
    Movers,
    length,
    stride_of,
)
from .muster import OVERDUE
from .neighbours import find_near
from .progress import is_by_heap
from .right_of_way import are_opposed, want_one_place

LEAD = 4.0  # the strides for which a leader leads
_FORESIGHT = 24.0  # and those within which one who is held up heeds what is ahead
_ON_THE_FRINGE = 3  # the most neighbours that one at the edge of a throng has
# In moments:
ROUND = 40.0  # of trying in vain, after which a leader lets the others try
_QUEUEING = 160.0  # without progress, after which a walker no longer waits behind others
_FORBEARANCE = 4.0  # how many times as long it waits behind those who set out no later


@helper
def in_the_way(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int, ahead: float) -> int:
    """Fill `conflicts.found` with the bodies that a mover would run into within a distance, and count
    them."""
    me, here, found, kept = crowd.movers[index], crowd.discs[index], conflicts.found, 0
    points = trace_way(agents, crowd, conflicts, index, ahead)
    for at in found[: find_near(crowd, index, here.x, here.y, me.radius + ahead, found)]:
        there = crowd.discs[at]
        near, along = nearest_along(conflicts.way, points, there.x, there.y, ahead)
        if along > 0 and near < 0.9999 * (me.radius + crowd.movers[at].radius):
            found[kept], kept = at, kept + 1
    return kept


@inline
def heads_away(crowd: Movers, index: int, at: int) -> bool:
    """Whether another means to leave a mover's way by going on ahead of it."""
    other = crowd.movers[at]
    x = crowd.discs[at].x - crowd.discs[index].x
    y = crowd.discs[at].y - crowd.discs[index].y
    wanted = length(other.want_x, other.want_y)
    return other.kind == WALKING and other.want_x * x + other.want_y * y > 0.2 * wanted * length(x, y)


@inline
def is_ahead(crowd: Movers, index: int, at: int) -> bool:
    """Whether another walker is ahead of a mover in a queue. Of two that close in on one gap, just one is."""
    me, other = crowd.movers[index], crowd.movers[at]
    if heads_away(crowd, index, at):
        return True
    x, y = crowd.discs[at].x - crowd.discs[index].x, crowd.discs[at].y - crowd.discs[index].y
    behind = (me.want_x * x + me.want_y * y) * other.speed + (other.want_x * x + other.want_y * y) * me.speed
    return other.kind == WALKING and other.role <= LEADING and behind > 0 and not are_opposed(me, other)


@inline
def is_patient(crowd: Movers, me: Any, other: Any) -> bool:
    """Whether a walker goes on waiting behind another. In a long queue all have waited long, and were each to
    push to the front for that, nobody would get through. So it loses patience first with newcomers."""
    mine, longest = crowd.memory[me.row], _QUEUEING * me.moment
    newcomer = crowd.memory[other.row].since > mine.since and not crowd.memory[other.row].strikes
    return mine.fruitless < (longest if newcomer or me.lull > ROUND * me.moment else _FORBEARANCE * longest)


@helper
def has_its_place(crowd: Movers, conflicts: Conflicts, index: int) -> bool:
    """Whether one who waits is in the heap round its point or has no fresh cause to jostle, and is not next
    to that point while it is free."""
    me = crowd.movers[index]
    away = length(me.bound_x, me.bound_y)
    memory = crowd.memory[me.row]
    content = memory.company == CURIOUS or memory.fruitless > OVERDUE * me.moment
    if me.target or not (content or is_by_heap(crowd, me, away)):
        return False
    return (
        away > 4 * stride_of(me) or find_near(crowd, index, me.claim_x, me.claim_y, 0.0, conflicts.found) > 0
    )


@inline
def is_place_taken(crowd: Movers, conflicts: Conflicts, index: int) -> bool:
    """Whether a walker is nearly at the entity that it is sent to, and another rests where its path ends."""
    me = crowd.movers[index]
    if not me.target or me.left > _FORESIGHT * stride_of(me):
        return False
    here = crowd.discs[index]
    if find_near(crowd, index, here.x, here.y, 2 * me.radius, conflicts.found) > _ON_THE_FRINGE:
        return False  # A queue is left from its outside, by those who need not push.
    count = find_near(crowd, index, me.claim_x, me.claim_y, 4 * me.radius, conflicts.found)
    for at in conflicts.found[:count]:  # noqa: SIM110
        if holds_place(me, crowd.movers[at]):
            return True
    return False


@inline
def is_wedged_on_goal(crowd: Movers, me: Any, at: int) -> bool:
    """Whether an idle friend, whom a walker has pushed in vain, stands on the point that it is making for."""
    other, there = crowd.movers[at], crowd.discs[at]
    covers = length(there.x - me.claim_x, there.y - me.claim_y) < me.radius + other.radius
    return covers and not other.on_trip and other.team == me.team and other.id != me.target


@helper
def wins_standoff(crowd: Movers, conflicts: Conflicts, index: int, count: int) -> bool:
    """Whether one of the bodies found in a walker's way is an enemy who pushes for the same point, from
    farther off. Neither will yield, so the walker is as near as it will get."""
    me = crowd.movers[index]
    for at in conflicts.found[:count]:
        other = crowd.movers[at]
        contests = other.on_trip and is_fixed(crowd, me, other, conflicts.dt) and want_one_place(me, other)
        if contests and (me.left, me.id) < (other.left, other.id) and me.left < me.radius + other.radius:
            return me.on_trip and not me.target
    return False


@helper
def is_barred(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> bool:
    """Whether another has found that a body some way along a walker's path must be planned round."""
    me = crowd.movers[index]
    ahead = min(_FORESIGHT * stride_of(me), me.left - LEAD * stride_of(me))
    for at in conflicts.found[: in_the_way(agents, crowd, conflicts, index, max(ahead, 0.0))]:
        other = crowd.movers[at]
        if crowd.memory[other.row].marked == FIXED and is_fixed(crowd, me, other, conflicts.dt):
            return other.id != me.target
    return False
