"""Marks the bodies that paths must be planned round, when no short detour will do."""

import math
from typing import Any

from ..follow.states import ARRIVED
from ..follow.trips import BROKEN, Agents, ask
from ..jit import Array, helper, inline
from ..planar import distance
from .errands import Conflicts, is_fixed
from .movers import (
    FIXED,
    HOPELESS,
    STALE,
    STEERED,
    STUCK_SECONDS,
    UNMARKED,
    WEDGED,
    Movers,
    stride_of,
)
from .neighbours import find_near
from .progress import give_up

_CHANCES = 3  # how often the mark of a wedged body lapses
_LAPSE = 30.0  # in moments
_HEMMED_IN = 4 * STUCK_SECONDS  # without one stride


@inline
def _trip_of(agents: Agents, crowd: Movers, me: Any) -> int:
    """A number that changes when a body is given an order, arrives, or gains or loses the power to yield."""
    agent = agents.settings[me.row]
    return 4 * agent.trip + 2 * (agent.state == ARRIVED) + me.yields if crowd.navigates[me.row] else 0


@inline
def _digest_of(me: Any, layers: int, more: int) -> int:
    """An even hash of who a body is, whose side it is on, and some more."""
    traits = (me.team * 31 + layers) * 0x10001 + more
    return ((me.id * 0x9E3779B1 + traits * 0x85EBCA6B) * 0x27D4EB2F & 0x3FFFFFFFFFFFFFFF) << 1


@helper
def mark(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int, why: int) -> None:
    me, disc = crowd.movers[index], crowd.discs[index]
    memory, errand = crowd.memory[me.row], conflicts.errands[me.row]
    trip = _trip_of(agents, crowd, me)
    if why == WEDGED and memory.marked != WEDGED:
        errand.wedgings = errand.wedgings + 1 if trip == errand.marked_trip else 1
        errand.marked_until = conflicts.tick + int(_LAPSE * me.moment / conflicts.dt)
    memory.marked = max(memory.marked, why)
    errand.marked_x, errand.marked_y, errand.marked_trip = disc.x, disc.y, trip


@helper
def _mark_fixed(agents: Agents, crowd: Movers, conflicts: Conflicts, me: Any, at: int) -> None:
    """One that means to move, or would yield by its settings, is fixed only because it cannot."""
    other = crowd.movers[at]
    willing = other.on_trip or (other.team == me.team and crowd.settings[other.row].yields)
    mark(agents, crowd, conflicts, at, WEDGED if willing else FIXED)


@helper
def mark_wall_of_bodies(
    agents: Agents, crowd: Movers, conflicts: Conflicts, index: int, first: int, queue: Any
) -> None:
    """Mark a fixed body, and in turn all that stand too near a marked one for a mover to pass between."""
    me, size = crowd.movers[index], 1
    _mark_fixed(agents, crowd, conflicts, me, first)
    queue[0] = first
    while size > 0:
        size -= 1
        disc, reach = crowd.discs[queue[size]], crowd.movers[queue[size]].radius + 2.2 * me.radius
        for at in conflicts.found[: find_near(crowd, index, disc.x, disc.y, 1.05 * reach, conflicts.found)]:
            other = crowd.movers[at]
            if crowd.memory[other.row].marked == UNMARKED and is_fixed(crowd, me, other, conflicts.dt):
                _mark_fixed(agents, crowd, conflicts, me, at)
                queue[size], size = at, size + 1


@inline
def _is_by_marked(crowd: Movers, conflicts: Conflicts, index: int) -> bool:
    me, here, found = crowd.movers[index], crowd.discs[index], conflicts.found
    for at in found[: find_near(crowd, index, here.x, here.y, me.radius + stride_of(me), found)]:
        if crowd.memory[crowd.movers[at].row].marked != UNMARKED:
            return True
    return False


@helper
def plan_round_marked(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> None:
    """Have a mover's path planned round the marked bodies from now on. If that has long been of no use, as
    when they hem it in, its trip ends short of its target. It sets out again when the marks change, so if no
    body near it has one, it gets one itself, which will lapse."""
    me = crowd.movers[index]
    trip, memory = agents.trips[me.row], crowd.memory[me.row]
    patience = (1 if trip.blockers else 2) * HOPELESS * me.moment
    if memory.fruitless > patience or (trip.blockers and memory.stalled > _HEMMED_IN):
        give_up(trip)
        if not _is_by_marked(crowd, conflicts, index):
            mark(agents, crowd, conflicts, index, WEDGED)
    else:
        trip.blockers = STALE
        ask(trip, BROKEN, conflicts.tick)


@helper
def check_mark(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> int:
    """Unmark a body that has moved on. Returns its part of the digest of those that are marked.

    A wedged agent keeps its mark while it is only shoved about, and the mark lapses only a few times. Else
    two who cannot pass would wake each other for ever."""
    me, here = crowd.movers[index], crowd.discs[index]
    memory, errand = crowd.memory[me.row], conflicts.errands[me.row]
    if memory.marked == UNMARKED:
        return 0
    moved, most = distance(here.x, here.y, errand.marked_x, errand.marked_y), stride_of(me) / 2
    if memory.marked == WEDGED and crowd.navigates[me.row] and me.kind != STEERED:
        errand.marked_x, errand.marked_y, most = here.x, here.y, most + 2 * me.speed * conflicts.dt
    lapses = me.yields and errand.wedgings <= _CHANCES and conflicts.tick >= errand.marked_until
    if moved > most or (
        memory.marked == WEDGED and (lapses or errand.marked_trip != _trip_of(agents, crowd, me))
    ):
        memory.marked = UNMARKED
        return 0
    return _digest_of(me, here.layers, 4 * me.yields + memory.marked + 8 * int(4096 * math.log1p(me.radius)))


@helper
def renew_chances(agents: Agents, crowd: Movers, conflicts: Conflicts, troubled: Array) -> None:
    """Give the wedged their chances back if anybody has come or gone, changed sides or begun or ended a trip:
    that may be who wedged them. None of this goes on for ever by itself."""
    roll, census = conflicts.roll, 0
    for each in range(len(roll.rows)):
        if roll.steps[each] >= 0:
            me, disc = crowd.movers[roll.places[each]], crowd.discs[roll.places[each]]
            census ^= _digest_of(me, disc.layers, _trip_of(agents, crowd, me))
    for index in troubled:
        errand = conflicts.errands[crowd.movers[index].row]
        if crowd.memory[crowd.movers[index].row].marked == WEDGED and errand.census != census:
            errand.census, errand.wedgings = census, 1
