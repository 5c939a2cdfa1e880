"""Runs the passes over a crowd, and owns their memory."""

import functools
import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..follow import PathFollower
from ..geometry import Floats, Ints
from ..jit import Array
from ..jit.grid import graded, grid_over
from ..jit.lists import empty_lists, resized
from ..motion import BodyClass, Moves
from ..search.heap import ENTRY
from ..space import FreeSpace
from ..space.inflate import WALL
from ..space.walls import Space
from ..terrain import TerrainMap
from ..threads import shares, side_by_side
from .conflicts import resolve
from .detours import Plans, plan_detours
from .errands import DETOUR_POINTS, ERRAND, MOVING_UP, REFUGE, UNPLANNED, WAY_POINTS, Conflicts
from .gait import SEEN, People, steer_people
from .lattice import MOST_POINTS, POINT, SLOTS, STATE, Lattice
from .movers import (
    BOUND,
    DISC,
    ESCAPING,
    LEADING,
    MEMORY,
    MOVER,
    STALE,
    TILING,
    TILINGS,
    UNMARKED,
    WEDGED,
    Movers,
    Roll,
    Scratch,
)
from .muster import muster
from .progress import carry_out
from .refuges import LANE, MOST_LANES
from .roll import call_roll
from .separation import MOST_WALLS, separate
from .sorting import LEAST_BUCKETS, sort
from .steer import NOTES, steer
from .wading import wade

Result = TypeVar("Result")

_NO_GRID = graded(grid_over((0, 0, 1, 1), 1.0), np.zeros((0, 2)), 1.0)
_NO_WALLS = Space(_NO_GRID, 0.0, 0.0, empty_lists(0, WALL), np.zeros(0, np.int32))
_NO_ROWS, _NO_OUTLINE = np.zeros(0, np.int64), np.zeros((0, 2))
_LEAST_BUDGET = 2000  # of the points that detours may try in a tick; a large crowd gets a few more
_SIDES = 12  # of the polygon that stands for a marked body
_NO_CLASS = BodyClass(0.0, 0.0, 0)


class Crowd:
    """The bodies that avoid each other. A tick is `muster`; `plan` for those who need a detour; `steer`;
    `separate` for each free space; and `carry_out`."""

    def __init__(self, moves: Moves) -> None:
        self.threads, self.memory, self.errands = 1, np.zeros(0, MEMORY), np.zeros(0, ERRAND)
        self.digest = 0
        """Of the marked bodies: those that paths must be planned round. 0 if there is none."""
        self._moves, self._room = moves, 0

    def make_room(self, capacity: int) -> None:
        if len(self.memory) < capacity:
            self.memory, self.errands = resized(self.memory, capacity), resized(self.errands, capacity)

    def attach(
        self, settings: Array, navigates: Array, confined: Array, headings: tuple[Array, Array], rows: Ints
    ) -> None:
        """Work on these rows from now on. The flags say by row who has a trip, and whom walls stop;
        `headings` are who has one, and what it is."""
        self.make_room(len(settings))
        self._settings, self._flags, self._rows = settings, (navigates, confined, *headings), rows
        self._confined, self._budget = rows[confined[rows]], _LEAST_BUDGET + len(rows) // 8
        if (room := max(1 << len(rows).bit_length(), LEAST_BUCKETS)) != self._room:
            self._allot(room)
        self._roll = self._roll._replace(rows=rows)

    def muster(self, follower: PathFollower, tick: int, dt: float) -> Ints:
        """Note what each body wants, move the conflicts on, and return the rows that need a detour."""
        moves, self._agents, self._stuck, self.digest = self._moves, follower.agents, 0, 0
        by_row = self._settings, self.memory, moves.steps, *self._flags, moves.corners
        self._movers = Movers(*by_row, *self._sorted, self._agents.bodies.levels)
        given = self._agents, self._movers, self._roll
        self._present = sort(*given, dt)
        self._share(len(self._rows), lambda first, stop, _: muster(*given, first, stop, tick, dt))
        if not (troubled := call_roll(*given)):
            return _NO_ROWS
        self._troubled, unplanned = self._roll.troubled[:troubled], self._unplanned
        if follower.opened_at == tick:  # There may be room now for those who are wedged.
            rows = self._movers.movers["row"][self._troubled]
            self.errands["census"][rows[self.memory["marked"][rows] == WEDGED]] = STALE
        self._conflicts = Conflicts(self.errands, self._roll, self._way, self._found, tick, dt)
        count, self.digest = resolve(self._agents, self._movers, self._conflicts, self._troubled, unplanned)
        if not count:
            return _NO_ROWS
        self._lattice.state["spent"] = 0
        return self._movers.movers["row"][unplanned[:count]]

    @property
    def may_plan(self) -> bool:
        """Whether any of this tick's budget for detours is left."""
        return self._lattice.state["spent"][0] < self._budget

    def seeks_room(self, rows: Ints) -> Array:
        """Whether the detour of each of some rows may have to end at its target."""
        purpose = self.errands["purpose"][rows]
        return (purpose >= MOVING_UP) | ((purpose != REFUGE) & self.memory["on_trip"][rows])

    def claims(self, rows: Ints) -> Floats:
        """The (n, 2) places that some rows are going to, or came for."""
        return np.column_stack([self.memory["claim_x"][rows], self.memory["claim_y"][rows]])

    def plan(
        self, space: FreeSpace | None, rows: Ints, outline: Floats = _NO_OUTLINE, solid: bool = False
    ) -> None:
        """Plan detours for some rows in one free space, while the tick's budget lasts. `outline` is that of
        their target, which is entered unless it is `solid`."""
        ids = self._agents.bodies.ids
        indices = self._roll.places[np.searchsorted(ids[self._rows], ids[rows])]
        plans = Plans(self._lattice, self._lanes, self._queue, self._troubled, self._budget)
        walls, standoff = (space.arrays, space.margin * solid) if space else (_NO_WALLS, 0.0)
        given = self._agents, self._movers, self._conflicts, plans
        plan_detours(walls, space is not None, *given, indices, np.array(outline, order="C"), standoff)

    def steer(self, tick: int, dt: float, amend: Callable[[float], None] | None = None) -> Ints:
        """Choose each body's velocity, let `amend(dt)` change some, separate those whom no wall stops, and
        return the other rows."""
        movers, rows = self._movers, self._rows
        self._share(self._present, lambda first, stop, own: steer(movers, first, stop, own, tick, dt))
        if amend:
            amend(dt)
        self._moves.steered = rows
        if len(self._confined) < len(rows):
            self.separate(None, _NO_CLASS, dt)
        return self.present(self._confined)

    def steer_people(
        self, space: FreeSpace, body_class: BodyClass, people: People, tick: int, dt: float
    ) -> int:
        """After `steer`, choose anew for the pedestrians of one class, and return how many they are."""
        given = space.arrays, self._agents, body_class, self._movers, people

        def work(first: int, stop: int, own: Scratch) -> int:
            return steer_people(*given, first, stop, own.found, np.empty(len(own.found), SEEN), tick, dt)

        return sum(self._share(self._present, work))

    def present(self, rows: Ints) -> Ints:
        """Those of some rows that are in the crowd in this tick."""
        if self._present == len(self._rows):
            return rows
        return rows[~np.isin(rows, self._movers.movers["row"][self._present : len(self._rows)])]

    def separate(self, space: FreeSpace | None, body_class: BodyClass, dt: float) -> int:
        """Cut the steps of one class down to ones that touch nobody, and return how many are of it."""
        walls = _NO_WALLS if space is None else space.arrays
        given = walls, self._agents, body_class, self._movers, space is not None
        return sum(
            self._share(self._present, lambda first, stop, own: separate(*given, first, stop, own, dt))
        )

    def wade(self, terrain: TerrainMap, body_class: BodyClass, dt: float) -> None:
        """After `separate`, cut the steps of one class to the speed of the ground that they cross."""
        wade(terrain.arrays, terrain.space.arrays, self._agents, body_class, self._movers, self._present, dt)

    def carry_out(self, dt: float) -> None:
        """Hand on the steps, now that all are settled."""
        given = self._agents, self._movers, self._roll
        self._stuck = sum(
            self._share(len(self._rows), lambda first, stop, _: carry_out(*given, first, stop, dt))
        )

    def stuck(self) -> list[int]:
        """The ids of those who became stuck in this tick."""
        if not self._stuck:
            return []
        movers = self._movers.movers[: self._present]
        return np.sort(movers["id"][movers["stuck"]]).tolist()

    def marked(
        self, rows: Ints, settings: Array, radii: Floats, team: int, layers: int
    ) -> tuple[Ints, Floats]:
        """Of some rows, the marked ones that a body of a team and layers must go round, and a polygon round
        each."""
        why, own = self.memory["marked"][rows], settings[rows]
        stays = (why == WEDGED) | (own["team"] != team) | ~own["yields"]
        rows = rows[(why != UNMARKED) & stays & (own["layers"] & layers != 0)]
        angles = np.arange(_SIDES) * math.tau / _SIDES
        ring = np.column_stack([np.cos(angles), np.sin(angles)]) / math.cos(math.pi / _SIDES)
        middles = np.column_stack([self.errands["marked_x"][rows], self.errands["marked_y"][rows]])
        return rows, middles[:, None] + radii[rows, None, None] * ring

    def with_errands(self, rows: Ints) -> Ints:
        """Those of some rows that have ever been in a conflict, or marked."""
        errands = self.errands
        used = (
            (errands["origin"][rows] != 0)
            | (errands["marked_x"][rows] != 0)
            | (errands["marked_y"][rows] != 0)
        )
        return rows[used]

    def check(self, rows: Ints) -> None:
        """Raise a ValueError if what was restored for some rows would mislead a kernel."""
        errands, roles = self.errands[rows], self.memory["role"][rows]
        counts = (errands["count"] >= UNPLANNED) & (errands["count"] <= DETOUR_POINTS)
        sound = counts & (errands["next"] >= 0) & (errands["next"] <= DETOUR_POINTS)
        if not (
            sound & (roles >= 0) & (roles <= ESCAPING) & ((roles <= LEADING) | (errands["spacing"] > 0))
        ).all():
            raise ValueError("a body's detour, or its part in a conflict, is out of range")

    @functools.cached_property
    def _lattice(self) -> Lattice:
        points, heap = np.zeros(MOST_POINTS, POINT), np.zeros(4 * MOST_POINTS, ENTRY)
        near, natures = np.zeros((2, self._room), np.int64)
        return Lattice(np.zeros(1, STATE), points, np.zeros(SLOTS, np.int32), heap, near, natures)

    def _allot(self, room: int) -> None:
        """Make working memory for fewer than `room` movers, which is a power of two."""
        starts, heaps = np.zeros(2 * room + TILINGS * LEAST_BUCKETS + 3, np.int64), np.zeros(room)
        self._sorted = np.zeros(room, MOVER), np.zeros(room, DISC), starts, np.zeros(TILINGS, TILING), heaps
        places, troubled, self._unplanned, self._found, self._queue = np.zeros((5, room), np.int64)
        self._roll = Roll(_NO_ROWS, places, np.zeros(room), np.zeros(room, np.int8), troubled)
        self._room = room
        self._way, self._lanes = np.zeros((WAY_POINTS, 2)), np.zeros(MOST_LANES, LANE)
        self._scratch: list[Scratch] = []
        vars(self).pop("_lattice", None)

    def _share(self, count: int, work: Callable[[int, int, Scratch], Result]) -> list[Result]:
        """Call `work(first, stop, scratch)` on ranges that make up `count` movers, one for each thread."""
        ranges, room = shares(count, self.threads), self._room
        while len(self._scratch) < len(ranges):
            found, crossing, oncoming, near = np.zeros((4, room), np.uint32)
            bounds = np.zeros(room + MOST_WALLS, BOUND)
            self._scratch.append(Scratch(found, crossing, oncoming, near, bounds, np.zeros(2, NOTES)))
        return side_by_side(work, [(*each, own) for each, own in zip(ranges, self._scratch, strict=False)])
