"""The ground that can be walked on."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely
import shapely.affinity

from ..geometry import LARGEST, Floats, Point, as_point, as_polygon, as_size, fault_place, out_of_range
from .cell_map import CellMap, cell_id_at
from .cells import Cell, convex_cells, corridor_cells, parse_names
from .packing import pack_cells

Bounds = tuple[float, float, float, float]


class Zone:
    """Walkable ground, cut into cells. It never changes, so worlds can share it.

    Make one with `from_polygons`, `from_grid`, `from_names` or `from_cells`.

    >>> Zone.from_polygons([[(0, 0), (20, 0), (20, 10), (0, 10)]]).area
    200.0
    """

    def __init__(self, shape: Any, corridors: tuple[Cell, ...] = (), cell_size: Point | None = None) -> None:
        if not isinstance(shape, shapely.Polygon | shapely.MultiPolygon):
            raise TypeError("make a Zone with Zone.from_polygons, from_grid, from_names or from_cells")
        # One form for one shape, so that a zone read back from a file has the same corners and cells.
        self._shape = shapely.normalize(shape)
        self._corridors, self._cell_size = corridors, cell_size

    @classmethod
    def from_polygons(cls, polygons: Any) -> Self:
        """The union of point lists or shapely geometries, holes and all."""
        given = [polygons] if isinstance(polygons, shapely.Geometry) else polygons
        return cls(_unite([_as_shape(polygon, f"zone polygon {n}") for n, polygon in enumerate(given)]))

    @classmethod
    def from_grid(cls, walkable: Any, cell_size: float | Point = 1) -> Self:
        """The true tiles of a boolean array indexed `[y, x]`; tile (x, y) spans (x, y) to (x + 1, y + 1)
        times `cell_size`."""
        tiles, size = np.asarray(walkable), _as_cell_size(cell_size)
        if tiles.ndim != 2 or tiles.dtype.kind not in "biu":
            raise ValueError(f"the grid must be a 2D array of booleans, not {tiles.ndim}D of {tiles.dtype}")
        if not tiles.any():
            raise ValueError("the grid has no walkable tile")
        return cls(shapely.transform(_trace_tiles(tiles.astype(bool)), lambda points: points * size))

    @classmethod
    def from_cells(cls, positions: Mapping[int, Any], links: Iterable[Any], cell_size: float | Point) -> Self:
        """Corridors: a diamond of `cell_size` at each cell's position, joined along each pair of ids."""
        size = _as_cell_size(cell_size)
        if not positions:
            raise ValueError("a zone needs at least one cell")
        cells = corridor_cells(positions, links, size)
        pieces = [
            shapely.polygons(polygon)
            for cell in cells
            for other, polygon in zip((cell.id, *cell.neighbours), cell.polygons, strict=True)
            if other > cell.id or not cell.neighbours
        ]
        return cls(_unite(pieces), cells, size)

    @classmethod
    def from_names(cls, cells: Mapping[str, Any], cell_size: float | Point) -> Self:
        """Corridors from positions by name: `cell_7_3_0_9_0` is cell 7, with cell 3 to the left, none up,
        cell 9 to the right and none down. A link named by either end counts."""
        return cls.from_cells(*parse_names(cells), cell_size)

    @property
    def shape(self) -> Any:
        """The whole zone as a shapely polygon or multipolygon."""
        return self._shape

    @property
    def bounds(self) -> Bounds:
        """The least x and y, then the greatest."""
        return self._shape.bounds

    @property
    def area(self) -> float:
        """The zone's area, whatever is built on it."""
        return self._shape.area

    @property
    def eps(self) -> float:
        """The tolerance: distances of a few `eps` count as none."""
        return _tolerance(self.bounds)

    @property
    def cell_size(self) -> Point | None:
        """The width and height of a corridor cell's diamond; None for other zones."""
        return self._cell_size

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The cells in id order."""
        return self._corridors or convex_cells(self._shape)

    @cached_property
    def cell_map(self) -> CellMap:
        """The cells as kernels read them."""
        return pack_cells(self.cells, self._cell_size, self.eps)

    def cell_at(self, point: Any) -> int:
        """The id of the cell that holds a point, or 0 outside the zone."""
        return cell_id_at(self.cell_map, *as_point(point))

    def borders(self) -> Any:
        """The rings that bound the union of the cells' polygons, each with the outside to its left."""
        return shapely.get_rings(shapely.get_parts(shapely.orient_polygons(self._shape, exterior_cw=True)))

    def extended(self, polygons: Iterable[Floats]) -> "Zone":
        """A new zone with more ground."""
        return Zone.from_polygons([self._shape, *polygons])

    def __repr__(self) -> str:
        return f"<Zone of area {self.area:g} in {self.bounds}>"


def _tolerance(bounds: Bounds) -> float:
    x0, y0, x1, y1 = bounds
    return max(1e-9 * max(x1 - x0, y1 - y0), 32 * math.ulp(max(map(abs, bounds))))


def _as_cell_size(value: Any) -> Point:
    size = (as_size(value, "cell_size"),) * 2 if np.isscalar(value) else as_point(value, "cell_size")
    if min(size) <= 0:
        raise ValueError(f"cell_size must be positive, but is {value!r}")
    return size[0], size[1]


def _as_shape(polygon: Any, what: str) -> Any:
    if not isinstance(polygon, shapely.Geometry):
        return shapely.polygons(as_polygon(polygon, what))
    if not isinstance(polygon, shapely.Polygon | shapely.MultiPolygon) or polygon.is_empty:
        raise ValueError(f"{what} has no area: it is {polygon!r}")
    if not (largest := np.abs(shapely.get_coordinates(polygon)).max()) < LARGEST:
        raise ValueError(f"{what} {out_of_range(largest)}, but is {polygon!r}")
    if not polygon.is_valid:
        raise ValueError(f"{what} crosses itself or has no area{fault_place(polygon)}")
    return shapely.force_2d(polygon)


def _unite(shapes: list[Any]) -> Any:
    if not shapes:
        raise ValueError("a zone needs at least one polygon")
    if len(shapes) == 1:
        return shapely.remove_repeated_points(shapes[0])
    union = shapely.union_all(shapes)
    return _close_seams(union, _tolerance(union.bounds) / 4)


def _close_seams(union: Any, width: float) -> Any:
    """Fill the cracks that rounding leaves where polygons meet along a slant: each would be a wall."""
    with np.errstate(all="ignore"):  # Corners a few denormals apart make shapely divide by zero.
        if shapely.minimum_clearance(union) > width:
            return union
    x, y = union.bounds[:2]
    near_origin = shapely.affinity.translate(union, -x, -y)
    closed = near_origin.buffer(width, join_style="mitre").buffer(-width, join_style="mitre")
    restored = shapely.affinity.translate(closed.simplify(width / 4), x, y)
    return shapely.make_valid(restored, method="structure", keep_collapsed=False)


def _trace_tiles(tiles: Any) -> Any:
    """The outline of the true tiles, with a corner only where it turns."""
    padded = np.pad(tiles, 1).astype(np.int8)
    outline = np.concatenate([_border_runs(padded), _border_runs(padded.T)[:, :, ::-1]])
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(outline))))
    x, y = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
    return shapely.multipolygons(faces[tiles[y, x]])


def _border_runs(padded: Any) -> Floats:
    """The (n, 2, 2) level segments between true and false tiles, each as long as its sides stay the same."""
    border = np.diff(padded, axis=0)
    y, x = np.nonzero(np.diff(border, axis=1))
    opens = np.flatnonzero(border[y, x + 1])
    return np.stack([x[opens], y[opens], x[opens + 1], y[opens]], axis=1).reshape(-1, 2, 2).astype(float)
