"""Plans detours: to a refuge, back to a path beyond those who will not move, or to room at a target."""

import math
from typing import Any, NamedTuple

from ..follow.trips import BEHIND, Agents, waypoint
from ..jit import Array, fixed_kernel, helper, inline
from ..planar import distance
from ..space.walls import Space
from .errands import (
    ELSEWHERE,
    LOOKING,
    MOVING_UP,
    REFUGE,
    REJOIN,
    ROOM,
    UNPLANNED,
    Conflicts,
    is_fixed,
    trace_path,
)
from .goals import ANY_FLOOR, Goal, Room, gap_to, goal_of, is_still_there, is_vacant, look_for_room
from .lattice import (
    SOLID,
    Lattice,
    Seeker,
    begin,
    expand,
    forget_bodies,
    is_full,
    is_open_ground,
    nature_of,
    offer,
    take_next,
    write_way,
)
from .levels import is_level
from .marks import mark_wall_of_bodies, plan_round_marked
from .movers import FAR, FREE, STUCK_SECONDS, UNMARKED, Movers
from .neighbours import find_near
from .progress import give_up_home, is_by_heap
from .refuges import find_refuge
from .yielding import take_part

_MOST_STEPS = 1500
_DRAWN_STEPS = 500  # of a search that a vacant place draws
_FEW_STEPS = 80  # where a target has no room within some spacings, and a mover can only close up
_LAST_STEPS = 4  # where it has tried that; it may have been nudged up to its target since
_NEAR_ROOM = 24.0
_EAGERNESS = 2.5  # how strongly a vacant place draws a search; any way there will do
_STEPS_ROUND = 50  # the spacings of a search that must get all round a large target
_STRAYING = 12.0  # how much farther from its target than it is now a mover looks for room, in spacings
_GAIN = 1.0  # how much nearer a place must be to be worth the walk
_JOSTLING = 8.0  # and how much more, if the way there is through others
_EFFORT, _IDLE_EFFORT = 0.1, 0.2  # and for each unit of that way; for one who has arrived at a point
_SECOND_LOOK = 2.0  # seconds after stopping behind others, when a mover looks for room once more
_NEXT_IN_LINE = 3.0  # the spacings from its goal within which one who waits may ask others to let it by
_LOOKAHEAD = 96  # how far along a path a mover looks for free ground


class Plans(NamedTuple):
    """What planning needs besides the conflicts."""

    lattice: Lattice
    lanes: Array  # LANE
    queue: Array  # with room for all movers
    troubled: Array
    budget: int  # of points closed in a tick


@helper
def _walk_left(
    space: Space, agents: Agents, crowd: Movers, seeker: Seeker, goal: Goal, x: float, y: float
) -> float:
    """How far a goal is on foot: straight if it is in sight, and else by a point of the mover's path."""
    (gap, px, py), me = gap_to(goal, x, y), crowd.movers[seeker.mover]
    share = 1 - goal.standoff / gap if gap > goal.standoff else 0.0
    px, py = (px, py) if gap > 0 else (x, y)
    level = goal.floor == ANY_FLOOR or is_level(crowd, seeker.mover, x, y, px, py, goal.floor)
    if level and is_open_ground(space, crowd, seeker, x, y, x + (px - x) * share, y + (py - y) * share):
        return gap
    for index in range(agents.paths.heads[me.row].count - 1 if me.on_trip else -1, -1, -1):
        point = waypoint(agents, me.row, index)
        level = is_level(crowd, seeker.mover, x, y, point.x, point.y, point.floor)
        if level and is_open_ground(space, crowd, seeker, x, y, point.x, point.y):
            return (
                distance(x, y, point.x, point.y) + point.rest + (goal.standoff if len(goal.outline) else 0.0)
            )
    return math.inf


@helper
def _search(
    space: Space,
    agents: Agents,
    crowd: Movers,
    conflicts: Conflicts,
    plans: Plans,
    seeker: Seeker,
    goal: Goal,
    steps: int,
) -> tuple[int, bool]:
    """A point at a goal; or else the vacant one that is nearest to it, which may be the start."""
    lattice, index, spacing, here = plans.lattice, seeker.mover, seeker.spacing, crowd.discs[seeker.mover]
    for_room = conflicts.errands[crowd.movers[index].row].purpose != REJOIN
    walk, me = _walk_left(space, agents, crowd, seeker, goal, here.x, here.y), crowd.movers[index]
    if walk == math.inf:
        walk = crowd.memory[me.row].left + goal.standoff if me.on_trip else gap_to(goal, here.x, here.y)[0]
    effort = _EFFORT if me.on_trip or me.target else _IDLE_EFFORT
    straying = max(_STRAYING * conflicts.errands[me.row].spacing, 2 * spacing)
    best, least = 0, walk - _GAIN * spacing
    begin(crowd, lattice, seeker)
    for _ in range(steps):
        at = take_next(crowd, lattice, seeker)
        if at < 0 or is_full(lattice):
            break
        point = lattice.points[at]
        gap, px, py = gap_to(goal, point.x, point.y)
        burden = _JOSTLING * spacing * point.jostles + effort * point.cost
        hopeful = gap <= goal.reach or (for_room and gap + burden < least)
        near = lattice.near[: lattice.state[0].near]
        if hopeful and (
            at == 0
            or not for_room
            or is_vacant(crowd, conflicts, plans.troubled, near, index, point.x, point.y)
        ):
            left = _walk_left(space, agents, crowd, seeker, goal, point.x, point.y)
            if left <= goal.reach:
                return at, True
            if left + burden < least:
                best, least = at, left + burden
        if for_room and (me.on_trip or me.waits) and gap > walk + straying:
            continue
        if 0 < gap < goal.reach + 2 * spacing:  # The last step goes straight to the goal, and a hair further.
            share = max(goal.reach - 1e-3 * spacing, 0.0 if len(goal.outline) == 0 else -math.inf) / gap
            offer(space, crowd, lattice, seeker, at, px + (point.x - px) * share, py + (point.y - py) * share)
        expand(space, crowd, lattice, seeker, at)
    return best, False


@helper
def _is_blocked(crowd: Movers, lattice: Lattice, seeker: Seeker, x: float, y: float, margin: float) -> bool:
    index = seeker.mover
    count = find_near(crowd, index, x, y, crowd.movers[index].radius + margin, lattice.near)
    for at in lattice.near[:count]:  # noqa: SIM110
        if nature_of(crowd, lattice, seeker, at) == SOLID:
            return True
    return False


@helper
def _aim_beyond(agents: Agents, crowd: Movers, conflicts: Conflicts, lattice: Lattice, seeker: Seeker) -> int:
    """Aim a mover at the first free ground on its path past those who block it, and return the floor of that;
    -1 if there is none."""
    index = seeker.mover
    me, way = crowd.movers[index], conflicts.way
    errand, steps, along = conflicts.errands[me.row], 0, 0.0
    way[0, 0], way[0, 1] = crowd.discs[index].x, crowd.discs[index].y
    points, blocked = trace_path(agents, me.row, way, FAR), False
    first, floor = agents.trips[me.row].next, crowd.levels.floor[me.row]
    for at in range(1, points):
        ax, ay, bx, by = way[at - 1, 0], way[at - 1, 1], way[at, 0], way[at, 1]
        leg = distance(ax, ay, bx, by)
        while along < leg and steps < _LOOKAHEAD:
            errand.aim_x, errand.aim_y = ax + (bx - ax) * along / leg, ay + (by - ay) * along / leg
            margin = errand.spacing / 2 if blocked or steps > 8 else 0.0
            if _is_blocked(crowd, lattice, seeker, errand.aim_x, errand.aim_y, margin):
                blocked = True
            elif blocked or steps > 8:
                return floor
            along, steps = along + errand.spacing / 2, steps + 1
        along, floor = along - leg, waypoint(agents, me.row, first + at - 1).floor
    errand.aim_x, errand.aim_y = way[points - 1, 0], way[points - 1, 1]
    return -1 if first + points - 1 == agents.paths.heads[me.row].count else floor


@helper
def _fail(agents: Agents, crowd: Movers, conflicts: Conflicts, plans: Plans, index: int) -> None:
    """No detour helps. A mover stays behind a rival; behind others it waits a little, and then plans
    round."""
    me, lattice = crowd.movers[index], plans.lattice
    memory, errand = crowd.memory[me.row], conflicts.errands[me.row]
    take_part(crowd, me, FREE)
    if not me.on_trip:
        give_up_home(agents, crowd, index)
    elif errand.purpose == ELSEWHERE:
        errand.queues_until = conflicts.tick + int(_SECOND_LOOK / conflicts.dt)
    elif errand.rival:
        agents.trips[me.row].settled = BEHIND
        errand.calm_until = conflicts.tick + int(_SECOND_LOOK / conflicts.dt)
    elif max(memory.stalled, memory.fruitless) < STUCK_SECONDS:
        errand.calm_until = conflicts.tick + int((STUCK_SECONDS + 0.5) / conflicts.dt)
    else:
        for point in lattice.points[: lattice.state[0].points]:
            reach = me.radius + errand.spacing
            for at in lattice.near[: find_near(crowd, index, point.x, point.y, reach, lattice.near)]:
                other = crowd.movers[at]
                if crowd.memory[other.row].marked == UNMARKED and is_fixed(crowd, me, other, conflicts.dt):
                    mark_wall_of_bodies(agents, crowd, conflicts, index, at, plans.queue)
        plan_round_marked(agents, crowd, conflicts, index)
        errand.calm_until = conflicts.tick + int(0.5 / conflicts.dt)


@inline
def _is_polite(crowd: Movers, errand: Any, seeker: Seeker, goal: Goal) -> bool:
    """Only to get home, into an area or into the middle of a heap is it worth disturbing the others."""
    me, here = crowd.movers[seeker.mover], crowd.discs[seeker.mover]
    if errand.purpose == LOOKING:  # Or two who wait at a niche would block each other.
        return gap_to(goal, here.x, here.y)[0] > goal.reach + _NEXT_IN_LINE * seeker.spacing
    if goal.standoff > 0 or (errand.purpose >= MOVING_UP and len(goal.outline) == 0):
        return True
    return me.on_trip and errand.rival and not me.target and is_by_heap(crowd, me, me.left)


@inline
def _effort(errand: Any, room: Room) -> int:
    """The steps that a search at the mover's own spacing may take."""
    if room.away == 0:
        return _MOST_STEPS
    if room.away < _NEAR_ROOM * errand.spacing:
        return _DRAWN_STEPS
    in_vain = errand.purpose in (ELSEWHERE, LOOKING)
    return _LAST_STEPS if in_vain else _FEW_STEPS


@helper
def _plan_own(
    space: Space,
    agents: Agents,
    crowd: Movers,
    conflicts: Conflicts,
    plans: Plans,
    seeker: Seeker,
    goal: Goal,
) -> None:
    me, lattice, spacing = crowd.movers[seeker.mover], plans.lattice, seeker.spacing
    errand = conflicts.errands[me.row]
    if errand.purpose == REJOIN:
        floor = _aim_beyond(agents, crowd, conflicts, lattice, seeker)
        if floor >= 0:
            goal = Goal(errand.aim_x, errand.aim_y, floor, goal.outline[:0], 0.0, 1e-3 * spacing)
        else:
            errand.purpose = ROOM
    forget_bodies(lattice)
    room, pull = Room(goal.x, goal.y, 0.0, 0.0), 1.0 if len(goal.outline) == 0 else 0.0
    if goal.standoff > 0:
        room = look_for_room(space, crowd, conflicts, plans.troubled, seeker, goal)
        pull = _EAGERNESS if room.away < math.inf else pull
        lattice.state[0].spent += int(min(room.way_round / spacing, _MOST_STEPS)) // 4
    tried = errand.purpose == REJOIN and crowd.memory[me.row].strikes > 1
    closes_up = errand.purpose != REJOIN and errand.purpose != ELSEWHERE
    polite, steps = _is_polite(crowd, errand, seeker, goal), _effort(errand, room)
    while True:
        seeker = Seeker(seeker.mover, spacing, seeker.walled, polite, seeker.dt, room.x, room.y, pull)
        last, reaches = _search(space, agents, crowd, conflicts, plans, seeker, goal, steps)
        if (reaches and not tried) or (last > 0 and closes_up and spacing == errand.spacing):
            errand.reaches = write_way(space, crowd, lattice, seeker, last, errand) and reaches
        is_far = _NEAR_ROOM / 2 * spacing < room.away < math.inf and lattice.state[0].size > 0
        if reaches or spacing > errand.spacing or not is_far:
            break
        # The search ran out, and longer steps may get to the far side.
        steps, spacing = _DRAWN_STEPS, max(room.way_round / _STEPS_ROUND, 1.5 * spacing)
    if errand.count == UNPLANNED:
        _fail(agents, crowd, conflicts, plans, seeker.mover)


@fixed_kernel
def plan_detours(
    space: Space,
    walled: bool,
    agents: Agents,
    crowd: Movers,
    conflicts: Conflicts,
    plans: Plans,
    indices: Array,
    outline: Array,
    standoff: float,
) -> None:
    """Plan for some movers that share a free space and their target's outline, while the budget lasts."""
    for index in indices:
        me = crowd.movers[index]
        errand = conflicts.errands[me.row]
        while me.role != FREE and errand.count == UNPLANNED and plans.lattice.state[0].spent < plans.budget:
            seeker = Seeker(index, errand.spacing, walled, False, conflicts.dt, 0.0, 0.0, 0.0)
            forget_bodies(plans.lattice)
            if errand.purpose == REFUGE:
                find_refuge(
                    space, agents, crowd, conflicts, plans.lattice, seeker, plans.lanes, plans.troubled
                )
            elif errand.purpose >= MOVING_UP and not is_still_there(me, outline):
                take_part(crowd, me, FREE)
            else:
                goal = goal_of(agents, me, errand, outline, standoff)
                _plan_own(space, agents, crowd, conflicts, plans, seeker, goal)
