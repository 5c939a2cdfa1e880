"""Nothing leaves free space."""

from typing import Any

import numpy as np

from ..components import CellChanged, CellRef, Displaced, Position, Teleported
from ..components.navigation import Constrained
from ..ecs import Phase, System
from ..nav import FreeSpace, Zone
from ..nav.geometry import Floats
from ..nav.kernels.anchors import ANCHOR, coast, drop_discs
from ..nav.kernels.bodies import WAYPOINT, Profile
from ..nav.kernels.clamp import EVENT, HANDED_OVER, NOT_FINITE, PROGRESS, STRANDED, Clamp, clamp_moves
from ..nav.kernels.jit import Array
from ..nav.kernels.lists import PoolFull, empty_lists, resized, with_room
from ..nav.kernels.space import TOUCH
from .cohorts import Cohorts, bodies_of
from .ground import Ground
from .saved import refusing_damage, saved_array, saved_rows
from .trails import Trails


class ZoneConstraintSystem(System):
    """Clamps the move of each entity that has a CellRef, from its last valid position and whichever system
    made it. A blocked move slides. Sends CellChanged, and Displaced for an entity that it has to free."""

    phase = Phase.CONSTRAIN

    def __init__(self, zone: Zone) -> None:
        self.zone = zone
        self._anchors, self._real_velocity = np.zeros(0, ANCHOR), np.zeros((0, 2))
        self._revision = -1

    def ready(self) -> None:
        world = self.world
        self._ground, self._trails = world.resource(Ground), world.resource(Trails)
        self._ground.stand_on(self.zone)
        self._trails.swept = empty_lists(0, WAYPOINT)
        self._cohorts = Cohorts(self._ground)
        world.connect(Constrained, lambda signal: self._place(signal.entity, fresh=True), immediate=True)
        world.connect(Teleported, lambda signal: self._place(signal.entity), immediate=True)
        for entity, _ in world.query(CellRef):
            self._place(entity, fresh=True)

    @property
    def real_velocity(self) -> Floats:
        """By row, how fast each constrained entity moved in the last tick. Velocity keeps what was asked."""
        self._make_room()
        return self._real_velocity

    def process(self, dt: float) -> None:
        world = self.world
        if self._revision != world.revision or self._clamp.planned is not self._trails.planned:
            self._gather()
        if not len(self._rows):
            return
        self._ground.catch_up()
        self._signals: list[Displaced | CellChanged] = []
        self._faulty: list[int] = []
        self._cohorts.each(self._bodies, self._rows, self._clamp_group)
        if self._signals:
            world.emit(*sorted(self._signals, key=lambda signal: signal.entity))
        if self._faulty:
            raise ValueError(
                f"entity {min(self._faulty)} was given a Position or Velocity that is too large or not finite"
            )

    def state(self) -> dict[str, Any]:
        rows, anchors = self.world.rows(CellRef), self._anchors
        ids, cells = self.world.ids[rows], self.world.column(CellRef)["cell"][rows]
        return {"entities": ids, "anchors": np.c_[anchors["x"][rows], anchors["y"][rows]], "cells": cells}

    def restore(self, state: dict[str, Any]) -> None:
        with refusing_damage(self):
            rows = saved_rows(self.world, state, "entities", CellRef)
            anchors = saved_array(state, "anchors", float, len(rows), 2)
            cells = saved_array(state, "cells", np.int64, len(rows))
            if not (np.isfinite(anchors).all(axis=1) | np.isnan(anchors).all(axis=1)).all():
                raise ValueError("an entity's last valid position is not finite")
        self._anchors["x"][rows], self._anchors["y"][rows] = anchors.T
        self.world.column(CellRef)["cell"][rows] = cells

    def _make_room(self) -> None:
        if len(self._anchors) < self.world.capacity:
            self._anchors = resized(self._anchors, self.world.capacity)
            self._real_velocity = resized(self._real_velocity, self.world.capacity)

    def _place(self, entity: int, fresh: bool = False) -> None:
        """Start an entity's next move from where it stands."""
        self._make_room()
        world, row = self.world, self.world.row(entity)
        x, y = world.column(Position)[row] if world.has(entity, Position) else (np.nan, np.nan)
        anchor = self._anchors[row]
        anchor["x"], anchor["y"], anchor["space"] = x, y, 0
        if fresh:
            self._real_velocity[row], world.column(CellRef)["cell"][row] = 0, 0
            self._trails.forget(entity)  # The row's last owner may have gone in the middle of a move.

    def _gather(self) -> None:
        world, trails = self.world, self._trails
        self._make_room()
        self._rows, self._bodies = world.rows(Position, CellRef), bodies_of(world)
        trails.bends.heads["count"][:-1] = 0
        self._clamp = Clamp(
            self._anchors,
            world.column(CellRef),
            self._real_velocity,
            trails.planned,
            trails.bends,
            np.empty(len(self._rows), EVENT),
            np.zeros(1, PROGRESS),
        )
        self._heads, self._others = (trails.planned.heads, trails.bends.heads), np.empty_like(self._rows)
        self._revision = world.revision

    def _clamp_group(self, profile: Profile) -> int:
        space, rows, dt = self._ground.space_of(profile), self._rows, self.world.dt
        while space.edited:
            drop_discs(self._anchors, self.world.rows(CellRef), space.edited.pop())
        measures = space.identity, space.eps, space.arrays.skin
        fitted, others = coast(
            self._bodies,
            profile,
            self._anchors,
            self._heads,
            self._real_velocity,
            rows,
            measures,
            dt,
            self._others,
        )
        if others and (events := self._sweep(space, self._others[:others])):
            stranded = self._take_events(events)
            if len(stranded):
                self._take_events(self._sweep(space, self._free(space, stranded)))
        return fitted

    def _sweep(self, space: FreeSpace, rows: Array) -> int:
        cells, dt = self.zone.cell_map, self.world.dt
        while True:
            try:
                return clamp_moves(space.arrays, space.identity, cells, self._bodies, self._clamp, rows, dt)
            except PoolFull:
                self._trails.swept = with_room(self._clamp.bends)
                self._clamp = self._clamp._replace(bends=self._trails.swept)

    def _take_events(self, count: int) -> Array:
        """Turn events into signals, and return the rows that stand outside free space."""
        events, ids, cells = self._clamp.events[:count], self._bodies.ids, self._clamp.cells["cell"]
        kinds = events["kind"]
        if self.world.listening(CellChanged):
            rows, before = events["row"][kinds == HANDED_OVER], events["cell"][kinds == HANDED_OVER]
            self._signals += map(CellChanged, ids[rows].tolist(), before.tolist(), cells[rows].tolist())
        if not kinds.any():
            return kinds[:0]
        faulty = events["row"][kinds == NOT_FINITE]
        self._faulty += ids[faulty].tolist()
        self._put_back(faulty)
        return events["row"][kinds == STRANDED]

    def _put_back(self, rows: Array) -> None:
        self._bodies.position[rows] = np.c_[self._anchors["x"][rows], self._anchors["y"][rows]]
        self._real_velocity[rows] = self._clamp.planned.heads["count"][rows] = 0

    def _free(self, space: FreeSpace, rows: Array) -> Array:
        """Move anchors to the nearest free point, and return the rows for which there is one. A body that was
        only touching a wall goes on with its move; any other loses it."""
        origins = np.c_[self._anchors["x"][rows], self._anchors["y"][rows]]
        points, moved, _ = space.settle(origins)
        self._anchors["x"][rows], self._anchors["y"][rows] = points.T
        far, freed = moved > TOUCH * space.eps, np.isfinite(moved)
        self._put_back(rows[far])
        told = (self._bodies.ids[rows][far & freed], origins[far & freed], points[far & freed])
        self._signals += (
            Displaced(entity, tuple(a), tuple(b))
            for entity, a, b in zip(*(each.tolist() for each in told), strict=True)
        )
        return rows[freed]
