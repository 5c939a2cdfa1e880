"""Cuts each chosen move down to one that can touch nobody.

Two movers split the gap between them along a line, and each keeps to its own side of that line for the whole
tick. Standing still always does so, so there is always an answer, and no two ever overlap or pass through.
"""

import math
from typing import Any

from ..follow.trips import JOSTLED, ON_COURSE, SCRAPED, Agents
from ..jit import Array, fixed_kernel, helper, inline, prefetch
from ..jit.grid import covers
from ..jit.lists import span
from ..motion.bodies import BodyClass
from ..space.across import hit_across
from ..space.walls import Space
from ..zone.gates import Levels, plan_x_near
from .movers import (
    CONTACTS,
    TOP_SPEED,
    Movers,
    Scratch,
    is_of_class,
    length,
)
from .neighbours import find_neighbours
from .progress import is_at_rim

MOST_WALLS = 4
_GRIP = 3  # the higher, the less a vehicle slips sideways
_GLANCING = 0.3  # the least share of a retreat that must lie along a wall, to be turned along it


@inline
def _split_gaps(crowd: Movers, index: int, scratch: Scratch, dt: float) -> int:
    """Fill the BOUNDs on a mover's step, and return how many there are."""
    me, here, count, bounds = crowd.movers[index], crowd.discs[index], 0, scratch.bounds
    listed = me.close < CONTACTS
    for each in range(me.close if listed else find_neighbours(crowd, index, 1.0, scratch.found)):
        at = me.contacts[each] if listed else scratch.found[each]
        other, there = crowd.movers[at], crowd.discs[at]
        x, y, touch = there.x - here.x, there.y - here.y, me.radius + other.radius
        apart = length(x, y)
        gap = max(apart - touch, 0.0)
        # Bodies that were put on top of each other must be free to come apart.
        if gap >= TOP_SPEED * (me.speed + other.speed) * dt or apart < 0.8 * touch or touch == 0:
            continue
        x, y = x / apart, y / apart
        mine = max(me.chosen_x * x + me.chosen_y * y, 0.0) * dt
        theirs = max(-other.chosen_x * x - other.chosen_y * y, 0.0) * dt
        if mine + theirs <= gap:
            most = mine + (gap - mine - theirs) / 2
        elif me.rank != other.rank:
            most = min(mine, gap) if me.rank > other.rank else max(gap - theirs, 0.0)
        else:
            most = gap * mine / (mine + theirs)
        bound, count = bounds[count], count + 1
        bound.x, bound.y, bound.most = x, y, most
    return count


@helper
def _nearest_within(bounds: Array, want_x: float, want_y: float) -> tuple[float, float]:
    """The step nearest to a wanted one that keeps all bounds. It is no longer than the wanted one."""
    x, y = want_x, want_y
    for index in range(len(bounds)):
        bound = bounds[index]
        if x * bound.x + y * bound.y > bound.most:
            # The answer is now on this bound's line, within the stretch that the earlier ones leave.
            low, high = -math.inf, math.inf
            for earlier in bounds[:index]:
                slope = earlier.y * bound.x - earlier.x * bound.y
                room = earlier.most - bound.most * (earlier.x * bound.x + earlier.y * bound.y)
                if slope > 1e-9:
                    high = min(high, room / slope)
                elif slope < -1e-9:
                    low = max(low, room / slope)
            along = min(max(want_y * bound.x - want_x * bound.y, low), high)
            x, y = bound.most * bound.x - along * bound.y, bound.most * bound.y + along * bound.x
    return x, y


@helper
def _share_within(bounds: Array, x: float, y: float) -> float:
    """How much of a step keeps all bounds."""
    share, rounding = 1.0, 1e-8 * (abs(x) + abs(y))
    for bound in bounds:
        toward = x * bound.x + y * bound.y
        if toward > bound.most + rounding:
            share = min(share, bound.most / toward)
    return share


@inline
def _means_to_move(me: Any) -> bool:
    """One that does not is given no bounds, and so must stand still."""
    return me.chosen_x != 0 or me.chosen_y != 0


@inline
def _aim(crowd: Movers, me: Any, here: Any, dt: float) -> tuple[float, float]:
    """The straight step that a mover tries. A long one stops at its path's corner, which it would cut."""
    corners = crowd.corners.heads[me.row]
    if me.speed * dt > 2 * me.radius and corners.count and not me.diverted and _means_to_move(me):
        corner = crowd.corners.items[corners.start]
        steers = int(crowd.memory[me.row].stalled / (3 * dt)) % 2  # Held up, it tries each way by turns.
        if not steers and length(corner.x - here.x, corner.y - here.y) > 1e-3 * me.speed * dt:
            return corner.x - here.x, corner.y - here.y
    return me.chosen_x * dt, me.chosen_y * dt


@inline
def _turned_along(wall: Any, x: float, y: float, most: float) -> tuple[float, float]:
    """The step along a wall's BOUND that gets as far as another does, unless that is nearly square to it."""
    along, size = y * wall.x - x * wall.y, length(x, y)
    if abs(along) <= _GLANCING * size:
        return x, y
    size = min(max(size * size / along, -most), most)
    return -size * wall.y, size * wall.x


@inline
def _keep_off(space: Space, levels: Levels, wall: Any, here: Any, bound: Any) -> None:
    """Fill in the BOUND that keeps a step from a DISC on its side of a wall's skin."""
    size = length(wall.bx - wall.ax, wall.by - wall.ay)
    bound.x, bound.y = (wall.ay - wall.by) / size, (wall.bx - wall.ax) / size
    away = (plan_x_near(levels, wall.ax, here.x) - here.x) * bound.x + (wall.ay - here.y) * bound.y
    bound.most = max(away - space.skin, 0.0)


@inline
def _step(
    space: Space,
    levels: Levels,
    walled: bool,
    me: Any,
    here: Any,
    bounds: Array,
    count: int,
    aim_x: float,
    aim_y: float,
    dt: float,
) -> tuple[float, float, bool]:
    """The step that a mover takes, and whether a wall had a say. Were a wall left to the clamp, the slide
    along it could end in a neighbour."""
    # One that never yields on its path is held up, but not turned.
    first = 0 if me.yields or me.directed or not me.on_trip else count
    # An idler is left to hold up whoever drives it along a wall, and so to be asked to a refuge.
    driven_back = (me.on_trip or me.homing) and aim_x * me.want_x + aim_y * me.want_y <= 0
    for walls in range(MOST_WALLS):
        x, y = _nearest_within(bounds[first : count + walls], aim_x, aim_y)
        share = _share_within(bounds[:count], x, y)
        x, y = x * share, y * share
        hit = (
            hit_across(space, levels, levels.floor[me.row], here.x, here.y, x, y, me.id)[1] if walled else -1
        )
        if hit < 0:
            return x, y, walls > 0
        bound = bounds[count + walls]
        _keep_off(space, levels, space.walls.items[hit], here, bound)
        if walls == 0 and not (me.directed or me.drives) and driven_back:
            # It must get away as fast as it meant to, though the wall turns it.
            aim_x, aim_y = _turned_along(bound, aim_x, aim_y, TOP_SPEED * me.speed * dt)
    return 0.0, 0.0, True


@inline
def _keeps_its_way(agents: Agents, crowd: Movers, me: Any, here: Any, bounds: Array) -> bool:
    """Whether a mover is on its path and keeps its bounds, corners and all."""
    if not me.on_trip or agents.trips[me.row].pushed != ON_COURSE:
        return False
    share = _share_within(bounds, me.step_x, me.step_y)
    for at in span(crowd.corners, me.row):
        corner = crowd.corners.items[at]
        share = min(share, _share_within(bounds, corner.x - here.x, corner.y - here.y))
    return share == 1


@inline
def _meets_wall(space: Space, crowd: Movers, me: Any, here: Any) -> bool:
    """Whether the first leg of a mover's own step does, as when a building has just cut its path."""
    x, y, corners = me.step_x, me.step_y, crowd.corners.heads[me.row]
    if corners.count:
        x, y = crowd.corners.items[corners.start].x - here.x, crowd.corners.items[corners.start].y - here.y
    return hit_across(space, crowd.levels, crowd.levels.floor[me.row], here.x, here.y, x, y, me.id)[1] >= 0


@fixed_kernel
def separate(
    space: Space,
    agents: Agents,
    body_class: BodyClass,
    crowd: Movers,
    walled: bool,
    first: int,
    stop: int,
    scratch: Scratch,
    dt: float,
) -> int:
    """Settle the steps of a range of movers: with `walled`, of those that are confined and of one class;
    otherwise of those that are not confined. Returns how many there are."""
    fitted, bounds = 0, scratch.bounds
    for index in range(first, stop):
        prefetch(crowd.movers, index + 2 * crowd.tilings[0].columns)
        me, here = crowd.movers[index], crowd.discs[index]
        if not (is_of_class(me, body_class) if walled else not me.confined):
            continue
        fitted, count = fitted + 1, 0
        me.pushed = ON_COURSE
        if me.close and _means_to_move(me):
            count = _split_gaps(crowd, index, scratch, dt)
        inside, turned = walled and covers(space.grid, here.x, here.y), me.swerves or me.away
        if count and not turned:
            keeps = _keeps_its_way(agents, crowd, me, here, bounds[:count])
            turned = not keeps or (inside and _meets_wall(space, crowd, me, here))
        if turned:
            (x, y), scraped = _aim(crowd, me, here, dt), False
            # A walker who can touch nobody is left to the clamp.
            if count or not me.on_trip or me.diverted or me.drives:
                x, y, scraped = _step(space, crowd.levels, inside, me, here, bounds, count, x, y, dt)
            if me.drives and not me.directed:  # Turned aside, it slows down until it faces that way.
                kept = min(length(x, y) / max(length(me.chosen_x, me.chosen_y) * dt, 1e-300), 1.0) ** _GRIP
                x, y = x * kept, y * kept
            me.step_x, me.step_y, me.pushed = x, y, SCRAPED if scraped else JOSTLED
        if me.beside >= 0 and not is_at_rim(space, walled, crowd, index):
            me.beside = -1
    return fitted
