"""The entities that a map's tile objects stand for."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...components import Hidden, Position, Properties, Sprite
from ...ecs import World
from ...ecs.subtrees import Subtrees
from ...nav.geometry import Floats
from ...scenes.maps.art import Tile

SCENERY, GONE = 0, -1


class Owners:
    """Makes each picture move with its entity, and go when that is despawned, Hidden or given a Sprite."""

    def __init__(self, world: World, tiles: list[Tile]) -> None:
        self._world = world
        found = [(said.id, entity) for entity, said, _ in world.query(Properties, Position)] if tiles else []
        uses, known = Counter(key for key, _ in found), dict(found)
        # An object with a class, and any of LDtk's, was an entity. Maps of one world may share ids.
        absent = [GONE if tile.kind or isinstance(tile.object, str) else SCENERY for tile in tiles]
        owners = [
            known[tile.object] if uses[tile.object] == 1 else SCENERY if uses[tile.object] else otherwise
            for tile, otherwise in zip(tiles, absent, strict=True)
        ]
        self.entities = np.where([bool(tile.object) for tile in tiles], owners, SCENERY).astype(np.int64)
        self._rows = np.array(
            [world.row(each) if each > 0 else 0 for each in self.entities.tolist()], np.int64
        )
        self._homes = world.column(Position)[self._rows]

    def placed(self, quads: NDArray[Any], places: Floats) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Those of the tiles' QUADs that show, where they are now, and the entity of each."""
        if not self.entities.any():
            return quads, np.zeros(len(quads), np.int64)
        world, rows, owned = self._world, self._rows, self.entities != SCENERY
        plain = world.mask(Position) & ~world.mask(Sprite) & ~world.resource(Subtrees).mask(Hidden)
        shown = ~owned | ((world.ids[rows] == self.entities) & plain[rows])
        moved, shifts = quads[shown], ((places[rows] - self._homes) * owned[:, None])[shown]
        moved["start"] += shifts
        moved["foot"] += shifts
        return moved, self.entities[shown]
