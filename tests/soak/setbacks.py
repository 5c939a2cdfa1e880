"""What the ground has been, to tell when the rule on ways that keep shutting lets an agent go the long
way."""

from typing import NamedTuple

import numpy as np
import shapely


class Edit(NamedTuple):
    """An obstacle's polygon, a link's ends or a region's polygon, which came or went before a tick."""

    tick: int
    kind: str
    points: np.ndarray
    layers: int
    opens: bool


class History:
    def __init__(self):
        self._edits, self._standing = [], {}

    def note(self, tick, standing):
        """`standing` has the points and the layers of all that there is, by kind and entity."""
        now = {(*key, points.tobytes(), layers): points for key, (points, layers) in standing.items()}
        for things, others, came in [(now, self._standing, True), (self._standing, now, False)]:
            for key in things.keys() - others.keys():
                self._edits.append(Edit(tick, key[0], things[key], key[-1], came != (key[0] == "obstacle")))
        self._standing = now

    def let_down(self, trip, radius, layers):
        """Whether a way had opened where an agent's path was last cut, and then shut there."""
        near = self._near(trip, radius, layers)
        return any(edit.opens and edit.tick < trip["cut"] for edit in near) and any(
            not edit.opens and edit.tick == trip["cut"] for edit in near
        )

    def reopened(self, trip, radius, layers):
        """What has opened there since."""
        return [edit for edit in self._near(trip, radius, layers) if edit.opens and edit.tick > trip["cut"]]

    def _near(self, trip, radius, layers):
        """The edits round whose footprints, grown by a radius, a circle would hold the cut."""
        snag, near = shapely.Point(trip["snag_x"], trip["snag_y"]), []
        for edit in self._edits:
            low, high = edit.points.min(axis=0), edit.points.max(axis=0)
            reach = np.hypot(*(edit.points - (low + high) / 2).T).max() + 1.05 * radius
            if edit.layers & layers and snag.distance(shapely.Point((low + high) / 2)) <= 1.05 * reach:
                near.append(edit)
        return near
