"""Keeps each body's last valid position, and clamps its move from there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..geometry import Floats, Ints, Point
from ..jit import Array
from ..jit.lists import PoolFull, resized, with_room
from ..motion import Bodies, BodyClass, Moves
from ..space import FreeSpace
from ..zone import Zone
from .anchors import ANCHOR, coast, drop_discs, drop_walled_discs
from .push import Pusher, Shift, push
from .rooms import JUST_PUT, Past, Rooms
from .sweep import CROSSED, EVENT, HANDED_OVER, NOT_FINITE, PROGRESS, STRANDED, Sweep, sweep_moves

_MOST_BOXES = 16  # more changes than this count as one box round them all
_AFRESH = np.zeros(0, np.uint32)


@dataclass(slots=True)
class Outcome:
    """What the clamp did beyond moving bodies, by their ids."""

    handed_over: list[tuple[Ints, Ints, Ints]] = field(default_factory=list)  # with the old and new cells
    displaced: dict[int, tuple[Point, Point]] = field(default_factory=dict)  # from where to where
    crossed: list[int] = field(default_factory=list)  # those that have been on another floor
    not_finite: list[int] = field(default_factory=list)


class Clamp:
    """Slides moves along the walls of a free space, and hands bodies over between a zone's cells.

    Anchors are on the sheet, like the walls. Positions, corners and bends are in plan."""

    def __init__(self, zone: Zone, moves: Moves) -> None:
        self.outcome: Outcome | None = None
        """What has happened since its reader last took it."""
        self.wants_handovers: Callable[[], bool] = lambda: True
        """Whether that reader has any use for them."""
        self._zone, self._moves, self._anchors = zone, moves, np.zeros(0, ANCHOR)
        self.stood = np.zeros(0)
        """By row, the radius with which each body last stood free, or JUST_PUT."""
        self._numbers: dict[BodyClass, int] = {}

    def attach(self, bodies: Bodies, cells: Array, rows: Ints) -> None:
        """Work on these columns from now on. `cells` has records whose `cell` is each body's."""
        self._make_room(len(cells))
        self._bodies, self._cells, self._others = bodies, cells, np.empty_like(rows)
        self._events, self._progress = np.empty(2 * len(rows), EVENT), np.zeros(1, PROGRESS)
        self._moves.bends.heads["count"][:-1] = 0

    def anchors_of(self, rows: Ints) -> Floats:
        """The last valid positions of some rows."""
        return np.column_stack([self._anchors["x"][rows], self._anchors["y"][rows]])

    def in_plan(self, points: Floats) -> Floats:
        """Where some anchors are in plan."""
        return self._zone.floors.in_plan(points) if self._zone.floors else points

    def anchor(self, rows: Ints | int, points: Floats, capacity: int = 0) -> None:
        """Start the next moves of some rows from these points."""
        self._make_room(capacity)
        anchors = self._anchors
        (anchors["x"][rows], anchors["y"][rows]), anchors["space"][rows] = points.T, 0
        self.stood[rows] = JUST_PUT

    def note_changes(self, rows: Ints, polygons: list[Floats]) -> None:
        """Say that the ground under some polygons is no longer what it was."""
        margin = 1.1 * max((each.radius for each in self._numbers), default=0.0) + 64 * self._zone.eps
        for polygon in polygons if len(polygons) <= _MOST_BOXES else [np.concatenate(polygons)]:
            x0, y0 = (polygon.min(axis=0) - margin).tolist()
            x1, y1 = (polygon.max(axis=0) + margin).tolist()
            if (floors := self._zone.floors) and floors.joins_in((x0, y0, x1, y1)):
                # It reaches over a join, onto other floors' parts of the sheet.
                x0, x1 = float(floors.left), float(floors.left + floors.stride * len(floors.names))
            drop_discs(self._anchors, rows, (x0, y0, x1, y1))

    def note_recut_walls(self) -> None:
        """Say that outlines have been cut anew. A wall far from the cut may then round differently."""
        drop_walled_discs(self._anchors)

    def push(self, space: FreeSpace, body_class: BodyClass, rows: Ints, shifts: Mapping[int, Shift]) -> int:
        """Have obstacles that have moved sweep the bodies of one class, and return how many rows are of it.
        The moves that those mean to make then start from where they were swept to."""
        starts, moving = self.anchors_of(rows), np.array(sorted(shifts), np.int64)
        ends = starts.copy()
        for obstacle, shift in shifts.items():
            pusher = Pusher(shift, space.grow(space.obstacles[obstacle], obstacle)[0], moving)
            push(space.arrays, pusher, self._bodies, body_class, rows, starts, ends)
        if len(swept := np.flatnonzero(np.hypot(*(ends - starts).T) > 0)):
            self._displace(rows[swept], starts[swept], ends[swept], space.touch)
        return body_class.count_among(self._bodies, rows)

    def clamp(
        self,
        space: FreeSpace,
        body_class: BodyClass,
        rows: Ints,
        dt: float,
        past: Callable[[BodyClass], Past],
    ) -> int:
        """Clamp the moves of those of some rows that are of a class, and return how many are."""
        moves, number = self._moves, self._numbers.setdefault(body_class, len(self._numbers) + 1)
        heads, measures = (moves.corners.heads, moves.bends.heads), (number, space.eps, space.arrays.skin)
        fitted, others = coast(
            self._bodies, body_class, self._anchors, heads, moves.made, rows, measures, dt, self._others
        )
        if others and len(stranded := self._sweep(space, number, self._others[:others], dt)):
            self._sweep(space, number, self._free(space, stranded, past(body_class)), dt)
        return fitted

    def extend(self, space: FreeSpace, body_class: BodyClass, rows: Ints, dt: float) -> None:
        """Clamp what some rows of one class have moved since they were clamped in this tick."""
        moves, number = self._moves, self._numbers.setdefault(body_class, len(self._numbers) + 1)
        made, moves.corners.heads["count"][rows] = moves.made[rows], 0
        self._sweep(space, number, rows, dt, moves.bends.heads["count"].copy())
        moves.made[rows] += made

    def _make_room(self, capacity: int) -> None:
        if len(self._anchors) < capacity:
            self._anchors, self.stood = resized(self._anchors, capacity), resized(self.stood, capacity)

    def _sweep(self, space: FreeSpace, number: int, rows: Ints, dt: float, kept: Array = _AFRESH) -> Ints:
        """Sweep some rows' moves, and return the rows that stand outside free space."""
        moves, cells, report = self._moves, self._zone.cell_map, (self._events, self._progress)
        while True:
            sweep = Sweep(
                self._anchors,
                self.stood,
                space.radius,
                self._cells,
                moves.made,
                moves.corners,
                moves.bends,
                kept,
                *report,
            )
            try:
                count = sweep_moves(space.arrays, number, cells, self._bodies, sweep, rows, dt)
                return self._take_events(self._events[:count]) if count else rows[:0]
            except PoolFull:
                moves.bends = with_room(moves.bends)

    def _take_events(self, events: Array) -> Ints:
        ids, rows, kinds = self._bodies.ids, events["row"], events["kind"]
        handed = kinds == HANDED_OVER
        if np.count_nonzero(handed) == len(rows) and not self.wants_handovers():
            return rows[:0]
        outcome = self.outcome = self.outcome or Outcome()
        outcome.handed_over.append(
            (ids[rows[handed]], events["cell"][handed], self._cells["cell"][rows[handed]])
        )
        if handed.all():
            return rows[:0]
        outcome.crossed += ids[rows[kinds == CROSSED]].tolist()
        outcome.not_finite += ids[rows[kinds == NOT_FINITE]].tolist()
        self._put_back(rows[kinds == NOT_FINITE])
        return rows[kinds == STRANDED]

    def _put_back(self, rows: Ints) -> None:
        self._bodies.position[rows] = self.in_plan(self.anchors_of(rows))
        self._moves.made[rows] = self._moves.corners.heads["count"][rows] = 0

    def _displace(self, rows: Ints, origins: Floats, points: Floats, touch: float) -> None:
        """Start some moves from elsewhere. What a body meant to go in that direction is part of the push."""
        pushes, steps = points - origins, self._bodies.position[rows] - self.in_plan(origins)
        shared = np.clip((steps * pushes).sum(axis=1) / (pushes**2).sum(axis=1), 0, 1)
        self._bodies.position[rows] = self.in_plan(points) + steps - shared[:, None] * pushes
        stood, self._moves.corners.heads["count"][rows] = self.stood[rows], 0
        self.anchor(rows, points)
        self.stood[rows], far = stood, np.hypot(*pushes.T) > touch
        self._tell(rows[far], origins[far], points[far])

    def _free(self, space: FreeSpace, rows: Ints, past: Past) -> Ints:
        """Move anchors to free points in their own rooms, and return the rows for which anything is free. A
        body that was only touching a wall goes on with its move; any other loses it."""
        origins = self.anchors_of(rows)
        nearest, moved, _ = space.settle(origins)
        points = Rooms(space, past).ways_out(origins, self.stood[rows], nearest)
        self.anchor(rows, points)
        far, freed = moved > space.touch, np.isfinite(moved)
        self._put_back(rows[far])
        if floors := self._zone.floors:  # The nearest ground is on another floor if its own is all built on.
            self._bodies.levels.floor[rows] = floors.floor_at(points)
        self._tell(rows[far & freed], origins[far & freed], points[far & freed])
        if floors and self.outcome:
            self.outcome.crossed += self._bodies.ids[rows[far & freed]].tolist()
        return rows[freed]

    def _tell(self, rows: Ints, origins: Floats, points: Floats) -> None:
        """Note that some bodies were displaced. One that is so twice is told of once."""
        displaced = (outcome := self.outcome or Outcome()).displaced
        for body, origin, point in zip(
            self._bodies.ids[rows].tolist(),
            self.in_plan(origins).tolist(),
            self.in_plan(points).tolist(),
            strict=True,
        ):
            displaced[body] = (displaced[body][0] if body in displaced else tuple(origin), tuple(point))
        self.outcome = outcome
