"""A crowd moves in plan. This is all that it knows of floors: who shares ground with whom, and whose walls
count."""

import math

from ..jit import Array, helper, inline
from ..planar import distance
from ..space.across import hit_across
from ..space.walls import Space
from ..zone.gates import floor_toward, leads_to, sheet_x, short_of_joins, way_round
from .movers import Movers


@inline
def floor_near(crowd: Movers, index: int, x: float, y: float) -> int:
    """The floor on which a mover would come to a point near it."""
    here, levels = crowd.discs[index], crowd.levels
    return (
        floor_toward(levels, levels.floor[crowd.movers[index].row], here.x, here.y, x, y)
        if levels.stride
        else 0
    )


@inline
def sheet_x_near(crowd: Movers, index: int, x: float, y: float) -> float:
    """Where a point near a mover lies on the sheet."""
    return sheet_x(crowd.levels, floor_near(crowd, index, x, y), x)


@inline
def is_level(crowd: Movers, index: int, x: float, y: float, to_x: float, to_y: float, floor: int) -> bool:
    """Whether a mover that went straight on from a point near it would come to another on a floor."""
    return leads_to(crowd.levels, floor_near(crowd, index, x, y), x, y, to_x, to_y, floor)


@inline
def wall_in_way(space: Space, crowd: Movers, index: int, x: float, y: float, dx: float, dy: float) -> int:
    """The wall that would stop a mover's step from a point near it, or -1."""
    return hit_across(
        space, crowd.levels, floor_near(crowd, index, x, y), x, y, dx, dy, crowd.movers[index].id
    )[1]


@inline
def _meet_over_join(crowd: Movers, index: int, at: int, inland: float) -> bool:
    """Whether two on different floors face each other over a join, or could touch round the end of one.
    The first is `inland` from any join."""
    me, other, here, there = crowd.movers[index], crowd.movers[at], crowd.discs[index], crowd.discs[at]
    levels, within_tick = crowd.levels, me.radius + other.radius + here.step + there.step
    if max(distance(here.x, here.y, there.x, there.y), within_tick) < inland:
        return False
    mine, theirs = levels.floor[me.row], levels.floor[other.row]
    if leads_to(levels, mine, here.x, here.y, there.x, there.y, theirs):
        return True
    return way_round(levels, mine, here.x, here.y, there.x, there.y, theirs) < within_tick


@helper
def keep_those_level(crowd: Movers, index: int, found: Array, count: int) -> int:
    """Drop from a list of movers those who are over or under one, and count the rest."""
    levels, here, mine = crowd.levels, crowd.discs[index], crowd.levels.floor[crowd.movers[index].row]
    kept, inland = 0, math.nan
    for at in found[:count]:
        level = levels.floor[crowd.movers[at].row] == mine
        if not level and math.isnan(inland):
            inland = short_of_joins(levels, mine, here.x, here.y)
        if level or _meet_over_join(crowd, index, at, inland):
            found[kept], kept = at, kept + 1
    return kept
