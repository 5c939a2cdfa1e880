"""The places that a detour may end at, and whether any is left round a solid target."""

import math
from typing import Any, NamedTuple

from ..follow.trips import Agents, reach_of
from ..jit import Array, helper, inline
from ..jit.lists import signed
from ..planar import distance, nearest_on
from ..space.walls import Space, is_free
from .errands import MOVING_UP, Conflicts
from .lattice import Seeker
from .levels import sheet_x_near
from .movers import STEERED, Movers
from .neighbours import find_near
from .refuges import count_bound_for

ANY_FLOOR = -1
_SAMPLES = 4  # of the ground round a target, in each spacing


class Goal(NamedTuple):
    """Any place within `reach` of a point, or of an outline if there is one. An area's inside is nearest."""

    x: float
    y: float
    floor: int  # or ANY_FLOOR
    outline: Array  # (n, 2)
    standoff: float  # how near a body can come to it
    reach: float


class Room(NamedTuple):
    """A vacant place at a goal."""

    x: float
    y: float
    away: float  # in a straight line; infinite if there is none
    way_round: float  # the length of the way all round the goal


@helper
def gap_to(goal: Goal, x: float, y: float) -> tuple[float, float, float]:
    """The distance to a goal, negative inside it, and its nearest point."""
    outline, inside, last = goal.outline, False, len(goal.outline) - 1
    least, near_x, near_y = distance(x, y, goal.x, goal.y) if last < 0 else math.inf, goal.x, goal.y
    for corner in range(len(outline)):
        ax, ay, bx, by = outline[last, 0], outline[last, 1], outline[corner, 0], outline[corner, 1]
        px, py = nearest_on(ax, ay, bx, by, x, y)
        if distance(x, y, px, py) < least:
            least, near_x, near_y = distance(x, y, px, py), px, py
        inside ^= (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay)
        last = corner
    return -least if inside else least, near_x, near_y


@helper
def goal_of(agents: Agents, me: Any, errand: Any, outline: Array, standoff: float) -> Goal:
    """The room that a mover wants: at its home, at an outline, or at the end of its path."""
    hair = 1e-3 * errand.spacing
    if not me.on_trip and errand.purpose < MOVING_UP:
        return Goal(me.home_x, me.home_y, ANY_FLOOR, outline[:0], 0.0, hair)
    trip, distance_to_arrive = agents.trips[me.row], agents.settings[me.row].arrive_distance
    floor = signed(me.claim_floor)
    if len(outline) > 1 and trip.reaches:
        slack = hair if standoff > 0 else -50 * hair
        reach = standoff + distance_to_arrive + slack
        return Goal(me.claim_x, me.claim_y, floor, outline, standoff, reach)
    body = max(trip.spare, 0.0) if trip.reaches else 0.0
    reach = reach_of(agents, me.row) if trip.reaches else 0.0
    return Goal(me.claim_x, me.claim_y, floor, outline[:0], body, reach + 0.015 * body + hair)


@inline
def is_still_there(me: Any, outline: Array) -> bool:
    """Whether the target that a mover arrived at is where it was. A point or a body has one corner."""
    if not me.target:
        return True
    if len(outline) == 1:
        return distance(outline[0, 0], outline[0, 1], me.claim_x, me.claim_y) < me.radius / 4
    return len(outline) > 1


@helper
def is_vacant(
    crowd: Movers, conflicts: Conflicts, troubled: Array, near: Array, index: int, x: float, y: float
) -> bool:
    """Whether a mover could stay at a point: it is the home of nobody `near`, nor about to be anybody's."""
    for at in near:
        other = crowd.movers[at]
        touch = 0.9999 * (crowd.movers[index].radius + other.radius)
        if not other.on_trip and other.kind != STEERED and distance(x, y, other.home_x, other.home_y) < touch:
            return False
    return count_bound_for(crowd, conflicts, troubled, index, x, y) == 0


@inline
def _side(goal: Goal, corner: int) -> tuple[float, float, float, float]:
    """A corner of a goal, and the vector to the next."""
    if not len(goal.outline):
        return goal.x, goal.y, 0.0, 0.0
    x, y, after = goal.outline[corner, 0], goal.outline[corner, 1], (corner + 1) % len(goal.outline)
    return x, y, goal.outline[after, 0] - x, goal.outline[after, 1] - y


@helper
def look_for_room(
    space: Space, crowd: Movers, conflicts: Conflicts, troubled: Array, seeker: Seeker, goal: Goal
) -> Room:
    """The nearest vacant place round a goal. To look is far quicker than to search in vain, or at random.
    Sides are tried on both faces, and corners all round."""
    index, step, found = seeker.mover, seeker.spacing / _SAMPLES, conflicts.found
    nearest, way_round, here = math.inf, math.tau * goal.reach, crowd.discs[index]
    turns, best_x, best_y = math.ceil(way_round / step), goal.x, goal.y
    for corner in range(max(len(goal.outline), 1)):
        ax, ay, dx, dy = _side(goal, corner)
        size, square = math.hypot(dx, dy), math.atan2(dx, -dy)
        way_round += size
        for sample in range(-turns, 2 * int(size / step)):
            along = (sample // 2 + 1) * step / size if sample >= 0 else 0.0
            angle = square + sample % 2 * math.pi if sample >= 0 else sample * math.tau / turns
            x = ax + along * dx + goal.reach * math.cos(angle)
            y = ay + along * dy + goal.reach * math.sin(angle)
            away = distance(here.x, here.y, x, y)
            if away < nearest and (not seeker.walled or is_free(space, sheet_x_near(crowd, index, x, y), y)):
                near = found[: find_near(crowd, index, x, y, crowd.movers[index].radius + step, found)]
                if is_vacant(crowd, conflicts, troubled, near, index, x, y):
                    nearest, best_x, best_y = away, x, y
    return Room(best_x, best_y, nearest, way_round)
