"""What terrain does to a walk. These kernels run before and after the plain ones, and leave what those need
in each agent's FOOTING, so that a world of bare ground never compiles them."""

import math
from typing import Any

from ..jit import Array, fixed_kernel, helper, inline
from ..motion.bodies import BodyClass, fits
from ..planar import distance
from ..space.inflate import NOTHING
from ..space.walls import TOUCH, Space
from ..terrain.across import cost_across, share_across
from ..terrain.rates import Rates, next_piece, rate_along
from ..zone.gates import Levels, floor_toward, sheet_x
from .rejoin import is_its_turn, is_near_corner, put_on_leg
from .stride import Stride, turn_rate_of
from .trips import (
    MAY_IMPROVE,
    ON_COURSE,
    Agents,
    ask,
    can_walk_to,
    is_walking,
    link_ahead,
    passable,
    sheet_x_near,
    waypoint,
)
from .walk import take_up_path

_RETURN_TICKS = 4  # between an agent's looks at whether it has been pushed onto dearer ground
_MOST_CUTS = 4  # the waypoints that it may leave out in one tick
_RETHINK_SECONDS = 1.0  # between a chaser's looks for a cheaper way than the straight one
# In radii:
_BERTH = 0.75  # how far inside the cheaper ground, since a path runs along the very edge of that
_CUT_COST = 0.25  # the further walk that leaving a waypoint out may be worth


@helper
def _factor_along_path(rates: Rates, space: Space, agents: Agents, row: int, stride: float) -> float:
    """How many times a stride an agent gets along its path, in the time that the stride takes on bare
    ground. Past the path's end it is taken to go on as it was."""
    x, y, index = agents.bodies.position[row, 0], agents.bodies.position[row, 1], agents.trips[row].next
    speed, left, length, first = 1.0, stride, 0.0, index
    floor = agents.bodies.levels.floor[row]
    while index < agents.paths.heads[row].count:
        point = waypoint(agents, row, index)
        if index > first and point.link != NOTHING:
            break
        leg = distance(x, y, point.x, point.y)
        # It looks no further than it may get, since a leg can cross the whole map.
        share = min((2 * left * speed + TOUCH * space.eps) / max(leg, 1e-300), 1.0)
        dx, dy = (point.x - x) * share, (point.y - y) * share
        end, _, speed = next_piece(rates, space, sheet_x(agents.bodies.levels, floor, x), y, dx, dy, 0.0)
        piece = end * share * leg
        if piece >= left * speed:
            break
        left, length = left - piece / speed, length + piece
        if end * share == 1:
            x, y, floor, index = point.x, point.y, point.floor, index + 1
        else:
            x, y = x + end * dx, y + end * dy
    return speed if length == 0 else (length + left * speed) / stride


@inline
def _cost_by(
    rates: Rates, space: Space, agents: Agents, row: int, by_x: float, by_y: float, end: Any
) -> float:
    """What it costs an agent to go to a waypoint by way of a point."""
    levels, x, y = agents.bodies.levels, agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    there = cost_across(rates, space, levels, levels.floor[row], x, y, by_x, by_y)
    floor = floor_toward(levels, levels.floor[row], x, y, by_x, by_y)
    return there + cost_across(rates, space, levels, floor, by_x, by_y, end.x, end.y)


@helper
def _return_to_leg(
    rates: Rates, space: Space, agents: Agents, row: int, index: int, cost: float, lead: float
) -> bool:
    """Have an agent on ground of some cost head for the leg from a waypoint, at the angle of least cost, if
    that pays; but at least `lead` ahead. Else one that is pushed off a road would wade beside it all the way
    to the next bend."""
    start, end = waypoint(agents, row, index), waypoint(agents, row, index + 1)
    x, y, radius = agents.bodies.position[row, 0], agents.bodies.position[row, 1], agents.bodies.radius[row]
    leg = distance(start.x, start.y, end.x, end.y)
    if end.link != NOTHING or leg <= TOUCH * space.eps:
        return False
    ux, uy = (end.x - start.x) / leg, (end.y - start.y) / leg
    along, off = (x - start.x) * ux + (y - start.y) * uy, (y - start.y) * ux - (x - start.x) * uy
    middle_x = sheet_x(agents.bodies.levels, start.floor, (start.x + end.x) / 2)
    sine = rate_along(rates, space, middle_x, (start.y + end.y) / 2, leg * ux, leg * uy)[0] / cost
    if sine >= 1:
        return False
    along += max(abs(off) * sine / math.sqrt(1 - sine * sine), lead)
    if not 0 < along < leg:
        return False
    ahead = waypoint(agents, row, agents.trips[row].next)
    now = _cost_by(rates, space, agents, row, ahead.x, ahead.y, end)
    for berth in (math.copysign(_BERTH * radius, -off), 0.0):
        to_x, to_y = start.x + along * ux - berth * uy, start.y + along * uy + berth * ux
        if (
            _cost_by(rates, space, agents, row, to_x, to_y, end) < now - _CUT_COST * radius * cost
            and can_walk_to(space, agents, row, to_x, to_y, start.floor)
            and passable(space, agents, row, to_x, to_y, end.x, end.y)
        ):
            put_on_leg(agents, row, index, to_x, to_y)
            return True
    return False


@helper
def _farthest_cut(rates: Rates, space: Space, agents: Agents, row: int, cost: float) -> int:
    """The last waypoint to which the straight way costs hardly more than the path."""
    x, y, index = agents.bodies.position[row, 0], agents.bodies.position[row, 1], agents.trips[row].next
    slack = (_CUT_COST * agents.bodies.radius[row] + TOUCH * space.eps) * cost
    levels = agents.bodies.levels
    for _ in range(min(_MOST_CUTS, agents.paths.heads[row].count - 1 - index)):
        corner, after = waypoint(agents, row, index), waypoint(agents, row, index + 1)
        straight = cost_across(rates, space, levels, levels.floor[row], x, y, after.x, after.y)
        if (
            after.link != NOTHING
            or straight > _cost_by(rates, space, agents, row, corner.x, corner.y, after) + slack
        ):
            break
        index += 1
    return index


@inline
def _keep_to_cheap_ground(
    rates: Rates, space: Space, agents: Agents, row: int, turn_rate: float, tick: int, dt: float
) -> None:
    """For an agent that may be off its path."""
    trip, x, y = agents.trips[row], agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    stride, returns = agents.settings[row].speed * dt, (tick + trip.id) % _RETURN_TICKS == 0
    lead = max(agents.bodies.radius[row], stride, 2 * agents.settings[row].speed / turn_rate)
    cuts = turn_rate < math.inf or is_its_turn(agents, row, tick, stride) or is_near_corner(agents, row)
    if not (returns or cuts):
        return
    cost = rate_along(rates, space, sheet_x_near(agents, row, x, y), y, 0.0, 0.0)[0]
    last = agents.paths.heads[row].count - 1
    if returns or stride > agents.bodies.radius[row]:
        for index in range(min(trip.next, last - 1), max(trip.next - 2, -1), -1):
            if _return_to_leg(rates, space, agents, row, index, cost, lead):
                break
    farthest = _farthest_cut(rates, space, agents, row, cost) if cuts else trip.next
    agents.footing[row].farthest = farthest


@inline
def _may_home(
    rates: Rates, space: Space, agents: Agents, row: int, least: float, tick: int, dt: float
) -> bool:
    """Whether a chaser may make straight for its target: it may over even ground, though now and then it
    looks whether a cheaper way has come to pay."""
    trip, position = agents.trips[row], agents.bodies.position
    x = position[row, 0]
    y = position[row, 1]
    to_x = position[trip.target_row, 0]
    to_y = position[trip.target_row, 1]
    if not distance(trip.target_x, trip.target_y, to_x, to_y) < 1e100:
        return False
    if agents.bodies.levels.floor[row] != agents.bodies.levels.floor[trip.target_row]:
        return False
    from_x = sheet_x_near(agents, row, x, y)
    done, cost, _ = next_piece(rates, space, from_x, y, to_x - x, to_y - y, 0.0)
    while done < 1:
        done, further, _ = next_piece(rates, space, from_x, y, to_x - x, to_y - y, done)
        if further != cost:
            return False
    moves = trip.target_x != to_x or trip.target_y != to_y
    if moves and cost > least and (tick - trip.searched) * dt >= _RETHINK_SECONDS:
        ask(trip, MAY_IMPROVE, tick)
    return True


@fixed_kernel
def find_footing(
    rates: Rates,
    space: Space,
    agents: Agents,
    body_class: BodyClass,
    stride: Stride,
    rows: Array,
    least_cost: float,
    tick: int,
    dt: float,
) -> None:
    """Fill in the FOOTING of those of some rows that are of a class."""
    for row in rows:
        x, y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
        if not (fits(agents.bodies, row, body_class) and abs(x) + abs(y) < 1e100):
            continue
        trip, footing, length = agents.trips[row], agents.footing[row], agents.settings[row].speed * dt
        if not (is_walking(agents, row) and length > 0):
            footing.factor = rate_along(rates, space, sheet_x_near(agents, row, x, y), y, 0.0, 0.0)[1]
            continue
        footing.farthest = trip.next
        rate = turn_rate_of(stride, row)
        moved = abs(x - trip.expected_x) + abs(y - trip.expected_y) > TOUCH * space.eps
        if (rate < math.inf or moved or trip.pushed != ON_COURSE) and not (
            trip.door or link_ahead(agents, row)
        ):
            _keep_to_cheap_ground(rates, space, agents, row, rate, tick, dt)
        footing.taken_up = not (trip.door or trip.held)
        if footing.taken_up:  # It may make for another waypoint, and the ground that way decides its speed.
            take_up_path(space, agents, row, tick, dt)
        if trip.target and trip.homing and trip.next == agents.paths.heads[row].count - 1:
            footing.homes = _may_home(rates, space, agents, row, least_cost, tick, dt)
        else:
            footing.homes = False
        footing.factor = _factor_along_path(rates, space, agents, row, length)


@inline
def share_in_time(
    rates: Rates,
    space: Space,
    levels: Levels,
    row: int,
    x: float,
    y: float,
    dx: float,
    dy: float,
    stride: float,
) -> float:
    """How much of a straight step can be made in the time that a stride takes on bare ground."""
    if not abs(dx) + abs(dy) > TOUCH * space.eps:
        return 1.0
    share = share_across(rates, space, levels, levels.floor[row], x, y, dx, dy, stride)
    return share if share < 1 - 1e-6 else 1.0


@fixed_kernel
def cut_steps(
    rates: Rates, space: Space, agents: Agents, body_class: BodyClass, stride: Stride, rows: Array, dt: float
) -> None:
    """Cut the straight steps that some rows want, off their paths, to what the ground there allows."""
    for row in rows:
        if fits(agents.bodies, row, body_class) and is_walking(agents, row):
            trip, step, velocity = agents.trips[row], stride.steps[row], agents.bodies.velocity
            x, y, dx, dy = step.from_x, step.from_y, velocity[row, 0] * dt, velocity[row, 1] * dt
            corners, length, first = stride.corners.heads[row], math.hypot(dx, dy), 0.0
            if corners.count:  # A vehicle may roll straight on past one.
                corner = stride.corners.items[corners.start]
                first = distance(x, y, corner.x, corner.y)
                bent = first + distance(corner.x, corner.y, x + dx, y + dy) > length * (1 + 1e-9)
                if corners.count > 1 or bent:
                    continue
            share = share_in_time(
                rates, space, agents.bodies.levels, row, x, y, dx, dy, agents.settings[row].speed * dt
            )
            if share < 1:
                corners.count *= first <= share * length
                velocity[row, 0], velocity[row, 1] = velocity[row, 0] * share, velocity[row, 1] * share
                step.wanted_x, step.wanted_y, trip.pace = dx * share, dy * share, trip.pace * share
                trip.expected_x, trip.expected_y = x + dx * share, y + dy * share


@helper
def surcharge(rates: Rates, space: Space, agents: Agents, row: int) -> float:
    """How much more the rest of a row's path costs than it would on bare ground."""
    x, y, total = agents.bodies.position[row, 0], agents.bodies.position[row, 1], 0.0
    levels, floor = agents.bodies.levels, agents.bodies.levels.floor[row]
    if not abs(x) + abs(y) < 1e100:
        return 0.0
    for index in range(agents.trips[row].next, agents.paths.heads[row].count):
        point = waypoint(agents, row, index)
        if point.link == NOTHING or index == agents.trips[row].next:
            cost = cost_across(rates, space, levels, floor, x, y, point.x, point.y)
            total += cost - distance(x, y, point.x, point.y)
        x, y, floor = point.x, point.y, point.floor
    return total


@fixed_kernel
def appraise(rates: Rates, space: Space, agents: Agents, rows: Array) -> None:
    """Fill in the surcharges of some rows."""
    for row in rows:
        agents.footing[row].surcharge = surcharge(rates, space, agents, row)
