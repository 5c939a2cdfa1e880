"""Finds a mover the nearest place that is out of the way of those whom it yields to."""

import math
from typing import Any

from ..follow.trips import Agents, waypoint
from ..jit import Array, helper, inline
from ..jit.lists import record
from ..planar import distance, nearest_on
from ..space import NOTHING
from ..space.walls import Space
from .conflicts import strike
from .errands import Conflicts, nearest_along, trace_way
from .lattice import Lattice, Seeker, begin, count_as_solid, expand, is_full, take_next, write_way
from .marks import mark, plan_round_marked
from .movers import ESCAPING, FAR, FREE, LEADING, WEDGED, YIELDING, Movers
from .roll import index_of
from .yielding import take_part

# A stretch of somebody's way, and how far from it a refuge must be.
LANE = record(ax="f8", ay="f8", bx="f8", by="f8", clear="f8")
MOST_LANES = 160

_BERTH = 1.04  # how far a refuge is from a way, as a share of the two radii
_MOST_STEPS = 1500
_LONGEST_CHAIN = 8
_MOST_LEVELS = 4
_TAKEN = 8.0  # what a refuge costs, in spacings, for each body that stands on it or is going there


@helper
def _add_lanes(
    agents: Agents, crowd: Movers, conflicts: Conflicts, index: int, at: int, lanes: Array, count: int
) -> int:
    way, radii = conflicts.way, (crowd.movers[index].radius, crowd.movers[at].radius)
    points = trace_way(agents, crowd, conflicts, at, FAR)
    for leg in range(min(max(points - 1, 1), len(lanes) - count)):
        lane, end, count = lanes[count], min(leg + 1, points - 1), count + 1
        lane.ax, lane.ay, lane.bx, lane.by = way[leg, 0], way[leg, 1], way[end, 0], way[end, 1]
        lane.clear = _BERTH * (radii[0] + radii[1])
    return count


@helper
def _add_trail(agents: Agents, crowd: Movers, index: int, at: int, lanes: Array, count: int) -> int:
    """Add the way by which a leader came. It will back out along that, and then come again."""
    leader, x, y = crowd.movers[at], crowd.discs[at].x, crowd.discs[at].y
    behind = agents.trips[leader.row].next if leader.on_trip else 0
    for back in range(min(behind, len(lanes) - count)):
        if waypoint(agents, leader.row, behind - back).link != NOTHING:
            break
        point, lane, count = waypoint(agents, leader.row, behind - back - 1), lanes[count], count + 1
        lane.ax, lane.ay, lane.bx, lane.by, x, y = x, y, point.x, point.y, point.x, point.y
        lane.clear = _BERTH * (crowd.movers[index].radius + leader.radius)
    return count


@helper
def _note_chain(
    agents: Agents,
    crowd: Movers,
    conflicts: Conflicts,
    lattice: Lattice,
    index: int,
    lanes: Array,
    solid: bool,
) -> int:
    """Fill `lanes` with the ways of a mover's leader and of those through whom it was asked, and count
    them."""
    errand = conflicts.errands[crowd.movers[index].row]
    leader, count = index_of(agents, crowd, conflicts.roll, errand.leader), 0
    at, below = leader, errand
    for _ in range(_LONGEST_CHAIN):
        if at < 0:
            break
        count = _add_lanes(agents, crowd, conflicts, index, at, lanes, count)
        if solid:
            count_as_solid(lattice, at)
        at = index_of(agents, crowd, conflicts.roll, below.pusher)
        if at < 0 or at == leader or crowd.movers[at].role < YIELDING:
            break
        if conflicts.errands[crowd.movers[at].row].depth >= below.depth:
            break
        below = conflicts.errands[crowd.movers[at].row]
    return count


@inline
def _is_aside(lanes: Array, x: float, y: float) -> bool:
    for lane in lanes:
        px, py = nearest_on(lane.ax, lane.ay, lane.bx, lane.by, x, y)
        if (px - x) ** 2 + (py - y) ** 2 < lane.clear**2:
            return False
    return True


@helper
def count_bound_for(
    crowd: Movers, conflicts: Conflicts, troubled: Array, index: int, x: float, y: float
) -> int:
    """How many others are on detours that end where they would overlap a mover at a point."""
    count = 0
    for at in troubled:
        other = crowd.movers[at]
        errand = conflicts.errands[other.row]
        if at != index and other.role > LEADING and errand.next < errand.count:
            apart = distance(x, y, errand.x[errand.count - 1], errand.y[errand.count - 1])
            count += apart < crowd.movers[index].radius + other.radius
    return count


@helper
def _search(
    space: Space,
    crowd: Movers,
    conflicts: Conflicts,
    lattice: Lattice,
    seeker: Seeker,
    lanes: Array,
    others: Array,
) -> tuple[int, bool]:
    """The best refuge. Failing that, the farthest point if the way goes on, and -1 in a dead end."""
    best, least, at, radius = -1, math.inf, -1, crowd.movers[seeker.mover].radius
    begin(crowd, lattice, seeker)
    for _ in range(_MOST_STEPS):
        at = take_next(crowd, lattice, seeker)
        if at < 0 or lattice.points[at].cost >= least or is_full(lattice):
            break
        point = lattice.points[at]
        if _is_aside(lanes, point.x, point.y):
            taken = count_bound_for(crowd, conflicts, others, seeker.mover, point.x, point.y)
            for other in lattice.near[: lattice.state[0].near]:
                disc = crowd.discs[other]
                taken += distance(point.x, point.y, disc.x, disc.y) < radius + crowd.movers[other].radius
            if point.cost + _TAKEN * seeker.spacing * taken < least:
                best, least = at, point.cost + _TAKEN * seeker.spacing * taken
        expand(space, crowd, lattice, seeker, at)
    return (best, True) if best >= 0 else (at, False)


@helper
def _wait_for_leader(agents: Agents, crowd: Movers, conflicts: Conflicts, me: Any, at: int, end: Any) -> None:
    """A mover waits until its leader is past the refuge, and past where the mover stood."""
    leader, points = crowd.movers[at], trace_way(agents, crowd, conflicts, at, FAR)
    _, along = nearest_along(conflicts.way, points, end.x, end.y, FAR)
    touch = me.radius + leader.radius
    conflicts.errands[me.row].until = leader.left - max(along, touch) - touch


@helper
def _give_up(agents: Agents, crowd: Movers, conflicts: Conflicts, index: int) -> None:
    """A mover cannot get out of the way. If it stands, it must be gone round; if not, it may try leading."""
    me = crowd.movers[index]
    errand = conflicts.errands[me.row]
    take_part(crowd, me, FREE)
    at = index_of(agents, crowd, conflicts.roll, errand.origin)
    if at >= 0 and crowd.movers[at].role < YIELDING:
        strike(agents, crowd, conflicts, at)
        if crowd.movers[at].on_trip and not me.on_trip and errand.depth == 1:
            mark(agents, crowd, conflicts, index, WEDGED)
            plan_round_marked(agents, crowd, conflicts, at)


@helper
def find_refuge(
    space: Space,
    agents: Agents,
    crowd: Movers,
    conflicts: Conflicts,
    lattice: Lattice,
    seeker: Seeker,
    lanes: Array,
    others: Array,
) -> None:
    """Plan a yielding mover's detour: away from those who push it if it can, and else past them."""
    me = crowd.movers[seeker.mover]
    errand = conflicts.errands[me.row]
    leader = index_of(agents, crowd, conflicts.roll, errand.leader)
    count = _note_chain(agents, crowd, conflicts, lattice, seeker.mover, lanes, me.role == YIELDING)
    if me.role == ESCAPING and leader >= 0:
        count = _add_trail(agents, crowd, seeker.mover, leader, lanes, count)
    origin = index_of(agents, crowd, conflicts.roll, errand.origin)
    may_escape = me.role == YIELDING and errand.level < _MOST_LEVELS and me.id != errand.origin
    last, reaches = -1, False
    # A refuge may look in reach and not be. So a leader that has failed twice tries backing out instead.
    has_failed = origin >= 0 and crowd.memory[crowd.movers[origin].row].strikes == 2
    if not (may_escape and errand.level == 0 and has_failed):
        last, reaches = _search(space, crowd, conflicts, lattice, seeker, lanes[:count], others)
    if last < 0 and may_escape:
        take_part(crowd, me, ESCAPING)
        errand.level += 1
        if origin >= 0:
            errand.leader, errand.epoch = errand.origin, crowd.memory[crowd.movers[origin].row].epoch
    elif last < 0 or leader < 0:
        _give_up(agents, crowd, conflicts, seeker.mover)
    else:
        if crowd.movers[leader].role < YIELDING or errand.leader != errand.origin:
            _wait_for_leader(agents, crowd, conflicts, me, leader, lattice.points[last])
        errand.reaches = write_way(space, crowd, lattice, seeker, last, errand) and reaches
