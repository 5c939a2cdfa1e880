"""How people keep off corners and walls. Shortest paths all graze the jambs, and would leave the middle of a
door unused."""

import math
from typing import Any

from ..follow.trips import Agents, hit_ahead, link_ahead, waypoint
from ..jit import helper, inline
from ..jit.grid import covers
from ..planar import distance
from ..space import NOTHING
from ..space.across import hit_across
from ..space.walls import Space
from ..zone.gates import Levels
from .movers import FAR, length

_WIDEST = 4.0  # metres: no way counts as wider
_RAYS, _FAN = 7, 0.4  # that measure a way's width, and the radians between them
_ROOMY = 1.6  # times the width of the way after a corner
_FEELER = 0.25  # metres ahead at which a wall starts to turn a person


@inline
def corner_ahead(agents: Agents, row: int) -> float:
    """How far off the next corner of a row's path is."""
    if agents.trips[row].next + 1 >= agents.paths.heads[row].count or link_ahead(agents, row):
        return FAR
    corner, position = waypoint(agents, row, agents.trips[row].next), agents.bodies.position
    return distance(position[row, 0], position[row, 1], corner.x, corner.y)


@helper
def width_at_corner(space: Space, agents: Agents, row: int) -> tuple[float, bool]:
    """The free width of the way at the next corner of a row's path, which is negative if the path turns left
    there; and whether that is a bend in a passage, and no door."""
    at, last = agents.trips[row].next, agents.paths.heads[row].count - 1
    first, radius = waypoint(agents, row, at), agents.bodies.radius[row]
    while at + 1 < last:  # A round corner has several waypoints.
        after = waypoint(agents, row, at + 1)
        if distance(first.x, first.y, after.x, after.y) > 2 * radius or after.link != NOTHING:
            break
        at += 1
    corner, after = waypoint(agents, row, at), waypoint(agents, row, at + 1)
    x, y = after.x - corner.x, after.y - corner.y
    turn = (first.x - agents.bodies.position[row, 0]) * y - (first.y - agents.bodies.position[row, 1]) * x
    on_join = first.floor != agents.bodies.levels.floor[row] and abs(turn) < 1e-3 * radius * length(x, y)
    if turn == 0 or on_join or not covers(space.grid, corner.x, corner.y):
        return 0.0, False
    side, width = -math.copysign(1.0, turn), _WIDEST
    for ray in range(_RAYS):
        angle = math.atan2(y, x) + side * math.pi / 2 + (ray - _RAYS // 2) * _FAN
        width = _reach(space, agents, row, corner, angle, width)
    # Before a bend the outer wall is about as near as after it. Before a door there is a room.
    behind = _reach(space, agents, row, corner, math.atan2(-y, -x), _ROOMY * width)
    return side * width, behind < _ROOMY * width


@helper
def _reach(space: Space, agents: Agents, row: int, start: Any, angle: float, most: float) -> float:
    """How far a row's body could go from a waypoint in a direction, up to a distance."""
    dx, dy, levels = most * math.cos(angle), most * math.sin(angle), agents.bodies.levels
    return most * min(
        hit_across(space, levels, start.floor, start.x, start.y, dx, dy, agents.bodies.ids[row])[0], 1.0
    )


@helper
def take_lane(space: Space, agents: Agents, row: int, gait: Any, away: float) -> None:
    """Have a GAIT remember the bend that is so far ahead, and how far from its inner wall the person is."""
    corner = waypoint(agents, row, agents.trips[row].next)
    levels = agents.bodies.levels
    position = agents.bodies.position
    gait.pivot[0], gait.pivot[1] = corner.x, corner.y
    if gait.lane * gait.berth > 0 and away < _ROOMY * abs(gait.berth):  # It is turning already.
        return
    x, y, scale = position[row, 0], position[row, 1], -gait.berth / max(away, 1e-9)
    dx, dy = (y - corner.y) * scale, (corner.x - x) * scale
    share = hit_across(space, levels, levels.floor[row], x, y, dx, dy, agents.bodies.ids[row])[0]
    gait.lane = min(share, 1.0) * gait.berth


@inline
def sees_pivot(space: Space, agents: Agents, row: int, gait: Any) -> bool:
    """One who is pushed back from a door loses sight of the bend behind it."""
    x, y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    return hit_ahead(space, agents, row, gait.pivot[0] - x, gait.pivot[1] - y)[1] < 0


@helper
def along_walls(space: Space, levels: Levels, me: Any, here: Any, x: float, y: float) -> tuple[float, float]:
    """A person's direction, turned so that it does not run into a wall just ahead."""
    if not covers(space.grid, here.x, here.y):
        return x, y
    fraction, hit = hit_across(
        space, levels, levels.floor[me.row], here.x, here.y, _FEELER * x, _FEELER * y, me.id
    )
    if hit < 0:
        return x, y
    wall = space.walls.items[hit]
    size = length(wall.bx - wall.ax, wall.by - wall.ay)
    along_x, along_y = (wall.bx - wall.ax) / size, (wall.by - wall.ay) / size
    onward = math.copysign(1 - fraction, along_x * me.want_x + along_y * me.want_y)
    x, y = fraction * x + onward * along_x, fraction * y + onward * along_y
    return x / max(length(x, y), 1e-9), y / max(length(x, y), 1e-9)


@helper
def off_walls(space: Space, levels: Levels, me: Any, here: Any, x: float, y: float) -> float:
    """How much nearer a wall is on a person's right than on its left, from -1 to 1. It faces along (x, y),
    and looks that far to each side."""
    if not covers(space.grid, here.x, here.y):
        return 0.0
    left = min(hit_across(space, levels, levels.floor[me.row], here.x, here.y, -y, x, me.id)[0], 1.0)
    return left - min(hit_across(space, levels, levels.floor[me.row], here.x, here.y, y, -x, me.id)[0], 1.0)
