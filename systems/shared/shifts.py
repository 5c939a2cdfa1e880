"""Tells the obstacles that have moved from those that have come, gone, jumped or changed their shape."""

import numpy as np

from ...components import FloorChanged, Obstacle, ObstacleChanged, Teleported
from ...components.floors import Lifted
from ...ecs import World
from ...nav.clamp import Shift
from .edits import Edit, Unread
from .ground import Ground


class Shifts(Unread):
    """A reader of the edit log that keeps only motions: a change of Position, or a polygon that is turned."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self._ground = world.resource(Ground)
        self._ground.log.reader(self)
        for jump in (Teleported, FloorChanged, Lifted):
            world.connect(jump, self._on_teleported, immediate=True)
        world.connect(ObstacleChanged, self._on_changed, immediate=True)

    def add(self, edit: Edit) -> None:
        if edit.kind is Obstacle and edit.old and edit.new:
            super().add(edit)
        else:
            self.edits.pop(edit[:2], None)

    def take_motions(self) -> list[tuple[int, Shift, int]]:
        """Each obstacle that has moved, in id order: how, and the layers on which it blocked all the
        while."""
        return sorted(
            (edit.entity, shift, edit.old.layers & edit.new.layers)
            for edit in self.take()
            if edit.old and edit.new and (shift := Shift.between(edit.old.points, edit.new.points))
        )

    def _on_teleported(self, signal: Teleported | FloorChanged | Lifted) -> None:
        if signal.entity in self._ground.footprints[Obstacle]:
            self._ground.catch_up()
            self.edits.pop((Obstacle, signal.entity), None)

    def _on_changed(self, signal: ObstacleChanged) -> None:
        """A new polygon is a motion only if it is the old one, turned about a point near it."""
        edit = self.edits.get((Obstacle, signal.entity))
        if edit and edit.old and edit.new:
            old, new = edit.old.points, edit.new.points
            shift = Shift.between(old, new)
            if not (shift and shift.sin and np.abs(new - old).max() <= 2 * np.ptp(old, axis=0).max()):
                del self.edits[edit[:2]]
