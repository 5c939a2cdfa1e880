"""Settles the conflicts that steering cannot: priority inheritance, with backtracking.

Trips have one order of precedence, which lasts as long as they do. A walker that is held up *leads*: it keeps
to its path, and each body on it must *yield*, by going to a refuge off that path and waiting there until the
leader has passed. One that yields acts with its leader's precedence, and asks the same of those in its own
way. One that has no refuge, as in a dead end, *escapes*: it goes first, and the leader yields to it.
Those who will not move are gone round, by a *detour*.
"""

from typing import Any

from ..follow.trips import BEHIND, BROKEN, TOUCHING, Agents, ask, is_level_with, reach_of
from ..jit import Array, fixed_kernel, helper, inline
from ..planar import distance
from .blocking import (
    ROUND,
    has_its_place,
    in_the_way,
    is_ahead,
    is_barred,
    is_patient,
    is_place_taken,
    is_wedged_on_goal,
    wins_standoff,
)
from .errands import (
    ELSEWHERE,
    GOING_HOME,
    LOOKING,
    MOVING_UP,
    REJOIN,
    ROOM,
    UNPLANNED,
    Conflicts,
    holds_place,
    is_fixed,
    own_precedence,
    precedes,
)
from .marks import check_mark, mark, plan_round_marked, renew_chances
from .movers import (
    CURIOUS,
    DETOURING,
    FREE,
    HOMING,
    LEADING,
    STANDING,
    WALKING,
    WEDGED,
    YIELDING,
    Movers,
    length,
    stand_by,
    stride_of,
)
from .muster import HELD_UP, LULL, must_consider
from .progress import give_up_home, stay_here
from .yielding import PRESSING, begin, clear_way, end, is_let_go, keeps_up, take_part

_URGENT = 1e200  # the rank of a mover whose way others must clear
_MOST_STRIKES = 4
_FIRST_OF_IDLERS = -(2**40)  # the seniority of one who moves up to a free place
_CENSUS_SECONDS = 0.5
_HAIR = 0.01  # held up within so many strides of its point, a walker is there
_LOST = 6.0  # stalled for so many moments, a mover looks for another way


@helper
def _size_up(crowd: Movers, conflicts: Conflicts, index: int, count: int) -> tuple[int, bool, bool, float]:
    """Of the bodies found in a mover's way: how many it waits for, whether any has its place, whether any
    will not move, and the spacing for a detour round them."""
    me, dt = crowd.movers[index], conflicts.dt
    flowing = me.lull < LULL * me.moment
    rival = fixed = False
    waits, spacing = 0, me.radius
    for at in conflicts.found[:count]:
        other = crowd.movers[at]
        spacing = max(spacing, min(other.radius / 2, stride_of(me)))
        if is_ahead(crowd, index, at):
            waits += is_patient(crowd, me, other)
        elif holds_place(me, other):
            rival = True
        elif is_fixed(crowd, me, other, dt):
            fixed = True
        elif other.role != FREE and other.role != LEADING:
            theirs = conflicts.errands[other.row]
            senior = precedes((theirs.rank, theirs.since, theirs.origin), own_precedence(crowd, me))
            waits += senior and theirs.origin != me.id and is_patient(crowd, me, other)
        elif other.kind != STANDING:
            waits += flowing and is_patient(crowd, me, other)
    return waits, rival, fixed, spacing


@helper
def _consider(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> None:
    """Decide what a mover that is held up does about it: wait, lead, or make a detour."""
    me = crowd.movers[index]
    memory, errand = crowd.memory[me.row], conflicts.errands[me.row]
    count = in_the_way(agents, crowd, conflicts, index, stride_of(me))
    waits, rival, fixed, spacing = _size_up(crowd, conflicts, index, count)
    if memory.company < 0 and has_its_place(crowd, conflicts, index):
        memory.company = 0
    elif memory.company < 0:
        begin(crowd, conflicts, me, DETOURING)
        errand.purpose, errand.spacing = LOOKING if memory.company == CURIOUS else MOVING_UP, stride_of(me)
        memory.company, memory.trying, errand.since = 0, 0.0, _FIRST_OF_IDLERS
    elif me.on_trip and not me.target and me.left < _HAIR * stride_of(me):
        agents.trips[me.row].settled = TOUCHING
    elif fixed and wins_standoff(crowd, conflicts, index, count):
        agents.trips[me.row].settled = BEHIND
    elif rival or fixed or not me.on_trip:
        begin(crowd, conflicts, me, DETOURING)
        errand.purpose, errand.rival = REJOIN if me.on_trip and not rival else ROOM, rival
        errand.spacing = max(spacing, stride_of(me) / 4)
    elif is_place_taken(crowd, conflicts, index) and conflicts.tick >= errand.queues_until:
        begin(crowd, conflicts, me, DETOURING)
        errand.purpose, errand.spacing, errand.rival = ELSEWHERE, stride_of(me), True
    elif count and waits == count:
        take_part(crowd, me, FREE)
    elif me.role == FREE and (count or me.lull > _LOST * me.moment):
        begin(crowd, conflicts, me, LEADING)
        if not count:  # Nobody is in its way, so it may have lost its path.
            ask(agents.trips[me.row], BROKEN, conflicts.tick)


@helper
def strike(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> None:
    """A mover has tried in vain, and lets the others try. In the end it plans round whoever is in its way,
    or stays behind one who has its place."""
    me = crowd.movers[index]
    memory = crowd.memory[me.row]
    memory.since, memory.epoch, memory.trying = conflicts.tick, memory.epoch + 1, 0.0
    memory.strikes = min(memory.strikes + 1, _MOST_STRIKES)
    take_part(crowd, me, FREE)
    if not me.on_trip:
        give_up_home(agents, crowd, index)
    elif memory.strikes == _MOST_STRIKES:
        blockers = conflicts.found[: in_the_way(agents, crowd, conflicts, index, 2 * stride_of(me))]
        for at in blockers:
            if holds_place(me, crowd.movers[at]) or is_wedged_on_goal(crowd, me, at):
                agents.trips[me.row].settled = BEHIND
                return
        for at in blockers:
            mark(agents, crowd, conflicts, at, WEDGED)
        plan_round_marked(agents, crowd, conflicts, index)


@inline
def _is_there(agents: Agents, me: Any) -> bool:
    """Whether a walker whose detour has reached its goal is at its target: that may have moved a little
    since, or be on the floor above."""
    trip, reach = agents.trips[me.row], reach_of(agents, me.row)
    near = length(me.bound_x, me.bound_y) <= reach + 0.02 * (stride_of(me) + max(trip.spare, 0.0))
    there = near and not trip.stale if me.homing else near or me.target != 0
    return there and is_level_with(agents, me.row, me.claim_x, me.claim_y, me.claim_floor)


@helper
def _arrive(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> None:
    """A mover has come to the end of a detour of its own."""
    me = crowd.movers[index]
    errand, memory = conflicts.errands[me.row], crowd.memory[me.row]
    end(crowd, me)
    if errand.purpose in (ROOM, ELSEWHERE) and not errand.reaches:
        memory.stalled = HELD_UP * me.moment  # It looks again at once.
    if errand.purpose >= MOVING_UP:
        agents.settings[me.row].at_target = errand.reaches and memory.sent
        stay_here(crowd, index)
    elif me.on_trip and errand.purpose != REJOIN and errand.reaches and _is_there(agents, me):
        agents.trips[me.row].settled = TOUCHING
    elif me.on_trip:
        ask(agents.trips[me.row], BROKEN, conflicts.tick)


@helper
def _direct(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> None:
    """Have a mover want the next step of its detour, or to stand at its end."""
    me, here, dt = crowd.movers[index], crowd.discs[index], conflicts.dt
    errand = conflicts.errands[me.row]
    while errand.next < errand.count:
        if distance(here.x, here.y, errand.x[errand.next], errand.y[errand.next]) > 1e-3 * errand.spacing:
            break
        errand.next += 1
    if errand.next >= errand.count:
        stand_by(crowd, me)
        if errand.count != UNPLANNED and me.role == DETOURING:
            _arrive(agents, crowd, conflicts, index)
        elif errand.count != UNPLANNED and not errand.reaches:
            errand.count, errand.next = UNPLANNED, 0
        return
    x, y, me.left = here.x, here.y, 0.0
    for at in range(errand.next, errand.count):
        x, y, me.left = errand.x[at], errand.y[at], me.left + distance(x, y, errand.x[at], errand.y[at])
    me.bound_x, me.bound_y = x - here.x, y - here.y
    x, y = errand.x[errand.next] - here.x, errand.y[errand.next] - here.y
    rate = min(1 / dt, me.speed / length(x, y))
    me.kind, me.want_x, me.want_y, me.diverted, me.resting = WALKING, x * rate, y * rate, True, False
    me.pace = min(max((me.last_x * x + me.last_y * y) / max(rate * (x * x + y * y), 1e-300), 0.0), 1.0)


@helper
def _go_on(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int, any_marked: bool) -> None:
    """One tick of a mover that is in a conflict, or is held up."""
    me, dt = crowd.movers[index], conflicts.dt
    memory, errand, moment = crowd.memory[me.row], conflicts.errands[me.row], me.moment
    if (me.role >= YIELDING and is_let_go(agents, crowd, conflicts, index)) or (
        me.role == LEADING and (me.left < errand.until or keeps_up(crowd, me))
    ):
        return end(crowd, me)
    stalled = memory.stalled > PRESSING * moment
    adrift = me.on_trip and me.lull > ROUND * moment  # A good detour may be so for long.
    if me.role == LEADING or me.role == DETOURING:
        memory.trying += dt if stalled or (adrift and me.role == LEADING) else adrift * dt / 4
    # A leader that has turned to let another out still answers for the conflict, which must end some time,
    # even if all that it does is wait.
    backs_out = me.role >= YIELDING and errand.origin == me.id
    memory.trying += backs_out * dt / (2 if stalled else 8)
    if memory.trying > ROUND * moment and (me.role < YIELDING or backs_out):
        return strike(agents, crowd, conflicts, index)
    tick = conflicts.tick
    if me.role <= LEADING and must_consider(me, memory, tick, dt):
        unaware = any_marked and me.on_trip and not agents.trips[me.row].blockers
        if unaware and is_barred(agents, crowd, conflicts, index):
            plan_round_marked(agents, crowd, conflicts, index)
        elif tick >= errand.calm_until:
            _consider(agents, crowd, conflicts, index)
    if me.role > LEADING and memory.stalled > _LOST * moment and errand.count != UNPLANNED:
        errand.count, errand.next, memory.stalled = UNPLANNED, 0, PRESSING * moment
    if me.role == LEADING or (me.role > LEADING and stalled and errand.next < errand.count):
        clear_way(agents, crowd, conflicts, index)


@fixed_kernel
def resolve(
    agents: Agents, crowd: Movers, conflicts: Conflicts, troubled: Array, unplanned: Array
) -> tuple[int, int]:
    """One tick of all conflicts. Fills `unplanned` with the movers that need a detour. Returns how many they
    are, and a digest of the marked bodies, which is 0 if there is none."""
    digest = count = 0
    for index in troubled:
        digest ^= check_mark(agents, crowd, conflicts, index)
        if crowd.movers[index].role > LEADING:
            _direct(agents, crowd, conflicts, index)
    if digest and conflicts.tick % max(int(_CENSUS_SECONDS / conflicts.dt), 1) == 0:
        renew_chances(agents, crowd, conflicts, troubled)
    for index in troubled:
        _go_on(agents, crowd, conflicts, index, digest != 0)
    for index in troubled:
        me = crowd.movers[index]
        if me.role != FREE:
            me.directed = me.kind == WALKING
        if me.role != FREE and me.directed:
            for_trip = conflicts.errands[me.row].rank > GOING_HOME
            me.rank, me.clout = max(me.rank, _URGENT), 1.0 if for_trip else HOMING
        if me.role > LEADING and conflicts.errands[me.row].count == UNPLANNED:
            unplanned[count], count = index, count + 1
    return count, digest
