"""Nothing leaves free space.

The walls that stop a body are the cells' polygons, seen from within: each stretch of a polygon's side that no
other polygon covers. A seam between two cells is therefore no wall.

>>> import shapely
>>> zone = Zone.from_cells({1: (0, 0), 2: (8, 4), 3: (0, 8)}, links=[(1, 2), (2, 3)], cell_size=(4, 2))
>>> polygons = [shapely.Polygon(polygon) for cell in zone.cells for polygon in cell.polygons]
>>> shapely.union_all(polygons).boundary.equals(shapely.union_all(zone.borders()))
True

A `FreeSpace` sets those borders, and the obstacles' outlines, off by the body's radius, and files them by
place. A move so meets only the few walls of the cells that it passes, however fast it is. (Shrinking each
polygon by itself would lose the inside of every bend.) Where the move ends is then tested against the
polygons of the body's own cell, and it is handed over if it has left them or has entered another cell's
diamond.
"""

from typing import Any

import numpy as np

from ..components import (
    CellChanged,
    CellRef,
    Displaced,
    Link,
    Obstacle,
    Position,
    Region,
    Teleported,
    Terrain,
)
from ..components.floors import Lifted
from ..components.motion import OnLink
from ..components.navigation import Constrained
from ..ecs import Phase, System
from ..ecs.bulk import Batched
from ..nav import FreeSpace, Zone
from ..nav.clamp import JUST_PUT, Clamp, Past
from ..nav.geometry import Floats, Ints
from ..nav.motion import BodyClass
from .shared.body_classes import ForEachClass, bodies_of
from .shared.ground import Ground
from .shared.hulls import Hulls
from .shared.moves import WorldMoves
from .shared.saved import check_keys, refusing_damage, saved_array, saved_rows
from .shared.saved_edits import load_edits, save_edits
from .shared.shifts import Shifts

_NOWHERE = np.full(2, np.nan)


class ZoneConstraintSystem(System):
    """Clamps the move of each entity that has a CellRef, from its last valid position and whichever system
    made it. A blocked move slides, and an obstacle that moves pushes.

    Sends CellChanged, FloorChanged, and Displaced for an entity that it has to free."""

    phase = Phase.CONSTRAIN

    def __init__(self, zone: Zone) -> None:
        self.zone = zone

    def ready(self) -> None:
        world = self.world
        self._ground, self._moves = world.resource(Ground), world.resource(WorldMoves)
        self._ground.stand_on(self.zone, self)
        self._clamp, self._revision = Clamp(self.zone, self._moves), -1
        self._hulls = world.resource(Hulls)
        self._moves.clamped += 1
        self._clamp.wants_handovers = lambda: world.listening(CellChanged)
        self._unread, self._for_each_class = self._ground.log.reader(), ForEachClass(world)
        self._recent, self._shifts = self._ground.log.reader(), Shifts(world)  # since bodies were last freed
        start = Batched(lambda signal: self._start(signal.entity), self._start_each)
        world.connect(Constrained, start, immediate=True)
        for jump in (Teleported, Lifted):
            world.connect(jump, lambda signal: self._anchor(signal.entity), immediate=True)
        for entity, _ in world.query(CellRef):
            self._start(entity)

    def _left_world(self) -> None:
        self._moves.clamped -= 1
        self._ground.leave(self)

    @property
    def real_velocity(self) -> Floats:
        """By row, how fast each constrained entity moved in the last tick. Velocity keeps what was asked."""
        self._moves.make_room(self.world.capacity)
        return self._moves.made

    def process(self, dt: float) -> None:
        self._catch_up()
        self._moves.drop_missed_corners(self._position)
        rows, carriers = self._hulls.apart(self._grounded())
        self._for_each_class(rows, lambda each: self._clamp_class(each, rows))
        for body_class, space, alone in self._hulls.each(carriers, self._ground):
            self._clamp.clamp(space, body_class, alone, dt, self._past)
        self._recent.edits.clear()
        try:
            self._moves.finish()
        finally:
            if self._clamp.outcome:
                self._announce()

    def _clamp_again(self, rows: Ints) -> None:
        """Clamp what has been added to the moves of some constrained rows since this system ran."""
        self._catch_up()
        rows, carriers = self._hulls.apart(np.setdiff1d(rows, self._aloft(), assume_unique=True))
        announced = self._moves.bends.heads["count"].copy()
        for body_class, space, alone in self._hulls.each(carriers, self._ground):
            self._clamp.extend(space, body_class, alone, self.world.dt)
        for body_class, group in self._ground.classes.among(rows).items():
            self._clamp.extend(self._ground.space_as_logged(body_class), body_class, group, self.world.dt)
        if self._clamp.outcome:
            self._announce(announced)

    def state(self) -> dict[str, Any]:
        rows = self.world.rows(CellRef)
        ids, cells = self.world.ids[rows], self.world.column(CellRef)["cell"][rows]
        return {
            "entities": ids,
            "anchors": self._clamp.anchors_of(rows),
            "cells": cells,
            "radii": self._clamp.stood[rows],
            "edits": save_edits(self.world, self._recent),
            "shifts": save_edits(self.world, self._shifts),
        }

    def restore(self, state: dict[str, Any]) -> None:
        with refusing_damage(self):
            check_keys(state, "entities", "anchors", "cells", "radii", "edits", "shifts")
            rows = saved_rows(self.world, state, "entities", CellRef)
            anchors = saved_array(state, "anchors", float, len(rows), 2)
            cells = saved_array(state, "cells", np.int64, len(rows))
            if not (np.isfinite(anchors).all(axis=1) | np.isnan(anchors).all(axis=1)).all():
                raise ValueError("an entity's last valid position is not finite")
            radii = saved_array(state, "radii", float, len(rows))
            if not (np.isfinite(radii) & ((radii >= 0) | (radii == JUST_PUT))).all():
                raise ValueError("the radius with which an entity last stood free is not a size")
            load_edits(self.world, self._recent, state["edits"])
            load_edits(self.world, self._shifts, state["shifts"])
        self._clamp.anchor(rows, anchors)
        self._clamp.stood[rows] = radii
        self.world.column(CellRef)["cell"][rows] = cells

    def _aloft(self) -> Ints:
        """The rows on scripted links."""
        return np.union1d(self._moves.aloft, self._by_hand) if len(self._by_hand) else self._moves.aloft

    def _grounded(self) -> Ints:
        """The constrained rows, but for those that a script has moved off the start of its link."""
        if not len(aloft := self._aloft()):
            return self._rows
        moved = (self._position[aloft] != self._clamp.in_plan(self._clamp.anchors_of(aloft))).any(axis=1)
        return self._rows[~np.isin(self._rows, aloft[moved])]

    def _clamp_class(self, body_class: BodyClass, rows: Ints) -> int:
        walls = self._ground.space_as_logged(body_class)  # the cells' borders and the obstacles, as above
        return self._clamp.clamp(walls, body_class, rows, self.world.dt, self._past)

    def _past(self, body_class: BodyClass) -> Past:
        """The ground as it was, for a class, when bodies were last freed."""
        edits = sorted(self._recent.edits.values(), key=lambda edit: edit.entity)
        olds = {edit.entity: edit.on(body_class.layers)[0] for edit in edits if edit.kind is Obstacle}
        fallen = [edit.old.points for edit in edits if edit.kind is Region and edit.old]
        return Past({entity: old and old.points for entity, old in olds.items()}, fallen)

    def _push(self) -> None:
        motions = self._shifts.take_motions()

        def push(each: BodyClass, space: FreeSpace, rows: Ints) -> int:
            felt = ((entity, shift) for entity, shift, layers in motions if layers & each.layers)
            shifts = {entity: shift for entity, shift in felt if entity in space.obstacles}
            return self._clamp.push(space, each, rows, shifts)

        rows, carriers = self._hulls.apart(self._grounded())
        self._for_each_class(rows, lambda each: push(each, self._ground.space_as_logged(each), rows))
        for carrier in self._hulls.each(carriers, self._ground):
            push(*carrier)

    def _catch_up(self) -> None:
        """Take in the entities that have come and gone, the edits of the ground, and its pushes."""
        world = self.world
        if self._revision != world.revision:
            self._rows, self._position = world.rows(Position, CellRef), world.column(Position)
            self._by_hand = world.rows(OnLink, CellRef)
            self._moves.make_room(world.capacity)
            self._clamp.attach(bodies_of(world), world.column(CellRef), self._rows)
            self._revision = world.revision
        self._ground.catch_up()
        if self._unread.edits:
            edits = [edit for edit in self._unread.take() if edit.kind not in (Link, Terrain)]
            shapes = [each.points for edit in edits for each in (edit.old, edit.new) if each]
            self._clamp.note_changes(world.rows(CellRef), shapes)
            if any(edit.kind is Region for edit in edits):
                self._clamp.note_recut_walls()
        if self._shifts.edits:
            self._push()

    def _announce(self, since: Ints | None = None) -> None:
        world, outcome, self._clamp.outcome = self.world, self._clamp.outcome, None
        assert outcome is not None
        signals: list[Any] = [Displaced(entity, *ends) for entity, ends in outcome.displaced.items()]
        for columns in outcome.handed_over if world.listening(CellChanged) else ():
            signals += map(CellChanged, *(column.tolist() for column in columns))
        for entity in filter(world.alive, sorted(set(outcome.crossed))):
            signals += self._ground.floors.walked(entity, self._moves.floors_of(world.row(entity), since))
        if signals:
            world.emit(*sorted(signals, key=lambda signal: signal.entity))
        if outcome.not_finite:
            entity = min(outcome.not_finite)
            raise ValueError(
                f"entity {entity} was given a Position or Velocity that is too large or not finite"
            )

    def _anchor(self, entity: int) -> None:
        """Start an entity's next move from where it stands."""
        world, row = self.world, self.world.row(entity)
        at = self._ground.floors.positions([row])[0] if world.has(entity, Position) else _NOWHERE
        self._clamp.anchor(row, at, world.capacity)

    def _start(self, entity: int) -> None:
        """The row's last owner may have gone in the middle of a move."""
        self._anchor(entity)
        self._moves.forget(entity)
        row = self.world.row(entity)
        self._moves.made[row] = self.world.column(CellRef)["cell"][row] = 0

    def _start_each(self, entities: Ints, rows: Ints) -> None:
        world, moves = self.world, self._moves
        places = np.where(world.mask(Position)[rows, None], self._ground.floors.positions(rows), _NOWHERE)
        self._clamp.anchor(rows, places, world.capacity)
        moves.make_room(world.capacity)
        moves.straighten(rows)
        moves.made[rows] = world.column(CellRef)["cell"][rows] = 0
