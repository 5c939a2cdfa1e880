"""Steers pedestrians, after the anticipation velocity model of Xu, Chraibi and Seyfried (2021).

A person sways aside from where those ahead will soon be, and walks at the speed that keeps a time gap to the
first of them. To that model this adds what doors need: people close up there, give the jambs a berth, and
back off for whoever is ahead. Lengths are in metres and times in seconds.
"""

import math
from typing import Any, NamedTuple

from ..follow.trips import Agents
from ..jit import Array, fixed_kernel, inline
from ..jit.lists import record
from ..motion.bodies import BodyClass, fits
from ..space.walls import Space
from .berth import along_walls, corner_ahead, off_walls, sees_pivot, take_lane, width_at_corner
from .movers import FREE, STANDING, Movers, length
from .neighbours import find_near
from .right_of_way import are_rivals, is_chase

# What a pedestrian remembers.
GAIT = record(
    sway="f8",  # the tangent of the angle by which it walks to the left of its way
    berth="f8",  # the free width at its next corner; negative if that is on its left
    lane="f8",  # how far from the inner wall it takes a bend, with the same sign; 0 away from one
    pivot=("f8", 2),  # the corner of that bend
    haste=("f8", 2),  # how far it has closed up, from 0 to 1. Ticks read the one and write the other by turns
)

# Someone whom a person heeds.
SEEN = record(
    x="f8",  # from the person to the other
    y="f8",
    apart="f8",
    gap="f8",
    at="i8",  # the other's index among the movers
    same_way="?",
    first="?",  # whether the other goes first, should they close in on one gap
)


class Habits(NamedTuple):
    """What was fitted to experiments, besides the time gap."""

    standoff: float = 0.115  # the gap at which a person stands still
    closing_up: float = 0.28  # the share of that, and of the time gap, that is left at a wide door
    wide_door: float = 2.4  # the free width from which people close up fully
    narrow_door: float = 0.37  # below that, they do so by this power of their share of it
    footing: float = 3.0  # and on stairs, or other slow ground, by this power of its speed
    caution: float = 1.4  # the multiple of its gaps, to people and to walls, that a cautious person keeps
    repulsion: float = 0.6  # the sway from one whom it is about to touch
    fading: float = 0.25  # the gap over which that falls by a factor of e
    shyness: float = 0.9  # the sway from a wall that it touches
    clearance: float = 0.2  # the gap at which that ends
    veering: float = 0.8  # the sway to the right before oncoming traffic, which makes lanes
    lane_keeping: float = 0.85  # the share of its distance from the inner wall that it keeps round a bend


class People(NamedTuple):
    """The first three are by row."""

    settings: Array  # records with `time_gap` and `cautious`
    walks: Array  # whether a row is a pedestrian
    gaits: Array  # GAIT
    habits: Habits


_SIGHT, _SIGHT_AHEAD = 1.1, 0.85  # the radius of the circle in which it heeds others, and where that is
_FORESIGHT = 0.5
_TURNING = 0.3  # the time over which a sway builds up
_MOST_SWAY = 1.0
_KEEP_RIGHT = 0.1  # how far to the wrong side oncoming people may be and still pass on the right
_PASSING = 0.3  # the share of its time gap that it keeps to those who do not go its way
_ROOM = 0.08  # the gap under which it backs off for one who goes first
_RECOIL = 0.1  # and how fast it does so at a touch, on top of the other's speed

_GLANCE = 0.25  # between looks at the width of the way
_CORNER_SIGHT = 8.0
_BERTH = 0.4  # the share of that width by which it aims off a corner
_COMPANY = 6.0  # with so many ahead, or more
_WIDEST_AIM = 0.5  # the sine of the angle
_ABREAST = 3.0  # with so many ahead, or more, it keeps its lane round a bend
_WIDEST_ARC = 0.9  # the sine of the angle by which it aims off the corner for that
_DOORWAY = 2.0  # how far before a corner it starts to close up
_CALMING = 10.0  # how long that takes to wear off
_REMOVE = 0.03  # the haste that is lost from each person to the one behind

_LULL = 1.5  # without progress by anybody in a throng, after which it is no longer a queue but a jam
_PATIENCE = 8.0  # how many times longer than other agents a person waits in a queue that moves


@inline
def _look_ahead(crowd: Movers, index: int, x: float, y: float, found: Array, seen: Array) -> int:
    """Fill `seen` with those whom a person heeds on its way along the unit vector (x, y), and count them."""
    me, here, count = crowd.movers[index], crowd.discs[index], 0
    near = find_near(crowd, index, here.x + _SIGHT_AHEAD * x, here.y + _SIGHT_AHEAD * y, _SIGHT, found)
    for at in found[:near]:
        other, one = crowd.movers[at], seen[count]
        one.at, one.x, one.y = at, crowd.discs[at].x - here.x, crowd.discs[at].y - here.y
        one.apart = length(one.x, one.y)
        one.gap = one.apart - me.radius - other.radius
        if one.apart == 0 or one.gap > me.left or is_chase(me, other):
            continue
        # Two that meet at a door from either side are bound the same way in the end.
        ends = me.bound_x * other.bound_x + me.bound_y * other.bound_y
        one.same_way = other.on_trip & ((ends > 0) | (x * other.want_x + y * other.want_y > 0))
        # The one behind heads for the other more than the other heads for it.
        lead = (x * one.x + y * one.y) * length(other.want_x, other.want_y)
        lead += other.want_x * one.x + other.want_y * one.y
        one.first = other.on_trip & ((lead > 0) | ((lead == 0) & (other.id < me.id)))
        count += not (other.kind == STANDING and are_rivals(me, other))
    return count


@inline
def _repulsion(crowd: Movers, habits: Habits, me: Any, x: float, y: float, seen: Array) -> float:
    """How hard those ahead turn a person to the left of the unit vector (x, y)."""
    speed, total = length(me.last_x, me.last_y), 0.0
    for one in seen:
        if one.x * x + one.y * y <= 0 or (one.same_way and not one.first):
            continue
        other, touch = crowd.movers[one.at], one.apart - one.gap
        soon_x = one.x + (other.last_x - speed * x) * _FORESIGHT
        soon_y = one.y + (other.last_y - speed * y) * _FORESIGHT
        along = (other.want_x * x + other.want_y * y) / max(length(other.want_x, other.want_y), 1e-9)
        left = x * soon_y - y * soon_x + _KEEP_RIGHT * max(-along, 0.0)
        gap = max((soon_x * one.x + soon_y * one.y) / one.apart - touch, 0.0) + max(abs(left) - touch, 0.0)
        # Dead ahead it is weak, or one who follows another would swing from side to side.
        side = math.copysign(min(0.1 + 4 * abs(left) / max(touch, 1e-9), 1.0), left)
        total -= side * (1.5 - along / 2) * math.exp(-gap / habits.fading)
    return habits.repulsion * total


@inline
def _headway(x: float, y: float, seen: Array, standoff: float, time_gap: float) -> tuple[float, bool]:
    """The speed that keeps a time gap along the unit vector (x, y), and whether a queue sets it."""
    least, queues = math.inf, False
    for one in seen:
        in_line = (one.x * x + one.y * y > 0) & (abs(x * one.y - y * one.x) < one.apart - one.gap)
        if in_line and (one.first or not one.same_way):
            # It never stops for those who go another way, or stand: they must be passed, or make way.
            gap = max(one.gap - standoff, 0.0) if one.same_way else max(one.gap, standoff) / _PASSING
            if gap < least:
                least, queues = gap, one.same_way
    return least / time_gap, queues


@inline
def _give_room(crowd: Movers, x: float, y: float, seen: Array) -> tuple[float, float]:
    """A velocity, less what lets those who go first get by. This is what breaks an arch across a gate."""
    for one in seen:
        if one.first and one.gap < _ROOM:
            other = crowd.movers[one.at]
            coming = max(-(other.urge_x * one.x + other.urge_y * one.y) / one.apart, 0.0)
            back = (coming + _RECOIL) * (1 - one.gap / _ROOM) / one.apart
            x, y = x - back * one.x, y - back * one.y
    return x, y


@inline
def _close_up(
    crowd: Movers, people: People, me: Any, away: float, ground: float, seen: Array, tick: int
) -> float:
    """The share of its usual gaps that a person keeps. It closes up near a corner that is so far `away`, the
    more the wider the way is there, and so do those behind it. `ground` multiplies its speed."""
    habits, gait = people.habits, people.gaits[me.row]
    haste = gait.haste[~tick & 1]
    if away < _DOORWAY:
        width = min(abs(gait.berth) / habits.wide_door, 1.0)
        haste = max(haste, min(2 - 2 * away / _DOORWAY, 1.0) * width**habits.narrow_door)
    for one in seen:
        haste = max(haste, people.gaits[crowd.movers[one.at].row].haste[tick & 1] - _REMOVE)
    gait.haste[~tick & 1] = haste
    if ground < 1:
        haste *= ground**habits.footing
    return habits.caution if people.settings[me.row].cautious else 1 - (1 - habits.closing_up) * haste


@inline
def _turned(x: float, y: float, sin: float) -> tuple[float, float]:
    cos = math.sqrt(1 - sin * sin)
    return cos * x - sin * y, cos * y + sin * x


@inline
def _keep_lane(
    habits: Habits, gait: Any, me: Any, here: Any, company: int, x: float, y: float
) -> tuple[float, float]:
    """A unit vector, turned so that it goes round a bend in the person's lane. Paths leave a corner as soon
    as they see past it, and all lanes would merge there. Before oncoming traffic it bears right instead."""
    to_x, to_y = gait.pivot[0] - here.x, gait.pivot[1] - here.y
    away = length(to_x, to_y)
    if to_x * me.want_x + to_y * me.want_y <= 0 or away > _CORNER_SIGHT or me.veer > 0:
        gait.lane = 0.0
        return x, y
    lane = min(habits.lane_keeping * min(company / _ABREAST, 1.0) * abs(gait.lane), me.left - away)
    if lane <= 0:
        return x, y
    sin = math.copysign(min(lane / away, _WIDEST_ARC), gait.lane)
    round_x, round_y = _turned(to_x / away, to_y / away, sin)
    return (round_x, round_y) if (x * round_y - y * round_x) * sin > 0 else (x, y)


@inline
def _course(
    space: Space, crowd: Movers, people: People, index: int, away: float, seen: Array, dt: float
) -> tuple[float, float, bool]:
    """The unit vector along which a person walks, and whether that is off its path."""
    me, here, habits = crowd.movers[index], crowd.discs[index], people.habits
    gait, free, push = people.gaits[me.row], length(me.want_x, me.want_y), 0.0
    aim = (
        _BERTH * min(len(seen) / _COMPANY, 1.0) * gait.berth / max(away, 1e-9)
        if away < _CORNER_SIGHT
        else 0.0
    )
    x, y = _turned(me.want_x / free, me.want_y / free, min(max(aim, -_WIDEST_AIM), _WIDEST_AIM))
    if gait.lane != 0:
        x, y = _keep_lane(habits, gait, me, here, len(seen), x, y)
    if len(seen):
        care = habits.caution if people.settings[me.row].cautious else 1.0
        clearance = care * habits.clearance
        push = _repulsion(crowd, habits, me, x, y, seen) - habits.veering * me.veer
        push += care * habits.shyness * off_walls(space, crowd.levels, me, here, clearance * x, clearance * y)
    gait.sway += (min(max(push, -_MOST_SWAY), _MOST_SWAY) - gait.sway) * -math.expm1(-dt / _TURNING)
    if push == 0 and abs(gait.sway) < 0.01:
        gait.sway = 0.0
    if aim == 0 and gait.sway == 0 and not (gait.lane != 0 and len(seen)):
        return x, y, False
    x, y = _turned(x, y, gait.sway / math.sqrt(1 + gait.sway**2))
    x, y = along_walls(space, crowd.levels, me, here, x, y)
    return x, y, True


@inline
def _walk(
    space: Space, agents: Agents, crowd: Movers, people: People, index: int, seen: Array, tick: int, dt: float
) -> None:
    """Choose a person's velocity. Its free speed is that which following wants, since ground may slow it."""
    me = crowd.movers[index]
    memory, free, away = crowd.memory[me.row], length(me.want_x, me.want_y), corner_ahead(agents, me.row)
    if (tick + me.id) % max(round(_GLANCE / dt), 1) == 0:
        gait, matters = people.gaits[me.row], len(seen) > 0 and away < _CORNER_SIGHT
        gait.berth, bends = width_at_corner(space, agents, me.row) if matters else (0.0, False)
        if bends:
            take_lane(space, agents, me.row, gait, away)
        elif gait.lane != 0 and not sees_pivot(space, agents, me.row, gait):
            gait.lane = 0.0
    share = _close_up(crowd, people, me, away, agents.footing[me.row].factor, seen, tick)
    x, y, turns = _course(space, crowd, people, index, away, seen, dt)
    time_gap = max(share * people.settings[me.row].time_gap, dt)
    most, queues = _headway(x, y, seen, share * people.habits.standoff, time_gap)
    if queues and me.lull < _LULL:  # Waiting one's turn is no conflict.
        memory.stalled, memory.fruitless = 0.0, max(memory.fruitless - dt * (1 - 1 / _PATIENCE), 0.0)
    to_x, to_y = _give_room(crowd, x * min(most, free), y * min(most, free), seen)
    me.swerves, me.chosen_x, me.chosen_y = turns or to_x != x * free or to_y != y * free, me.want_x, me.want_y
    if me.swerves:
        cut = free / max(length(to_x, to_y), free)
        me.chosen_x, me.chosen_y = to_x * cut, to_y * cut


@fixed_kernel
def steer_people(
    space: Space,
    agents: Agents,
    body_class: BodyClass,
    crowd: Movers,
    people: People,
    first: int,
    stop: int,
    found: Array,
    seen: Array,
    tick: int,
    dt: float,
) -> int:
    """Choose anew the velocities of the pedestrians of one class in a range of movers, and count them.

    One who stands, is in a conflict or is being pushed keeps what `steer` chose. `found` and `seen` are
    working memory of one length."""
    fitted = 0
    for index in range(first, stop):
        me = crowd.movers[index]
        if not (people.walks[me.row] and fits(agents.bodies, me.row, body_class)):
            continue
        fitted, memory, gait = fitted + 1, crowd.memory[me.row], people.gaits[me.row]
        gait.haste[~tick & 1] = max(gait.haste[tick & 1] - dt / _CALMING, 0.0)
        memory.lag = 0.0  # People do not hurry to make up lost ground.
        pushed = memory.dragged or memory.rank > crowd.settings[me.row].priority
        led = me.role != FREE or me.directed or me.diverted or me.drives
        free = length(me.want_x, me.want_y)
        if me.on_trip and me.yields and free > 0 and not (pushed or led):
            count = _look_ahead(crowd, index, me.want_x / free, me.want_y / free, found, seen)
            _walk(space, agents, crowd, people, index, seen[:count], tick, dt)
    return fitted
