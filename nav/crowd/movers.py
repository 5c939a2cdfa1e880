"""The records of the bodies that avoid each other."""

import math
from typing import Any, NamedTuple

from ..jit import Array, inline
from ..jit.lists import Lists, record
from ..motion.bodies import BodyClass
from ..zone.gates import Levels

# A mover walks somewhere, is steered by its owner, or stands.
WALKING, STEERED, STANDING = range(3)

# Its part in a conflict: none; going its own way, which others must clear; going round those who will not;
# going to a refuge, or waiting there; and going to one past the very body that it must make way for.
FREE, LEADING, DETOURING, YIELDING, ESCAPING = range(5)

# Why paths are planned round a body: they are not; it will not make way; it cannot.
UNMARKED, FIXED, WEDGED = range(3)

# Why one who waits looks for room: a neighbour has left, or it has not looked for a while.
BECKONED, CURIOUS = -1, -2

TROUBLED, HEAPED, ESCORTING = 1, 2, 4

CONTACTS = 8
MOVER = record(
    kind="i1",
    role="i1",
    yields="?",
    led="?",  # whether it has a target
    on_trip="?",  # whether it is walking a path, which makes its velocity ours to change
    homing="?",  # whether its target is a body or a point that may move
    resting="?",  # whether it stands at its home, or nearly
    waits="?",  # whether it has arrived behind others who were bound for the same thing
    diverted="?",  # whether a conflict has replaced what it wants
    drives="?",  # whether it can go only the way that it faces
    directed="?",  # whether it keeps to its way, and does not swerve
    dragged="?",  # whether rivals for its place are moving it, so that it will not go back
    away="?",  # whether it has left its home to make way
    unhurried="?",  # whether it stands or is going home, with nobody pushing it
    confined="?",  # whether walls stop it
    coasts="?",  # whether it keeps to what it chose last tick, unless it is drawn into a conflict
    # Steering sets these five, `chosen` and `contacts`.
    close="i1",  # how many it could touch within the tick; `contacts` lists them if they are fewer
    swerves="?",  # whether it chose anything but what it first wanted
    caught="?",  # whether it is as near its target's body as it can get
    beside="i4",  # a resting rival next to it, behind whom it may stop; or -1
    turns="?",  # whether it is a vehicle that has yet to face the way that it chose
    pushed="i1",  # what separation made of its step: ON_COURSE, JOSTLED or SCRAPED
    stuck="?",  # whether it has just become so
    layers="u4",  # those of the ground that it may walk on
    claim_floor="i4",
    team="i8",
    radius="f8",
    speed="f8",
    pickup="f8",  # the most speed that it can gain in a tick
    want_x="f8",  # the velocity that it would take if it were alone
    want_y="f8",
    pace="f8",  # the share of that velocity which it made good last tick
    left="f8",  # how far it has to go
    priority="f8",  # its own, or a little more than that of a friend who follows it
    rank="f8",  # that, or the rank of whoever is pushing it; infinite if it never yields
    clout="f8",  # among equal ranks: 0 at rest, 1 under way, and less at each remove from one who pushes
    veer="f8",  # how hard it is bearing right, from 0 to 1
    lull="f8",  # how long ago it, or any walker before it in a throng, last got further than ever
    beat="f8",  # the time in which it walks its radius, by which its habits are timed
    moment="f8",  # the time by which its conflicts are timed: that of a stride, or of a turn
    last_x="f8",  # the velocity that it took last tick
    last_y="f8",
    urge_x="f8",  # and the one that it tried to take
    urge_y="f8",
    chosen_x="f8",  # the one that it tries to take now
    chosen_y="f8",
    step_x="f8",  # the step that it was asked to take, and then the one that separation leaves it
    step_y="f8",
    bound_x="f8",  # from it to the end of its path
    bound_y="f8",
    home_x="f8",  # where it stood before it made way
    home_y="f8",
    claim_x="f8",  # the place that it is going to, or came for
    claim_y="f8",
    target="i8",  # the id of what it is going to, or came for
    id="i8",
    row="i8",
    contacts=("u4", CONTACTS),
)

# What a mover remembers from tick to tick. MOVER describes the fields that both have.
MEMORY = record(
    last_x="f8",
    last_y="f8",
    urge_x="f8",
    urge_y="f8",
    swerve_x="f8",  # what it is adding to its velocity to pass others
    swerve_y="f8",
    veer="f8",
    expected_x="f8",  # where its last step ended
    expected_y="f8",
    home_x="f8",
    home_y="f8",
    farthest="f8",  # from its home, since it left
    claim_x="f8",
    claim_y="f8",
    target="i8",
    rank="f8",
    clout="f8",
    shoved="f8",  # the speed of whoever is pushing it
    lag="f8",  # how far it has fallen behind, to be made up in company
    gain="f8",  # how far it has got in the last `stalled` seconds
    stalled="f8",
    lull="f8",
    left="f8",
    best="f8",  # the least that it has had left on this trip
    fruitless="f8",  # how long it has been stalled since it last bettered that
    trying="f8",  # and how much of that was with others making way for it
    since="i8",  # the tick at which its trip began or ended, or at which it was beckoned
    handicap="i4",  # and the ticks that are added to that in the order of precedence
    epoch="i4",  # changes when whoever is making way for it need do so no longer
    role="i1",
    strikes="i1",  # how often it has tried in vain since it last got further
    marked="i1",
    company="i1",  # how many rest next to one who waits; negative while it means to look for room
    on_trip="?",
    sent="?",  # whether its claim is the end of a path, and not just where it stands
    homing="?",
    away="?",
    dragged="?",
    ousted="?",  # whether that home is at its target, which it will touch again when it is back
    swerves="?",
)

# A mover keeps to velocities, or steps, whose part along the unit vector (x, y) is at most `most`.
BOUND = record(x="f8", y="f8", most="f8")

# All that a look for neighbours reads, kept apart so that it stays in cache.
# `step` is the farthest that it can go in this tick; negative if it is absent.
DISC = record(x="f8", y="f8", radius="f4", step="f4", layers="u4")

# Movers of like size share a tiling, so that a few giants do not widen the buckets for all. Buckets of one
# width tile the plane, and are numbered along rows of `columns`, modulo `buckets`, from `first` on.
TILING = record(
    per_unit="f8",
    columns="i8",
    buckets="i8",  # 0 if it is not in use
    first="i8",
    radius="f8",  # the greatest among its movers
    step="f8",
    reach="f8",
    count="i8",
)
TILINGS = 4

TOP_SPEED = 1.2  # as a share of a mover's own speed
REACH = 3.2  # in radii: two heed each other within this of each, and their steps
HOMING = 0.5  # the most clout that a mover has on its way back to where it stood
STUCK_SECONDS = 3.0
HOPELESS = 320.0  # moments without getting further than before

# In place of a digest of the marked bodies, which is even.
STALE = 1  # a trip is to be searched for again
GIVEN_UP = 3  # but not this one, until the marks change
CREEP = 1e-6  # a vehicle that turns on the spot wants less than this share of its speed
FAR = 1e300
BLINK = 0.1  # seconds
_SHORT_TICK = 0.2  # in beats


class Movers(NamedTuple):
    """The first eight are by row. Movers and discs are in order of buckets, and within one in order of ids.

    After the buckets of the tilings comes one for the absent."""

    settings: Array  # records with `priority`, `yields`, `team` and `layers`
    memory: Array  # MEMORY
    steps: Array  # STEP
    navigates: Array  # whether a row has a trip
    confined: Array  # whether walls stop it
    headed: Array  # whether it has a heading
    headings: Array  # records with `angle` and `turn_rate`
    corners: Lists  # the WAYPOINTs that each move means to pass
    movers: Array  # MOVER
    discs: Array  # DISC
    starts: Array  # where each bucket starts in both
    tilings: Array  # TILING, the finest first
    heaps: Array  # by bucket of the finest, the sum of the squared radii of those who came for a place in it
    levels: Levels


class Roll(NamedTuple):
    """The bodies in id order."""

    rows: Array
    places: Array  # the index of each among the movers
    steps: Array  # as in DISC
    notes: Array  # whether each is TROUBLED, HEAPED and ESCORTING
    troubled: Array  # the indices of those who are in a conflict, may be about to be, or are marked


class Scratch(NamedTuple):
    """One thread's working memory."""

    found: Array  # indices of movers, with room for all
    crossing: Array
    oncoming: Array
    near: Array
    bounds: Array  # BOUND, likewise
    notes: Array  # two NOTES


@inline
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline
def reach_of(disc: Any) -> float:
    return REACH * disc.radius + disc.step


@inline
def by_compass(x: float, y: float) -> float:
    """Of two streams that meet, the one for which this is greater goes first."""
    return 0.8 * x + 0.6 * y


@inline
def is_of_class(mover: Any, body_class: BodyClass) -> bool:
    sized = (body_class.least < mover.radius) & (mover.radius <= body_class.radius)
    return mover.confined & sized & (mover.layers == body_class.layers)


@inline
def stride_of(mover: Any) -> float:
    """The length by which a mover's progress is measured: its radius, but points have one too."""
    return max(mover.radius, BLINK * mover.speed)


@inline
def period_of(mover: Any, dt: float) -> int:
    """The ticks between a mover's looks round. Where they are short, it saves every other one."""
    return 2 if dt < _SHORT_TICK * mover.beat else 1


@inline
def is_looking(mover: Any, tick: int, dt: float) -> bool:
    return (tick + mover.id) & (period_of(mover, dt) - 1) == 0


@inline
def stand_by(crowd: Movers, mover: Any) -> None:
    """Have a mover stand for this tick, whatever it wanted."""
    mover.kind, mover.clout, mover.left = STANDING, crowd.memory[mover.row].clout, 0.0
    mover.diverted, mover.resting, mover.want_x, mover.want_y = True, False, 0.0, 0.0
