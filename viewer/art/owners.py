"""The entities that a map's tile objects stand for."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...components import Hidden, Position, Properties, Sprite
from ...ecs import World
from ...ecs.subtrees import Subtrees
from ...nav.geometry import Floats
from ...scenes import art_of
from ...scenes.maps.art import Tile

SCENERY, GONE = 0, -1


class Owners:
    """Makes each picture move with its entity, and go when that is despawned, Hidden or given a Sprite."""

    def __init__(self, world: World, tiles: list[Tile]) -> None:
        self._world = world
        self.entities = np.array(_owners(world, tiles), np.int64)
        self._rows = np.array(
            [world.row(each) if each > 0 else 0 for each in self.entities.tolist()], np.int64
        )
        self._homes = np.array([tile.home or (0, 0) for tile in tiles], float).reshape(-1, 2)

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


def _owners(world: World, tiles: list[Tile]) -> list[int]:
    """Each tile's entity. The maps of a Tiled world share ids, and are told apart by their groups."""
    if not any(tile.home for tile in tiles):
        return [SCENERY] * len(tiles)
    by_id: dict[int | str, set[int]] = defaultdict(set)
    for entity, said, _ in world.query(Properties, Position):
        by_id[said.id].add(entity)
    titles = {layer.name.partition("/")[0] for layer in art_of(world).layers}
    members = {title: set(world.group(title)) for title in titles if title}
    in_a_map = set[int]().union(*members.values())

    def owner(tile: Tile) -> int:
        found = by_id[tile.object]
        if tile.map:
            found = found & members.get(tile.map, set()) or found - in_a_map
        return min(found, default=GONE)

    return [owner(tile) if tile.home else SCENERY for tile in tiles]
