"""Slows those who walk up a Terrain that slopes."""

from typing import Any

import numpy as np
import shapely

from ...components import Terrain, TerrainChanged, TerrainDespawned, TerrainSpawned
from ...ecs import World
from ...nav.follow import PathFollower
from ...nav.geometry import Ints
from ...nav.motion import BodyClass
from ...nav.terrain import TerrainMap
from ..shared.body_classes import BodyClasses
from ..shared.floors import WorldFloors


class Slopes:
    """The part of PathFollowSystem that knows which way a patch rises."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._known: dict[int, tuple[Any, float]] | None = None  # by entity: uphill, and the share of speed
        for kind in (TerrainSpawned, TerrainChanged, TerrainDespawned):
            world.connect(kind, self._forget, immediate=True)

    def slow_climbers(self, follower: PathFollower, terrain: TerrainMap, kind: BodyClass, rows: Ints) -> None:
        """Cut the speeds that the ground gives those of some rows that are of a class."""
        slopes = {entity: each for entity, each in self._slopes().items() if entity in terrain.given}
        if not slopes:
            return
        rows = self._world.resource(BodyClasses).among(rows).get(kind, rows[:0])
        points, shares = self._world.resource(WorldFloors).positions(rows), np.ones(len(rows))
        for entity in sorted(slopes, key=lambda entity: (terrain.given[entity].priority, entity)):
            (uphill, share), patch = slopes[entity], terrain.given[entity]
            on = np.flatnonzero(shapely.contains_xy(shapely.polygons(patch.polygon), *points.T))
            if len(on):
                on = on[terrain.speeds(points[on], np.zeros((len(on), 2))) == patch.speed]  # not covered over
                shares[on] = 1 - (1 - share) * np.maximum(follower.bearings(rows[on]) @ uphill, 0)
        follower.agents.footing["factor"][rows] *= shares

    def _slopes(self) -> dict[int, tuple[Any, float]]:
        if self._known is None:
            self._known = {
                entity: (
                    np.divide(each.uphill, np.hypot(*each.uphill)),
                    min(each.uphill_speed / each.speed, 1),
                )
                for entity, each in self._world.query(Terrain)
                if each.uphill and each.uphill_speed
            }
        return self._known

    def _forget(self, _: object) -> None:
        self._known = None
