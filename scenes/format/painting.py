"""The terrain that is painted on a zone's grid, a letter for each kind."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from ...components import Terrain
from ...ecs.registry import written_name
from ...nav import Zone
from ..maps.shapes import corners, simple_pieces
from .places import Place
from .zones import letters_of

_FIELDS = ("speed", "cost", "layers", "priority")


def painted_entities(table: dict[str, Any], place: Place) -> Iterator[tuple[dict[str, Any], Place]]:
    """The table of an entity for each stretch of terrain in a resolved [zone] table, and its kind's place."""
    kinds = (place / "terrain").table(table.get("terrain", {}))
    letters = letters_of(table["grid"], place / "grid") if kinds else np.zeros(0)
    for letter, given in kinds.items():
        at = place / "terrain" / letter
        if len(letter) != 1 or letter.isspace():
            raise at.error("a kind of terrain goes by one letter or sign")
        each = given if isinstance(given, list) else [given]
        for fields in each:
            with at.blamed():
                Terrain([(0, 0), (1, 0), (0, 1)], **at.table(fields, _FIELDS))
        if (tiles := letters == ord(letter)).any():
            for piece in _stretches(tiles, table.get("cell_size", 1)):
                for fields in each:
                    yield {written_name("Terrain"): {"polygon": piece, **fields}}, at


def _stretches(tiles: np.ndarray, size: Any) -> list[Any]:
    """Rings that together cover some tiles."""
    pieces = simple_pieces(Zone.from_grid(tiles, size).shape)
    return [corners(ring).tolist() for ring in shapely.get_exterior_ring(pieces)]
