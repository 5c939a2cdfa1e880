"""Carries out the steps, notes how each mover is getting on, and ends the trips that can get no further."""

import math
from typing import Any

from ..follow.trips import BEHIND, ON_COURSE, TOUCHING, UNSETTLED, Agents
from ..jit import fixed_kernel, inline, prefetch
from ..motion.moves import divert
from ..space.walls import Space
from .levels import wall_in_way
from .movers import (
    CONTACTS,
    FAR,
    FREE,
    GIVEN_UP,
    HOMING,
    HOPELESS,
    STANDING,
    STEERED,
    STUCK_SECONDS,
    Movers,
    Roll,
    length,
    stride_of,
)
from .neighbours import heap_of

_HOMESICKNESS = 80.0  # the moments in vain after which a mover gives up going back to where it stood
_NUDGE = 3.0  # and what it counts for to be moved by another who is going home, which could go on in waves
_FIDGETING = 1.0  # the seconds after which it does so if it is nearly there
_ROLLING = 0.05  # the share of its speed from which a vehicle is turned by a wall that it slides along
_MOST_LAG = 6.0  # in radii
_PACKING = 0.75  # the share of the ground that a heap of bodies covers


@inline
def _is_within_heap(crowd: Movers, me: Any, away: float) -> bool:
    """Whether those who came for a mover's point are so many that they fill all that is nearer than a
    distance."""
    heap = crowd.heaps[heap_of(crowd, me)]
    return away < math.sqrt(heap / _PACKING) + 2 * me.radius


@inline
def is_by_heap(crowd: Movers, me: Any, away: float) -> bool:
    """Whether a mover is so near the heap round its point that a better place is not worth a stir."""
    return _is_within_heap(crowd, me, 0.88 * away)


@inline
def is_at_rim(space: Space, walled: bool, crowd: Movers, index: int) -> bool:
    """Whether a walker has joined the heap of those who came for its point, and they fill all that is
    nearer."""
    me, here = crowd.movers[index], crowd.discs[index]
    if me.target or me.role:
        return False
    rival = crowd.discs[me.beside]
    return _is_within_heap(crowd, me, me.left) and (
        not walled or wall_in_way(space, crowd, index, here.x, here.y, rival.x - here.x, rival.y - here.y) < 0
    )


@inline
def _is_left_alone(crowd: Movers, index: int) -> bool:
    """Whether this very tick's steps take a mover and all whom it could touch well apart."""
    me, here = crowd.movers[index], crowd.discs[index]
    for at in me.contacts[: me.close]:
        other, there = crowd.movers[at], crowd.discs[at]
        x, y = there.x + other.step_x - here.x - me.step_x, there.y + other.step_y - here.y - me.step_y
        touch = me.radius + other.radius
        stays = other.resting or other.team != me.team
        if stays and length(x, y) <= max(1.5 * touch, touch + stride_of(me)):
            return False
    return 0 < me.close < CONTACTS


@inline
def _count_stall(me: Any, memory: Any, wanted: float, dt: float) -> None:
    """A mover is stalled from its last stride on, except while it goes as slowly as it means to."""
    if me.drives and (me.pushed == ON_COURSE or (me.directed and me.turns)):
        return  # It is as slow as turning and gathering speed make it.
    gain = (memory.last_x * me.want_x + memory.last_y * me.want_y) / wanted * dt
    memory.lag = min(max(memory.lag + wanted * dt - gain, 0.0), _MOST_LAG * me.radius)
    memory.gain = max(memory.gain + gain, -4 * me.radius)
    if memory.gain > min(stride_of(me), 0.1 * me.speed * STUCK_SECONDS):
        memory.gain = memory.stalled = 0.0
    else:
        memory.stalled += dt if gain < 0.5 * wanted * dt else dt * wanted / me.speed


@inline
def renew_patience(memory: Any) -> None:
    """For an idler that makes way for a trip. Nothing else renews it, so a crowd with no trips comes to
    rest."""
    memory.best, memory.fruitless, memory.trying = FAR, 0.0, 0.0


@inline
def stay_here(crowd: Movers, index: int) -> None:
    """Make where an idler stands its home."""
    memory, here = crowd.memory[crowd.movers[index].row], crowd.discs[index]
    memory.home_x, memory.home_y, memory.away = here.x, here.y, False
    crowd.movers[index].away = memory.ousted = False


@inline
def give_up(trip: Any) -> None:
    """End a trip short of its target, for the bodies that are in its way."""
    trip.reaches, trip.settled, trip.blockers = False, BEHIND, GIVEN_UP


@inline
def give_up_home(agents: Agents, crowd: Movers, index: int) -> None:
    """An idler stays where it is. If that is not where it arrived, it is no longer at its target."""
    me = crowd.movers[index]
    if (me.target or crowd.memory[me.row].left > me.radius / 8) and crowd.navigates[me.row]:
        agents.settings[me.row].at_target = False
    stay_here(crowd, index)


@inline
def _take_stock(agents: Agents, crowd: Movers, index: int, dt: float) -> bool:
    """Returns whether a mover has just become stuck."""
    me = crowd.movers[index]
    memory, wanted = crowd.memory[me.row], length(me.want_x, me.want_y)
    pushed_aside = me.kind == STANDING and memory.clout > HOMING
    if memory.dragged and me.kind == STANDING and crowd.navigates[me.row]:
        agents.settings[me.row].at_target = False
    if pushed_aside and not me.on_trip:
        renew_patience(memory)
    elif memory.away and memory.farthest == 0 and not pushed_aside:
        memory.fruitless += _NUDGE * me.moment
    if wanted == 0 or me.kind == STEERED or pushed_aside:
        memory.gain = memory.stalled = memory.lag = 0.0
        return False
    before = memory.stalled
    _count_stall(me, memory, wanted, dt)
    if not me.on_trip:
        near_enough = memory.farthest < me.radius / 2 and memory.stalled > _FIDGETING
        weary = memory.fruitless > max(_HOMESICKNESS * me.moment, STUCK_SECONDS)
        if me.role == FREE and (near_enough or weary):
            give_up_home(agents, crowd, index)
        return False
    trip = agents.trips[me.row]
    if me.caught and trip.homing and not trip.stale:
        trip.settled = TOUCHING
    elif me.beside >= 0:
        trip.settled = BEHIND
    if trip.settled == BEHIND and trip.reaches and _is_left_alone(crowd, index):
        trip.settled = UNSETTLED
        if memory.fruitless > 2 * HOPELESS * me.moment:  # It could be on the point of arriving for ever.
            give_up(trip)
    patience = STUCK_SECONDS / min(agents.footing[me.row].factor, 1.0)  # All takes longer on slow ground.
    if trip.settled or not before < patience <= memory.stalled:
        return False
    memory.gain = min(memory.gain, -me.radius)  # Fidgeting must not count as having moved on.
    return True


@inline
def _take_step(agents: Agents, crowd: Movers, me: Any, dt: float) -> None:
    """Have a mover take a step that is not the one that it was asked to."""
    velocity, memory, row = agents.bodies.velocity, crowd.memory[me.row], me.row
    if me.on_trip:
        trip, crowd.corners.heads[row].count = agents.trips[row], 0
        trip.expected_x, trip.expected_y, trip.pushed = memory.expected_x, memory.expected_y, me.pushed
        velocity[row, 0], velocity[row, 1] = memory.last_x, memory.last_y
        if me.drives:
            trip.pace = length(memory.last_x, memory.last_y)
            if trip.pace > 0 and length(me.chosen_x, me.chosen_y) > _ROLLING * me.speed:
                step = crowd.steps[row]
                gear = math.copysign(1.0, step.wanted_x * me.step_x + step.wanted_y * me.step_y)
                step.wanted_x, step.wanted_y = gear * me.step_x, gear * me.step_y
        return
    divert(crowd.steps[row], velocity[row, 0] * dt, velocity[row, 1] * dt, me.step_x, me.step_y)
    if me.kind != STEERED:
        off = length(memory.expected_x - memory.home_x, memory.expected_y - memory.home_y)
        memory.away = off > 1e-6 * me.speed * dt and not memory.dragged


@fixed_kernel
def carry_out(agents: Agents, crowd: Movers, roll: Roll, first: int, stop: int, dt: float) -> int:
    """Move on a range of the roll, and return how many became stuck. The roll's order is that of the
    columns, where the movers' own would wait for memory at every body."""
    stuck, position = 0, agents.bodies.position
    for each in range(first, stop):
        prefetch(crowd.movers, roll.places[min(each + 8, stop - 1)])
        if roll.steps[each] < 0:
            continue
        row, me = roll.rows[each], crowd.movers[roll.places[each]]
        memory = crowd.memory[row]
        memory.last_x, memory.last_y = me.step_x / dt, me.step_y / dt
        memory.urge_x, memory.urge_y, memory.swerves = me.chosen_x, me.chosen_y, me.swerves
        memory.expected_x, memory.expected_y = position[row, 0] + me.step_x, position[row, 1] + me.step_y
        memory.lull = memory.lull + dt if me.on_trip else 0.0
        if me.pushed != ON_COURSE:
            _take_step(agents, crowd, me, dt)
        if _take_stock(agents, crowd, roll.places[each], dt):
            me.stuck, stuck = True, stuck + 1
    return stuck
