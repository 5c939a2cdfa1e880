"""Steers each member of a formation toward its slot, in place of along its own path."""

import math
from typing import Any

from ..follow.stride import SPOT_TURN, Stride, is_vehicle, turn_rate_of, want_along
from ..follow.trips import (
    BROKEN,
    JOSTLED,
    MAY_IMPROVE,
    Agents,
    ask,
    can_walk_to,
    hit_ahead,
    is_level_with,
    is_walking,
    speed_of,
    waypoint,
)
from ..jit import Array, fixed_kernel, inline
from ..motion.bodies import BodyClass, fits
from ..motion.heading import wrapped
from ..planar import distance
from ..space.walls import Space
from .march import top_speed

_SNAP = 0.75  # the march, in rooms, in which a member makes up its distance from its slot


@inline
def _sees_slot(space: Space, agents: Agents, member: Any) -> bool:
    """A slot may cut a corner by a little."""
    x, y = agents.bodies.position[member.row, 0], agents.bodies.position[member.row, 1]
    dx, dy = member.slot_x - x, member.slot_y - y
    fraction, hit = hit_ahead(space, agents, member.row, dx, dy)
    in_sight = hit < 0 or (1 - fraction) * math.hypot(dx, dy) < 0.25 * agents.bodies.radius[member.row]
    return in_sight and is_level_with(agents, member.row, member.slot_x, member.slot_y, member.slot_floor)


@inline
def _toward_slot(member: Any, progress: Any, x: float, y: float, dt: float) -> tuple[float, float]:
    """The velocity of a member's slot, and what closes the gap. One that is ahead waits for its slot."""
    haste = min(progress.pace / (_SNAP * progress.room), 1 / dt)
    want_x = member.drift_x * progress.rate + (member.slot_x - x) * haste
    want_y = member.drift_y * progress.rate + (member.slot_y - y) * haste
    back = min(want_x * member.drift_x + want_y * member.drift_y, 0.0)
    back /= max(member.drift_x**2 + member.drift_y**2, 1e-300)
    return want_x - back * member.drift_x, want_y - back * member.drift_y


@inline
def _let_go(space: Space, agents: Agents, row: int, tick: int) -> None:
    """A member's own path may be far out of date by the time that it needs it."""
    trip = agents.trips[row]
    point = waypoint(agents, row, trip.next)
    clear = can_walk_to(space, agents, row, point.x, point.y, point.floor)
    if not clear or trip.next < agents.paths.heads[row].count - 1:
        ask(trip, MAY_IMPROVE if clear else BROKEN, tick)


@inline
def _within_limits(
    agents: Agents, stride: Stride, member: Any, want_x: float, want_y: float, dt: float
) -> tuple[float, float]:
    """The velocity nearest to the wanted one that a vehicle can turn to, and speed up or slow down to."""
    row, agent = member.row, agents.settings[member.row]
    speed, course = math.hypot(want_x, want_y), math.atan2(want_y, want_x)
    if stride.headed[row]:
        heading = stride.headings[row]
        error = wrapped(course - heading.angle) if speed > 1e-3 * speed_of(agents, row) else 0.0
        turn = min(max(error, -heading.turn_rate * dt), heading.turn_rate * dt)
        speed, course = speed * max(math.cos(error - turn), 0.0), heading.angle + turn
    elif speed == 0:
        course = math.atan2(member.drift_y, member.drift_x)
    speed = min(max(speed, member.speed - agent.acceleration * dt), member.speed + agent.acceleration * dt)
    speed = min(speed, agent.speed)  # which may just have been lowered
    stride.steps[row].pivots = speed == 0 and stride.headed[row]
    speed = max(speed, SPOT_TURN * speed_of(agents, row))
    return speed * math.cos(course), speed * math.sin(course)


@inline
def _want(agents: Agents, stride: Stride, row: int, x: float, y: float, dt: float) -> None:
    """Have a member want a velocity, and its trip expect that."""
    trip, step = agents.trips[row], stride.steps[row]
    agents.bodies.velocity[row, 0], agents.bodies.velocity[row, 1], trip.pace = x, y, math.hypot(x, y)
    trip.expected_x, trip.expected_y = step.from_x + x * dt, step.from_y + y * dt


@inline
def _lead(agents: Agents, stride: Stride, member: Any, progress: Any, dt: float) -> None:
    row, step = member.row, stride.steps[member.row]
    x, y = _toward_slot(member, progress, step.from_x, step.from_y, dt)
    share = min(top_speed(agents, stride, row) / max(math.hypot(x, y), 1e-300), 1.0)
    x, y = x * share, y * share
    if is_vehicle(agents, stride, row):
        x, y = _within_limits(agents, stride, member, x, y, dt)
    _want(agents, stride, row, x, y, dt)
    step.wanted_x, step.wanted_y, stride.corners.heads[row].count = x * dt, y * dt, 0
    agents.trips[row].pushed = JOSTLED


@inline
def _hold_back(agents: Agents, stride: Stride, member: Any, pace: float, dt: float) -> None:
    """Keep a member on its own path down to the formation's pace."""
    row, velocity = member.row, agents.bodies.velocity
    most = max(pace, member.speed - agents.settings[row].acceleration * dt)
    wanted = math.hypot(velocity[row, 0], velocity[row, 1])
    if wanted <= most * (1 + 1e-9):
        return
    if stride.corners.heads[row].count and turn_rate_of(stride, row) == math.inf:
        want_along(agents, stride, row, most * dt, dt)  # A share of the chord would end off the path.
        agents.trips[row].pace = most
    else:
        _want(agents, stride, row, velocity[row, 0] * most / wanted, velocity[row, 1] * most / wanted, dt)


@inline
def _steer(
    space: Space, agents: Agents, stride: Stride, member: Any, progress: Any, tick: int, dt: float
) -> None:
    row, position, marching = member.row, agents.bodies.position, progress.rate > 0
    was_led, member.led = member.led, marching and _sees_slot(space, agents, member)
    if member.led:
        _lead(agents, stride, member, progress, dt)
        return
    if was_led:
        _let_go(space, agents, row, tick)
    # One that has lost sight of its slot hurries after it.
    if (
        not marching
        or distance(position[row, 0], position[row, 1], member.slot_x, member.slot_y) < progress.room
    ):
        _hold_back(agents, stride, member, progress.pace, dt)


@fixed_kernel
def steer(
    space: Space,
    agents: Agents,
    paused: Array,
    body_class: BodyClass,
    stride: Stride,
    members: Array,
    state: Array,
    tick: int,
    dt: float,
) -> int:
    """Change the velocities of the MEMBERs of one class, and return how many are of it."""
    fitted = 0
    for member in members:
        row, velocity = member.row, agents.bodies.velocity
        if not fits(agents.bodies, row, body_class):
            continue
        fitted += 1
        if paused[row]:
            continue
        waits = velocity[row, 0] == 0 and velocity[row, 1] == 0  # as at a door
        if is_walking(agents, row) and not waits:
            _steer(space, agents, stride, member, state[0], tick, dt)
        member.speed = math.hypot(velocity[row, 0], velocity[row, 1])
    return fitted
