"""The bodies that avoid each other: what each means to do this tick, and who is near whom."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..follow.states import CROSSING, IDLE, MOVING, NO_WAY, SEARCHING
from ..follow.trips import Agents, waypoint
from ..jit import Array, fixed_kernel, helper, inline, prefetch
from ..jit.lists import Lists, record

# A mover walks a path, is steered by its Velocity, or stands.
WALKING, STEERED, STANDING = range(3)

CONTACTS = 8
MOVER = record(
    kind="i1",
    yields="?",
    led="?",  # whether it has a target
    jammed="?",  # whether it has been held up for a while
    dragged="?",  # whether rivals for its place are moving it, so that it will not go back
    # Steering sets these three, `chosen` and `contacts`.
    close="i1",  # how many it could touch within the tick; `contacts` lists them if they are fewer
    beside="?",  # whether it is next to a rival for its place
    swerves="?",  # whether it chose anything but what it wants
    stuck="?",  # whether it has just become so
    radius="f8",
    speed="f8",
    want_x="f8",  # the velocity that it would take if it were alone
    want_y="f8",
    pace="f8",  # the share of that velocity which it made good last tick
    left="f8",  # how far it has to go
    rank="f8",  # its priority, or that of whoever is pushing it; infinite if it never yields
    clout="f8",  # among equal ranks: 0 at rest, 1 under way, and less at each remove from one who pushes
    veer="f8",  # how hard it is bearing right, from 0 to 1
    beat="f8",  # the time in which it walks its radius, by which its habits are timed
    last_x="f8",  # the velocity that it took last tick
    last_y="f8",
    urge_x="f8",  # and the one that it tried to take
    urge_y="f8",
    chosen_x="f8",  # the one that it tries to take now
    chosen_y="f8",
    bound_x="f8",  # from it to the end of its path
    bound_y="f8",
    home_x="f8",  # where it stood before it made way
    home_y="f8",
    claim_x="f8",  # the place that it is going to, or came for
    claim_y="f8",
    target="i8",  # the id of what it is going to, or came for
    id="i8",
    row="i8",
    contacts=("u4", CONTACTS),
)

# What a mover remembers from tick to tick.
MEMORY = record(
    last_x="f8",
    last_y="f8",
    urge_x="f8",
    urge_y="f8",
    swerve_x="f8",  # what it is adding to its velocity to pass others
    swerve_y="f8",
    veer="f8",
    hand="f8",  # the side on which it is skirting those who will not move
    expected_x="f8",  # where its last step ended
    expected_y="f8",
    home_x="f8",
    home_y="f8",
    farthest="f8",  # from its home, since it left
    claim_x="f8",
    claim_y="f8",
    rank="f8",
    clout="f8",
    shoved="f8",  # the speed of whoever is pushing it
    lag="f8",  # how far it has fallen behind, to be made up in company
    gain="f8",  # how far it has got in the last `stalled` seconds
    stalled="f8",
    target="i8",
    away="?",  # whether it has left its home to make way
    dragged="?",
)

# A mover keeps to velocities, or steps, whose part along the unit vector (x, y) is at most `most`.
BOUND = record(x="f8", y="f8", most="f8", firm="?")

# All that a look for neighbours reads, kept apart so that it stays in cache.
# Two movers heed each other when they are nearer than the sum of their reaches.
DISC = record(x="f8", y="f8", reach="f8")

# Buckets of this width tile the plane, and are numbered along rows of `columns`, modulo `buckets`.
TILING = record(per_unit="f8", columns="i8", buckets="i8")

TOP_SPEED = 1.2  # as a share of a mover's own speed
HOMING = 0.5  # the most clout that a mover has on its way back to where it stood
STUCK_SECONDS = 3.0
_REACH = 3.2  # in radii
_JAMMED = 4.0  # in beats
_MOST_GIANTS = 64


class Movers(NamedTuple):
    """The first six are by row. Movers and discs are in order of buckets, and within one in order of ids.

    After the buckets of the tiling comes one for giants, whom all look at, and one for the absent."""

    settings: Array  # records with `priority` and `yields`
    memory: Array  # MEMORY
    steps: Array  # STEP
    navigates: Array  # whether a row has a trip
    confined: Array  # whether walls stop it
    corners: Lists  # the WAYPOINTs that each move means to pass
    movers: Array  # MOVER
    discs: Array  # DISC
    starts: Array  # where each bucket starts in both
    tiling: Array  # one TILING
    heaps: Array  # for each bucket, the sum of the squared radii of those who have come for a place in it


class Scratch(NamedTuple):
    """One thread's working memory."""

    found: Array  # indices of movers, with room for all
    crossing: Array
    oncoming: Array
    near: Array
    bounds: Array  # BOUND, likewise
    notes: Array  # two NOTES


@inline
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline
def _speed(agents: Agents, crowd: Movers, row: int) -> float:
    """An agent's own speed, or more if it is steered faster. Any other body is shoved at its pusher's."""
    own = agents.settings[row].speed if crowd.navigates[row] else crowd.memory[row].shoved
    return max(length(agents.bodies.velocity[row, 0], agents.bodies.velocity[row, 1]), own)


@inline
def bucket_of(tiling: Any, x: float, y: float) -> int:
    column, row = math.floor(x * tiling.per_unit), math.floor(y * tiling.per_unit)
    return (row * tiling.columns + column) & (tiling.buckets - 1)


@inline
def _stand(mover: Any, memory: Any, x: float, y: float, dt: float) -> None:
    """One that stands wants to be where it stood before it made way, unless the user has put it elsewhere."""
    put = abs(x - memory.expected_x) + abs(y - memory.expected_y) > 0.25 * mover.radius
    if put or not memory.away:
        memory.home_x, memory.home_y, memory.away = x, y, False
    if put or not mover.led:
        memory.claim_x, memory.claim_y, memory.target = memory.home_x, memory.home_y, 0
    mover.kind, mover.clout, mover.left = STANDING, memory.clout, length(memory.home_x - x, memory.home_y - y)
    if mover.left > 0:
        rate = min(1 / dt, mover.speed / mover.left)
        mover.want_x, mover.want_y = (memory.home_x - x) * rate, (memory.home_y - y) * rate
    # The farthest out get home first. Were it by what is left, each would lose its turn as it came near.
    memory.farthest = max(memory.farthest, mover.left) if memory.away else 0.0
    if memory.farthest > mover.radius / 2:
        mover.clout = max(mover.clout, HOMING * memory.farthest / (memory.farthest + mover.radius))


@inline
def _claim(memory: Any, x: float, y: float, target: int, radius: float) -> None:
    """Note where a walker is going. One that is stuck and is sent elsewhere can become stuck again."""
    if memory.stalled >= STUCK_SECONDS:
        moved = target == 0 and length(x - memory.claim_x, y - memory.claim_y) > radius
        if moved or target != memory.target:
            memory.gain = memory.stalled = 0.0
    memory.claim_x, memory.claim_y, memory.target = x, y, target


@inline
def _describe(agents: Agents, crowd: Movers, row: int, mover: Any, dt: float) -> None:
    bodies, memory = agents.bodies, crowd.memory[row]
    x, y = bodies.position[row, 0], bodies.position[row, 1]
    state = agents.settings[row].state if crowd.navigates[row] else IDLE
    mover.id, mover.led, mover.radius = bodies.ids[row], state != IDLE, bodies.radius[row]
    mover.speed = _speed(agents, crowd, row)
    mover.beat = mover.radius / mover.speed if mover.speed > 0 else 0.0
    mover.yields = crowd.settings[row].yields and (mover.speed > 0 or not crowd.navigates[row])
    mover.rank = max(crowd.settings[row].priority, memory.rank) if mover.yields else math.inf
    mover.want_x, mover.want_y, mover.clout = bodies.velocity[row, 0], bodies.velocity[row, 1], 1.0
    if mover.want_x == 0 and mover.want_y == 0:
        _stand(mover, memory, x, y, dt)
    elif state in (MOVING, NO_WAY, SEARCHING) and agents.paths.heads[row].count:
        end = waypoint(agents, row, agents.paths.heads[row].count - 1)
        point = waypoint(agents, row, agents.trips[row].next + crowd.corners.heads[row].count)
        mover.left = length(point.x - x, point.y - y) + point.rest
        mover.kind, mover.clout = WALKING, max(memory.clout, 1.0)
        _claim(memory, end.x, end.y, agents.trips[row].target, mover.radius)
    else:
        mover.kind, mover.left = STEERED, math.inf
        memory.claim_x, memory.claim_y, memory.target = x, y, 0
    obliging = memory.clout > HOMING and memory.rank < 0.999 * crowd.settings[row].priority
    if mover.kind == STANDING and mover.yields and obliging:
        mover.rank = memory.rank  # While it makes way for a lesser, it ranks below that one.
    memory.away &= mover.kind == STANDING
    mover.jammed = memory.stalled > _JAMMED * mover.beat
    made = memory.last_x * mover.want_x + memory.last_y * mover.want_y
    mover.pace = min(max(made / max(mover.want_x**2 + mover.want_y**2, 1e-300), 0.0), 1.0)
    mover.last_x, mover.last_y, mover.veer = memory.last_x, memory.last_y, memory.veer
    mover.urge_x, mover.urge_y, mover.dragged = memory.urge_x, memory.urge_y, memory.dragged
    mover.home_x, mover.home_y, mover.target = memory.home_x, memory.home_y, memory.target
    mover.claim_x, mover.claim_y = memory.claim_x, memory.claim_y
    mover.bound_x, mover.bound_y = memory.claim_x - x, memory.claim_y - y


@inline
def _usual_reach(reaches: Array) -> float:
    """The longest reach but for those of a few giants, who must not widen the buckets for all."""
    total, usual, widest, giants = 0.0, 0.0, 0.0, 0
    for reach in reaches:
        total, widest = total + max(reach, 0.0), max(widest, reach)
    for reach in reaches:
        if reach * len(reaches) > 2 * total:
            giants += 1
        else:
            usual = max(usual, reach)
    return usual if giants <= _MOST_GIANTS and usual > 1e-3 * widest else widest


@fixed_kernel
def muster(agents: Agents, crowd: Movers, rows: Array, reaches: Array, buckets: Array, dt: float) -> int:
    """Describe the bodies of some rows as movers, sorted into buckets, and return how many are present. One
    that is on a link, or nowhere, is not. `reaches` and `buckets` are working memory, as long as `rows`."""
    tiling, starts, position = crowd.tiling[0], crowd.starts, agents.bodies.position
    for index, row in enumerate(rows):
        reach = _REACH * agents.bodies.radius[row] + TOP_SPEED * _speed(agents, crowd, row) * dt
        sound = abs(position[row, 0]) + abs(position[row, 1]) + reach < 1e100
        crossing = crowd.navigates[row] and agents.settings[row].state == CROSSING
        reaches[index] = reach if sound and not crossing else -1.0
    usual = _usual_reach(reaches)
    tiling.per_unit = 0.5 / usual if usual > 0 else 0.0
    for bucket in range(len(starts)):
        starts[bucket] = crowd.heaps[bucket] = 0
    for index, row in enumerate(rows):
        if 0 <= reaches[index] <= usual:
            buckets[index] = bucket_of(tiling, position[row, 0], position[row, 1])
        else:
            buckets[index] = tiling.buckets + (reaches[index] < 0)
        starts[buckets[index] + 2] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for index in range(len(rows)):  # Each bucket is replaced by a place in it.
        starts[buckets[index] + 1] += 1
        buckets[index] = starts[buckets[index] + 1] - 1
    for index, row in enumerate(rows):
        at = buckets[index]
        soon = min(index + 6, len(rows) - 1)
        prefetch(crowd.movers, buckets[soon])
        if crowd.navigates[rows[soon]]:
            head = agents.paths.heads[rows[soon]]
            prefetch(agents.paths.items, head.start + agents.trips[rows[soon]].next)
            prefetch(agents.paths.items, head.start + head.count - 1)
        disc, mover = crowd.discs[at], crowd.movers[at]
        disc.x, disc.y, disc.reach, mover.row = position[row, 0], position[row, 1], reaches[index], row
        if disc.reach >= 0:
            _describe(agents, crowd, row, mover, dt)
            if mover.kind == STANDING and mover.led:
                crowd.heaps[bucket_of(tiling, mover.claim_x, mover.claim_y)] += mover.radius**2
    return starts[tiling.buckets + 1]


@helper
def find_neighbours(crowd: Movers, index: int, share: float, found: Array) -> Any:
    """Fill `found` with the movers within a share of the reach between them and one, and count them."""
    tiling, starts, discs, me = crowd.tiling[0], crowd.starts, crowd.discs, crowd.discs[index]
    tiled, count, middle = starts[tiling.buckets], np.uint64(0), bucket_of(tiling, me.x, me.y)
    x, y, reach, last = me.x, me.y, me.reach, tiling.buckets - 1
    for strip in range(4):  # three rows of three buckets, and the giants
        first = (middle + (strip - 1) * tiling.columns - 1) & last
        start, stop = starts[first], starts[(first + 3) & last] + (tiled if first + 3 > last else 0)
        wrap = tiled  # A row may run past the last bucket, and on from the first.
        if strip == 3:
            start, stop, wrap = (tiled if index < tiled else 0), starts[last + 2], len(discs)
        elif index >= tiled:
            continue
        for at in range(start, stop):
            other = np.uint64(at if at < wrap else at - wrap)
            disc, found[count] = discs[other], other
            near = (disc.x - x) ** 2 + (disc.y - y) ** 2 < (share * (disc.reach + reach)) ** 2
            count += np.uint64(near & (other != np.uint64(index)))
    return np.int64(count)
