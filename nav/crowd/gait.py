"""Steers pedestrians, after the anticipation velocity model of Xu, Chraibi and Seyfried (2021).

A person sways aside from where those ahead will soon be, and walks at the speed that keeps a time gap to the
first of them. To that model this adds what doors need: people close up near a corner of their way, and in
company they give the corner a berth. Lengths are in metres and times in seconds.
"""

import math
from typing import Any, NamedTuple

from ..follow.trips import Agents
from ..jit import Array, fixed_kernel, inline
from ..jit.lists import record
from ..motion.bodies import BodyClass, fits
from ..space.walls import Space
from .berth import along_walls, berth_at_corner, corner_ahead
from .movers import FREE, STANDING, Movers, Scratch, length
from .neighbours import find_near
from .right_of_way import are_rivals, is_chase

# What a pedestrian remembers.
GAIT = record(
    sway="f8",  # the tangent of the angle by which it walks to the left of its way
    berth="f8",  # how wide it takes the next corner; negative if it keeps to the right of it
    haste=("f8", 2),  # how far it has closed up, from 0 to 1. Ticks read the one and write the other by turns
)


class Habits(NamedTuple):
    door_gap: float = 0.45
    strength: float = 0.8
    fade: float = 0.2
    foresight: float = 0.5
    door_reach: float = 2.0
    calming: float = 3.0
    spread: float = 0.85
    berth: float = 0.4
    widest_angle: float = 0.5
    most_sway: float = 1.0
    keep_right: float = 0.1
    band: float = 1.0
    turning: float = 0.3
    sight: float = 2.2
    oncoming: float = 0.3
    room: float = 0.08
    give: float = 1.0
    recoil: float = 0.1
    aloof: float = 1.0


class People(NamedTuple):
    """The first three are by row."""

    settings: Array  # records with `time_gap` and `cautious`
    walks: Array  # whether a row is a pedestrian
    gaits: Array  # GAIT
    habits: Habits


_GLANCE = 0.25  # between looks at the width of the way
_LULL = 1.5  # without progress by anybody in a throng, after which it is no longer a queue but a jam
_PATIENCE = 8.0  # how many times longer than other agents a person waits in a queue that moves
_COMPANY = 6.0  # the people ahead at which a corner gets its whole berth


@inline
def _look_ahead(crowd: Movers, habits: Habits, index: int, x: float, y: float, found: Array) -> int:
    """Fill `found` with those whom a person heeds on its way along (x, y), and count them."""
    me, here, kept, half = crowd.movers[index], crowd.discs[index], 0, habits.sight / 2
    for at in found[: find_near(crowd, index, here.x + 0.8 * half * x, here.y + 0.8 * half * y, half, found)]:
        other = crowd.movers[at]
        if not (is_chase(me, other) or (other.kind == STANDING and are_rivals(me, other))):
            found[kept], kept = at, kept + 1
    return kept


@inline
def _same_way(me: Any, other: Any) -> bool:
    """Two that meet at a door from either side are bound the same way in the end."""
    ends = me.bound_x * other.bound_x + me.bound_y * other.bound_y
    return other.on_trip & ((ends > 0) | (me.want_x * other.want_x + me.want_y * other.want_y > 0))


@inline
def _is_behind(me: Any, other: Any, x: float, y: float) -> bool:
    """Whether a person heads for another, at (x, y) from it, more than the other heads for it."""
    mine, theirs = me.want_x * x + me.want_y * y, other.want_x * x + other.want_y * y
    lead = mine * length(other.want_x, other.want_y) + theirs * length(me.want_x, me.want_y)
    return lead > 0 if lead != 0 else me.id > other.id


@inline
def _give_room(
    crowd: Movers, habits: Habits, index: int, x: float, y: float, seen: Array
) -> tuple[float, float]:
    me, here = crowd.movers[index], crowd.discs[index]
    for at in seen:
        other, dx, dy = crowd.movers[at], crowd.discs[at].x - here.x, crowd.discs[at].y - here.y
        apart = length(dx, dy)
        gap = apart - me.radius - other.radius
        if gap < habits.room and apart > 0 and other.on_trip and _is_behind(me, other, dx, dy):
            coming = max(-(other.urge_x * dx + other.urge_y * dy) / apart, 0.0)
            back = (habits.give * coming + habits.recoil) * (1 - gap / habits.room)
            x, y = x - back * dx / apart, y - back * dy / apart
    return x, y


@inline
def _repulsion(crowd: Movers, habits: Habits, index: int, x: float, y: float, seen: Array) -> float:
    """How hard those ahead turn a person to the left of the unit vector (x, y)."""
    me, here, total = crowd.movers[index], crowd.discs[index], 0.0
    speed = length(me.last_x, me.last_y)
    for at in seen:
        other, dx, dy = crowd.movers[at], crowd.discs[at].x - here.x, crowd.discs[at].y - here.y
        apart, touch = length(dx, dy), me.radius + other.radius
        if dx * x + dy * y <= 0 or apart > me.left + touch:
            continue
        if habits.aloof > 0 and _same_way(me, other) and not _is_behind(me, other, dx, dy):
            continue
        soon_x = dx + (other.last_x - speed * x) * habits.foresight
        soon_y = dy + (other.last_y - speed * y) * habits.foresight
        gap = max((soon_x * dx + soon_y * dy) / apart - touch, 0.0)
        if gap < 8 * habits.fade:
            along = (other.want_x * x + other.want_y * y) / max(length(other.want_x, other.want_y), 1e-9)
            left = x * soon_y - y * soon_x + habits.keep_right * max(-along, 0.0)
            push = habits.strength * (1.5 - along / 2) * math.exp(-gap / habits.fade)
            total -= (
                math.copysign(push, left)
                * min(abs(left) / (touch / 4 + 1e-9) + 0.1, 1.0)
                * math.exp(-max(abs(left) - touch, 0.0) / habits.fade)
            )
    return total


@inline
def _headway(
    crowd: Movers, habits: Habits, index: int, x: float, y: float, seen: Array, time_gap: float
) -> tuple[float, bool]:
    """The speed that keeps a time gap along the unit vector (x, y), and whether a queue sets it."""
    me, here, most, queues = crowd.movers[index], crowd.discs[index], math.inf, False
    for at in seen:
        other, dx, dy = crowd.movers[at], crowd.discs[at].x - here.x, crowd.discs[at].y - here.y
        touch = me.radius + other.radius
        if dx * x + dy * y <= 0 or abs(x * dy - y * dx) >= habits.band * touch:
            continue
        apart, follows = length(dx, dy), _same_way(me, other)
        if (follows and not _is_behind(me, other, dx, dy)) or apart > me.left + touch:
            continue
        speed = max(apart - touch, 0.0) / time_gap
        if not follows:
            speed = max(apart - touch, 0.1) / (habits.oncoming * time_gap)
        if speed < most:
            most, queues = speed, follows
    return most, queues


@inline
def _haste(crowd: Movers, people: People, me: Any, away: float, seen: Array, tick: int, dt: float) -> float:
    """A person closes up near a corner that is so far `away`, or near others who do, and calms down after."""
    habits, now = people.habits, tick & 1
    haste = max(
        people.gaits[me.row].haste[now] - dt / habits.calming, min(2 - 2 * away / habits.door_reach, 1.0)
    )
    for at in seen:
        haste = max(haste, people.gaits[crowd.movers[at].row].haste[now] - (1 - habits.spread))
    return max(haste, 0.0)


@inline
def _turned(x: float, y: float, sin: float) -> tuple[float, float]:
    cos = math.sqrt(1 - sin * sin)
    return cos * x - sin * y, cos * y + sin * x


@inline
def _walk(
    space: Space,
    agents: Agents,
    crowd: Movers,
    people: People,
    index: int,
    found: Array,
    tick: int,
    dt: float,
) -> None:
    me, here, habits = crowd.movers[index], crowd.discs[index], people.habits
    gait, settings, memory = people.gaits[me.row], people.settings[me.row], crowd.memory[me.row]
    free = length(me.want_x, me.want_y)  # which is what the ground allows
    x, y = me.want_x / free, me.want_y / free
    seen, away = found[: _look_ahead(crowd, habits, index, x, y, found)], corner_ahead(agents, me.row)
    haste = gait.haste[~tick & 1] = _haste(crowd, people, me, away, seen, tick, dt)
    if (tick + me.id) % max(round(_GLANCE / dt), 1) == 0:
        share = habits.berth * min(len(seen) / _COMPANY, 1.0)
        gait.berth = share * berth_at_corner(space, agents, me.row) if share > 0 and away < 8 else 0.0
    sin = min(max(gait.berth / max(away, 1e-9), -habits.widest_angle), habits.widest_angle)
    x, y = _turned(x, y, sin)
    push = min(max(_repulsion(crowd, habits, index, x, y, seen), -habits.most_sway), habits.most_sway)
    gait.sway += (push - gait.sway) * -math.expm1(-dt / habits.turning)
    if push == 0 and abs(gait.sway) < 0.01:
        gait.sway = 0.0
    if sin != 0 or gait.sway != 0:
        x, y = _turned(x, y, gait.sway / math.sqrt(1 + gait.sway**2))
        x, y = along_walls(space, me, here, x, y)
    time_gap = settings.time_gap * (1.0 if settings.cautious else 1 - (1 - habits.door_gap) * haste)
    most, queues = _headway(crowd, habits, index, x, y, seen, max(time_gap, dt))
    if queues and me.lull < _LULL:
        memory.stalled, memory.fruitless = 0.0, max(memory.fruitless - dt * (1 - 1 / _PATIENCE), 0.0)
    vx, vy = _give_room(crowd, habits, index, x * min(most, free), y * min(most, free), seen)
    me.swerves = sin != 0 or gait.sway != 0 or vx != x * free or vy != y * free
    share = free / max(length(vx, vy), free)
    me.chosen_x, me.chosen_y = (vx * share, vy * share) if me.swerves else (me.want_x, me.want_y)


@fixed_kernel
def steer_people(
    space: Space,
    agents: Agents,
    body_class: BodyClass,
    crowd: Movers,
    people: People,
    first: int,
    stop: int,
    scratch: Scratch,
    tick: int,
    dt: float,
) -> int:
    """Choose anew the velocities of the pedestrians of one class in a range of movers, and count them.

    One who stands, is in a conflict or is being pushed keeps what `steer` chose."""
    fitted = 0
    for index in range(first, stop):
        me = crowd.movers[index]
        if not (people.walks[me.row] and fits(agents.bodies, me.row, body_class)):
            continue
        fitted, memory, gait = fitted + 1, crowd.memory[me.row], people.gaits[me.row]
        memory.lag = 0.0  # People do not hurry to make up lost ground.
        pushed = memory.dragged or memory.rank > crowd.settings[me.row].priority
        if (
            me.on_trip
            and me.role == FREE
            and me.yields
            and not (pushed or me.directed or me.diverted or me.drives)
        ):
            _walk(space, agents, crowd, people, index, scratch.found, tick, dt)
        else:
            gait.haste[~tick & 1] = max(gait.haste[tick & 1] - dt / people.habits.calming, 0.0)
    return fitted
