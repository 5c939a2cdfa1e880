"""Describes each body as a mover, by what it means to do this tick."""

import math
from typing import Any

from ..follow.states import ARRIVED, IDLE, UNREACHABLE
from ..follow.trips import Agents, is_walking, waypoint
from ..jit import fixed_kernel, inline, prefetch
from ..motion.bodies import layers_of
from ..zone.gates import floor_toward
from .movers import (
    BECKONED,
    BLINK,
    CREEP,
    CURIOUS,
    ESCORTING,
    FAR,
    FREE,
    HEAPED,
    HOMING,
    HOPELESS,
    LEADING,
    STANDING,
    STEERED,
    STUCK_SECONDS,
    TROUBLED,
    UNMARKED,
    WALKING,
    YIELDING,
    Movers,
    Roll,
    by_compass,
    is_looking,
    length,
    stride_of,
)
from .sorting import own_speed

_CRAWL = 0.8  # a share of the speed that is wanted
_SELDOM = 8  # in seconds
_TURN = 0.5  # radians, which take a vehicle a moment
_CLOSING_IN = 4.0  # the radii from its goal within which a walker chooses its velocity in every tick
_LONGER_WAY = 8.0  # the strides by which a search must lengthen a path for its trip's record to be dropped

# In moments:
HELD_UP = 3.0  # stalled for this long, a mover looks at who is in its way
OVERDUE = 24.0  # as it does after this long without bettering its record
LULL = 4.0  # without progress by anybody in a throng, after which it counts as deadlocked
_LONGEST_TURN = 40.0  # a vehicle that creeps for longer is blocked
_HANDICAP = 120.0  # by which a trip against the compass counts as younger, so that streams take long turns
_HASTE = 0.4  # between those looks; while its throng flows, a whole moment


@inline
def _take_longer_way(mover: Any, memory: Any) -> None:
    """Records and leads end at a distance left, which on a longer path would come far too late."""
    memory.best, memory.epoch = mover.left, memory.epoch + 1
    memory.role = FREE if memory.role == LEADING else memory.role


@inline
def start_afresh(memory: Any, tick: int) -> None:
    """A new trip, or the end of one: what was made way for is over. One who is making way goes on with it."""
    memory.since, memory.best, memory.epoch = tick, FAR, memory.epoch + 1
    memory.fruitless = memory.trying = memory.lull = memory.strikes = 0
    memory.role = memory.role if memory.role >= YIELDING else FREE


@inline
def _stand(mover: Any, memory: Any, finished: bool, x: float, y: float, dt: float) -> None:
    """One that stands wants to be where it stood before it made way. Whatever else moves it moves that
    place."""
    moved_x, moved_y = x - memory.expected_x, y - memory.expected_y
    put = abs(moved_x) + abs(moved_y) > mover.radius
    memory.home_x, memory.home_y = memory.home_x + moved_x, memory.home_y + moved_y
    if put or not memory.away:
        memory.home_x, memory.home_y, memory.away = x, y, False
    if put or not finished:
        memory.claim_x, memory.claim_y, memory.target, memory.sent = memory.home_x, memory.home_y, 0, False
    mover.kind, mover.clout = STANDING, memory.clout
    mover.left = length(memory.home_x - x, memory.home_y - y)
    if mover.left > 0:
        rate = min(1 / dt, mover.speed / mover.left)
        mover.want_x, mover.want_y = (memory.home_x - x) * rate, (memory.home_y - y) * rate
    # The farthest out get home first. Were it by what is left, each would lose its turn as it came near.
    memory.farthest = max(memory.farthest, mover.left) if memory.away else 0.0
    if memory.farthest > mover.radius / 2:
        mover.clout = max(mover.clout, HOMING * memory.farthest / (memory.farthest + mover.radius))


@inline
def _note_ousting(agent: Any, trip: Any, mover: Any, memory: Any) -> None:
    """One who has left its place at an entity, to make way, is not at its target until it is back."""
    if agent.at_target and trip.target and mover.left > mover.radius / 2:
        agent.at_target, memory.ousted = False, True
    elif memory.ousted and not memory.away:
        agent.at_target, memory.ousted = trip.target != 0 and not memory.dragged, False


@inline
def _walk(agents: Agents, crowd: Movers, mover: Any, x: float, y: float, tick: int, dt: float) -> None:
    """Note where a walker is going. One that is stuck and is sent elsewhere can become stuck again."""
    row = mover.row
    memory, trip = crowd.memory[row], agents.trips[row]
    point = waypoint(agents, row, trip.next + crowd.corners.heads[row].count)
    end = waypoint(agents, row, agents.paths.heads[row].count - 1)
    mover.kind, mover.clout = WALKING, max(memory.clout, 1.0)
    mover.left = length(point.x - x, point.y - y) + point.rest
    moved = abs(end.x - memory.claim_x) + abs(end.y - memory.claim_y)
    if not memory.on_trip or trip.target != memory.target or (moved > mover.radius and not trip.target):
        start_afresh(memory, tick)
        memory.handicap = int(min(_HANDICAP * mover.moment / dt, 1e9)) * (
            by_compass(end.x - x, end.y - y) < 0
        )
        if memory.stalled >= STUCK_SECONDS or not memory.on_trip:
            memory.gain = memory.stalled = 0.0
    elif trip.searched >= tick - 1 and mover.left > memory.left + _LONGER_WAY * stride_of(mover):
        _take_longer_way(mover, memory)
    elif trip.homing:  # To keep up with a target that moves is progress too.
        memory.best += length(end.x - memory.claim_x, end.y - memory.claim_y)
    memory.sent = True
    memory.claim_x, memory.claim_y, memory.target, memory.homing = end.x, end.y, trip.target, trip.homing


@inline
def _want_as_on_foot(agents: Agents, crowd: Movers, mover: Any, x: float, y: float) -> None:
    """A vehicle is steered, and seen by others, by where it is bound. What it can do of that comes after."""
    point = waypoint(agents, mover.row, agents.trips[mover.row].next + crowd.corners.heads[mover.row].count)
    speed = min(mover.speed, math.sqrt(2 * agents.settings[mover.row].acceleration * mover.left))
    rate = speed / max(length(point.x - x, point.y - y), 1e-300)
    mover.want_x, mover.want_y = (point.x - x) * rate, (point.y - y) * rate


@inline
def _keep_record(mover: Any, memory: Any, dt: float) -> None:
    """Only a new least distance counts as progress: being pushed back and walking on again is none."""
    wanted = length(mover.want_x, mover.want_y)
    creeps = wanted < CREEP * mover.speed
    turning = creeps and memory.lull < _LONGEST_TURN * mover.moment
    if mover.left < memory.best - stride_of(mover):
        memory.best = mover.left
        if mover.on_trip:
            memory.fruitless = memory.trying = memory.lull = memory.strikes = 0
    elif (memory.role != FREE and not mover.on_trip) or turning:
        pass  # An idler's detour is timed by its conflict, and turning on the spot is not in vain.
    elif memory.role < YIELDING and wanted > 0 and (creeps or mover.left > memory.left - 0.25 * wanted * dt):
        memory.fruitless += dt
    elif memory.away and mover.left > memory.best:
        memory.fruitless += dt / 4
    memory.left, mover.lull = mover.left, memory.lull if mover.on_trip else FAR


@inline
def _keep_looking(memory: Any, tick: int, dt: float) -> None:
    """Room may come free out of a waiter's sight, so it looks again: soon at first, and then seldom."""
    if memory.company == BECKONED:
        memory.since = tick
    seconds, rest = divmod(tick - memory.since, max(int(1 / dt), 1))
    if seconds > 0 and rest == 0 and (seconds & (seconds - 1) == 0 or seconds % _SELDOM == 0):
        memory.company = CURIOUS


@inline
def _claim_floor(agents: Agents, mover: Any, x: float, y: float) -> int:
    """A walker may pass right under the place that it is going to."""
    row, levels = mover.row, agents.bodies.levels
    if mover.on_trip:
        return waypoint(agents, row, agents.paths.heads[row].count - 1).floor
    return floor_toward(levels, levels.floor[row], x, y, mover.claim_x, mover.claim_y)


@inline
def _note_build(agents: Agents, crowd: Movers, mover: Any, dt: float) -> None:
    """What a body is, and what it can do."""
    row, bodies = mover.row, agents.bodies
    settings, navigates = crowd.settings[row], crowd.navigates[row]
    mover.id, mover.radius, mover.team = bodies.ids[row], bodies.radius[row], settings.team
    mover.confined, mover.layers = crowd.confined[row], layers_of(bodies, row)
    mover.speed = own_speed(agents, crowd, row)
    mover.pickup = agents.settings[row].acceleration * dt if navigates else math.inf
    turn_rate = crowd.headings[row].turn_rate if crowd.headed[row] else math.inf
    mover.beat, mover.drives = mover.radius / mover.speed if mover.speed > 0 else 0.0, turn_rate < math.inf
    mover.moment = max(mover.beat, BLINK, 2 * dt, _TURN / turn_rate)
    mover.yields = settings.yields and (mover.speed > 0 or not navigates)
    mover.priority = settings.priority
    mover.rank = max(settings.priority, crowd.memory[row].rank) if mover.yields else math.inf


@inline
def _note_aim(agents: Agents, crowd: Movers, mover: Any, x: float, y: float, tick: int, dt: float) -> None:
    """Whether a body walks, stands or is steered, and what that does to its memory."""
    row, memory, velocity = mover.row, crowd.memory[mover.row], agents.bodies.velocity
    state = agents.settings[row].state if crowd.navigates[row] else IDLE
    mover.want_x = velocity[row, 0]
    mover.want_y = velocity[row, 1]
    mover.clout = 1.0
    mover.led = state != IDLE
    if mover.want_x == 0 and mover.want_y == 0:
        # One who is shut out by bodies holds no place at its target, so nobody arrives behind it.
        finished = state == UNREACHABLE and not agents.trips[row].blockers
        finished |= state == ARRIVED and memory.target == agents.trips[row].target
        _stand(mover, memory, finished, x, y, dt)
    elif state != IDLE and is_walking(agents, row):
        _walk(agents, crowd, mover, x, y, tick, dt)
    else:
        mover.kind, mover.left, memory.role = STEERED, FAR, FREE
        memory.claim_x, memory.claim_y, memory.target, memory.sent = x, y, 0, False
    stands, mover.on_trip = mover.kind == STANDING, mover.kind == WALKING
    mover.resting = stands and mover.left <= mover.radius
    mover.unhurried = stands and memory.clout == 0 and memory.role == FREE
    memory.ousted &= state == ARRIVED and memory.target != 0
    if state == ARRIVED and stands:
        _note_ousting(agents.settings[row], agents.trips[row], mover, memory)
    arrived = mover.resting and state == ARRIVED and memory.sent
    mover.waits = arrived and not (agents.settings[row].at_target or memory.ousted)
    if memory.on_trip and not mover.on_trip:
        start_afresh(memory, tick)
    memory.on_trip, memory.away = mover.on_trip, memory.away and stands


@inline
def _recall(mover: Any, memory: Any, x: float, y: float) -> None:
    """Show its neighbours what a mover remembers, as it was before anybody steers."""
    made = memory.last_x * mover.want_x + memory.last_y * mover.want_y
    mover.pace = min(max(made / max(mover.want_x**2 + mover.want_y**2, 1e-300), 0.0), 1.0)
    mover.role, mover.away, mover.swerves = memory.role, memory.away, memory.swerves
    mover.last_x, mover.last_y, mover.veer = memory.last_x, memory.last_y, memory.veer
    mover.urge_x, mover.urge_y, mover.dragged = memory.urge_x, memory.urge_y, memory.dragged
    mover.home_x, mover.home_y, mover.target = memory.home_x, memory.home_y, memory.target
    mover.claim_x, mover.claim_y, mover.homing = memory.claim_x, memory.claim_y, memory.homing
    mover.bound_x, mover.bound_y = memory.claim_x - x, memory.claim_y - y


@inline
def _describe(agents: Agents, crowd: Movers, mover: Any, x: float, y: float, tick: int, dt: float) -> None:
    memory = crowd.memory[mover.row]
    _note_build(agents, crowd, mover, dt)
    _note_aim(agents, crowd, mover, x, y, tick, dt)
    _keep_record(mover, memory, dt)
    if mover.waits and memory.fruitless < HOPELESS * mover.moment:
        _keep_looking(memory, tick, dt)
    # Were it to swerve in its last steps, it would never hit its point.
    mover.directed = mover.on_trip and mover.left < 0.9 * mover.radius
    mover.drives, mover.diverted, mover.stuck = mover.drives and mover.on_trip, False, False
    under_way = mover.on_trip & (mover.left > _CLOSING_IN * mover.radius)
    plain = (memory.since < tick) & (memory.target == 0) & ~mover.drives
    mover.coasts = under_way & plain & ~is_looking(mover, tick, dt)
    mover.step_x, mover.step_y = mover.want_x * dt, mover.want_y * dt
    if mover.drives and under_way:
        _want_as_on_foot(agents, crowd, mover, x, y)
    _recall(mover, memory, x, y)
    mover.claim_floor = _claim_floor(agents, mover, x, y) if crowd.levels.stride else 0


@inline
def must_consider(mover: Any, memory: Any, tick: int, dt: float) -> bool:
    """Whether a mover is held up, and it is its turn to look at why."""
    moment = mover.moment
    if mover.on_trip:
        held_up = (memory.stalled > HELD_UP * moment) | (memory.fruitless > OVERDUE * moment)
        # One that is never turned aside would drive others before it at a crawl.
        held_up |= ~mover.yields & (mover.pace < _CRAWL) & (memory.lag > HELD_UP * mover.radius)
    else:
        held_up = memory.company < 0 or (memory.away and memory.stalled > 2 * HELD_UP * moment)
    wait = moment if mover.lull < LULL * moment else _HASTE * moment
    return held_up and (tick + mover.id) % max(int(min(wait / dt, 1e9)), 1) == 0


@fixed_kernel
def muster(agents: Agents, crowd: Movers, roll: Roll, first: int, stop: int, tick: int, dt: float) -> None:
    """Describe a range of the roll, which has been sorted."""
    position = agents.bodies.position
    for index in range(first, stop):
        row, at, soon = roll.rows[index], roll.places[index], min(index + 6, stop - 1)
        prefetch(crowd.movers, roll.places[soon])
        prefetch(crowd.discs, roll.places[soon])
        if crowd.navigates[roll.rows[soon]]:
            head = agents.paths.heads[roll.rows[soon]]
            prefetch(agents.paths.items, head.start + agents.trips[roll.rows[soon]].next)
            prefetch(agents.paths.items, head.start + head.count - 1)
        disc, mover, memory = crowd.discs[at], crowd.movers[at], crowd.memory[row]
        disc.x, disc.y, disc.layers = position[row, 0], position[row, 1], crowd.settings[row].layers
        disc.radius, disc.step, mover.row = agents.bodies.radius[row], roll.steps[index], row
        if disc.step < 0:
            memory.role, memory.marked, roll.notes[index] = FREE, UNMARKED, 0
            continue
        _describe(agents, crowd, mover, disc.x, disc.y, tick, dt)
        troubled = memory.role != FREE or memory.marked != UNMARKED or must_consider(mover, memory, tick, dt)
        roll.notes[index] = TROUBLED * troubled + HEAPED * (mover.resting and mover.led)
        roll.notes[index] += ESCORTING * (mover.target != 0 and agents.settings[row].escorts)
