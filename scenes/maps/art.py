"""What a map looks like, and what its tiles say, as plain data. Images are named here, and never opened.

Tiles, tile objects and image layers all come down to one thing: a rectangle of an image, drawn with its
corners at four points of the scene. Flips, rotations, offsets and the map's orientation are in those points.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

Point = tuple[float, float]
Rectangle = tuple[float, float, float, float]

_AROUND = np.array([(x, y) for y in (0, -1, 1) for x in (0, -1, 1)])


@dataclass(frozen=True)
class Frame:
    """One step of a tile's animation."""

    image: str
    source: Rectangle
    seconds: float


@dataclass(frozen=True)
class Tile:
    """One picture, drawn one way, with its class (`kind`) and the custom `properties` that it was given.

    `image` is a path from the art's `folder`, and empty for a tile that is only data. `source` is the left,
    top, width and height of its rectangle, in pixels from the image's top left. `corners` are where the
    rectangle's top left, top right, bottom right and bottom left fall, from the position of its cell.
    A width of 0 means the whole image, whose size the map does not give; `corners` are then one pixel's.
    """

    image: str = ""
    source: Rectangle = (0, 0, 0, 0)
    corners: tuple[Point, ...] = ((0, 0), (1, 0), (1, 1), (0, 1))
    kind: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)
    frames: tuple[Frame, ...] = ()
    opacity: float = 1.0
    transparent: str = ""
    """A colour of the image, as "#rrggbb", that is not to be drawn."""
    object: int | str = 0
    """For a tile object, its id in the editor, which is the `Properties.id` of its entity if it has one."""
    map: str = ""
    """Which map of a Tiled world the object is from, since each numbers its own."""
    home: Point | None = None
    """Where the map puts the object's entity. None if it is only scenery."""


@dataclass(frozen=True)
class Lattice:
    """Where a layer's cells lie. `outline` is that of one, from its position; it is empty if not a grid."""

    origin: Point = (0, 0)
    steps: tuple[Point, ...] = ((1, 0), (0, 1))
    """From one column, and from one row, to the next."""
    stagger: tuple[Point, ...] = ((0, 0), (0, 0))
    """How far odd columns, and odd rows, are shifted."""
    outline: tuple[Point, ...] = ()

    def positions(self, cells: NDArray[np.integer]) -> NDArray[np.float64]:
        """The position in the scene of each (column, row)."""
        along = np.asarray(cells @ self.steps + cells % 2 @ self.stagger, np.float64)
        return along + self.origin

    def cell_at(self, point: Iterable[float]) -> tuple[int, int] | None:
        """The column and row of the cell that holds a point."""
        x, y = point
        place = (np.array([x, y], float) - self.origin - self._middle) @ self._to_cells
        if not (np.abs(place) < 2**31 - 2).all():
            return None
        near = np.floor(place + 0.5).astype(np.int64) + _AROUND
        inside = shapely.intersects_xy(self._shape, *((x, y) - self.positions(near)).T)
        column, row = near[inside.argmax()].tolist()  # Rounding may leave a point on a border in no cell.
        return column, row

    @cached_property
    def _shape(self) -> shapely.Polygon:
        return shapely.Polygon(self.outline)

    @cached_property
    def _middle(self) -> NDArray[np.float64]:
        return np.mean(self.outline, axis=0) + np.sum(self.stagger, axis=0) / 2

    @cached_property
    def _to_cells(self) -> NDArray[np.floating]:
        return np.linalg.pinv(np.array(self.steps, float))


@dataclass(frozen=True, eq=False)
class ArtLayer:
    """Pictures in drawing order: the n-th is `tiles[indices[n]]`, in the (column, row) `cells[n]`.

    `kind` is "tiles", "objects" or "image". `name` is the layer's path through its groups, whose
    visibility, opacity, tint and parallax it has taken on.
    """

    name: str
    kind: str
    tiles: tuple[Tile, ...]
    indices: NDArray[np.int32]
    cells: NDArray[np.int32]
    lattice: Lattice = Lattice()
    visible: bool = True
    opacity: float = 1.0
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    """What red, green and blue are multiplied by."""
    parallax: Point = (1.0, 1.0)
    repeat: tuple[bool, ...] = (False, False)
    """Whether an image repeats across, and down."""
    properties: Mapping[str, Any] = field(default_factory=dict)

    def quads(self) -> NDArray[np.float64]:
        """The four corners of each picture in the scene, as an (n, 4, 2) array."""
        corners = np.array([tile.corners for tile in self.tiles], float).reshape(-1, 4, 2)
        return self.lattice.positions(self.cells)[:, None] + corners[self.indices]

    def tile_at(self, point: Iterable[float]) -> Tile | None:
        """The topmost tile of the cell that holds a point."""
        cell = self.lattice.cell_at(point) if self.lattice.outline else None
        if cell is None:
            return None
        keys, order = self._sorted
        key = (cell[0] << 32) + cell[1]
        last = int(np.searchsorted(keys, key, "right")) - 1
        return self.tiles[self.indices[order[last]]] if last >= 0 and keys[last] == key else None

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        keys = (self.cells[:, 0].astype(np.int64) << 32) + self.cells[:, 1]
        order = np.argsort(keys, kind="stable")
        return keys[order], order


@dataclass(frozen=True, eq=False)
class MapArt:
    """A map's `layers` of pictures, from the bottom up, and the map's own custom `properties`.

    Image paths start from `folder`. `background` is a colour such as "#203040", or empty.
    """

    layers: tuple[ArtLayer, ...] = ()
    folder: Path = Path()
    orientation: str = "orthogonal"
    background: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)

    def tile_at(self, point: Iterable[float], layer: str | None = None) -> Tile | None:
        """The topmost tile at a point, which has a `kind` and `properties`; None if there is none.

        Hidden layers count. `layer` keeps to the layers of that name or path.
        """
        x, y = point
        layers = [each for each in self.layers if layer is None or f"/{each.name}".endswith(f"/{layer}")]
        if layer is not None and not layers:
            known = ", ".join(repr(each.name) for each in self.layers) or "none"
            raise ValueError(f"the map has no layer {layer!r}; it has {known}")
        return next(filter(None, (each.tile_at((x, y)) for each in reversed(layers))), None)
