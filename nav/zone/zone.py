"""The ground that can be walked on."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely
import shapely.affinity

from ..geometry import LARGEST, Floats, Point, as_point, as_polygon, as_size, fault_place, out_of_range
from .cell_map import CellMap, cell_id_at
from .cells import Cell, convex_cells, corridor_cells, parse_names
from .floors import Floors
from .packing import pack_cells
from .storeys import floors_named, on_floors

Bounds = tuple[float, float, float, float]


class Zone:
    """Walkable ground, cut into cells. It never changes, so worlds can share it.

    Make one with `from_polygons`, `from_grid`, `from_floors`, `from_names` or `from_cells`.

    >>> Zone.from_polygons([[(0, 0), (20, 0), (20, 10), (0, 10)]]).area
    200.0
    """

    floors: Floors | None = None
    """The floors' `names`, `shapes` and `joins`; None for flat ground."""
    added: tuple[Floats, ...] = ()
    """The polygons that `extended` has added to the `base` zone."""
    _base: "Zone | None" = None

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
    def from_floors(cls, floors: Mapping[str, Any], joins: Iterable[Any] = ()) -> Self:
        """Floors that may overlap, each as polygons by its name. The first is the default. A join is
        `(name, name, p, q)`: a stretch of the edge of two floors that lie on opposite sides of it."""
        if not isinstance(floors, Mapping) or not floors:
            raise ValueError("floors must be a dict from each floor's name to its polygons, and not empty")
        shapes = {}
        for name, polygons in floors.items():
            if not isinstance(name, str) or not name:
                raise ValueError(f"a floor's name must be a string that is not empty, not {name!r}")
            given = [polygons] if isinstance(polygons, shapely.Geometry) else list(polygons)
            if not given:
                raise ValueError(f"the floor {name!r} needs at least one polygon")
            shapes[name] = _unite(
                [_as_shape(each, f"polygon {n} of {name!r}") for n, each in enumerate(given)]
            )
        return cls._with_floors(Floors.laid_out(shapes, joins))

    @classmethod
    def _with_floors(cls, floors: Floors, cells: tuple[Cell, ...] = (), size: Point | None = None) -> Self:
        zone = cls(shapely.union_all(floors.shapes), cells, size)
        zone.floors = floors
        return zone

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
        """Corridors: a diamond of `cell_size` at each cell's position, joined along each pair of ids.
        A position may be (x, y, floor); those that are not are then on "ground"."""
        size = _as_cell_size(cell_size)
        if not positions:
            raise ValueError("a zone needs at least one cell")
        positions, floors = floors_named(positions)
        cells = corridor_cells(positions, links, size)
        if floors:
            cells, joins = on_floors(cells, floors)
            own: dict[str, list[Any]] = {}
            for cell in cells:
                own.setdefault(floors[cell.id], []).extend(
                    map(shapely.Polygon, cell.polygons[1:] or cell.polygons)
                )
            shapes = {name: _unite(pieces) for name, pieces in own.items()}
            return cls._with_floors(Floors.laid_out(shapes, joins), cells, size)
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
        """The whole zone as a shapely polygon or multipolygon; with floors, all of them seen from above."""
        return self._shape

    @property
    def bounds(self) -> Bounds:
        """The least x and y, then the greatest."""
        return self._shape.bounds

    @property
    def area(self) -> float:
        """The zone's area, whatever is built on it."""
        return sum(shape.area for shape in self.floors.shapes) if self.floors else self._shape.area

    @property
    def eps(self) -> float:
        """The tolerance: distances of a few `eps` count as none."""
        if self.floors:
            return self.floors.eps
        eps = _tolerance(self.bounds)
        return self._base.eps if self._base and eps <= 2 * self._base.eps else eps

    @property
    def base(self) -> "Zone":
        """The zone that was `extended` to make this one, or else itself."""
        return self._base or self

    @property
    def cell_size(self) -> Point | None:
        """The width and height of a corridor cell's diamond; None for other zones."""
        return self._cell_size

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The cells in id order."""
        if self._corridors or not self.floors:
            return self._corridors or convex_cells(self._shape)
        cells: list[Cell] = []
        for name, shape in zip(self.floors.names, self.floors.shapes, strict=True):
            before = len(cells)
            for cell in convex_cells(shape):
                neighbours = tuple(before + other for other in cell.neighbours)
                cells.append(replace(cell, id=before + cell.id, neighbours=neighbours, floor=name))
        return tuple(cells)

    @cached_property
    def cell_map(self) -> CellMap:
        """The cells as kernels read them."""
        cells = self.cells
        if floors := self.floors:
            cells = [_on_sheet(cell, floors) for cell in cells]
        return pack_cells(cells, self._cell_size, self.eps)

    def cell_at(self, point: Any) -> int:
        """The id of the cell that holds (x, y) or (x, y, floor), or 0 outside the zone."""
        return cell_id_at(self.cell_map, *(self.floors.place(point) if self.floors else as_point(point)))

    def borders(self) -> Any:
        """The rings that bound the union of the cells' polygons, each with the outside to its left."""
        return rings_of(self._shape, solid=False)

    def extended(self, polygons: Iterable[Floats]) -> "Zone":
        """A new zone with more ground. With floors, the polygons are given on their sheet."""
        base, added = self.base, (*self.added, *(as_polygon(polygon, "the region") for polygon in polygons))
        if not added:
            return base
        if floors := base.floors:
            own = [[] for _ in floors.shapes]
            for polygon in added:
                floor = int(floors.floor_at(polygon.mean(axis=0)[None])[0])
                own[floor].append(floors.on_sheet(polygon, -floor))
            zone = Zone._with_floors(replace(floors, shapes=tuple(map(_with_ground, floors.shapes, own))))
        else:
            zone = Zone(_with_ground(base.shape, added))
        zone._base, zone.added = base, added
        return zone

    def __repr__(self) -> str:
        return f"<Zone of area {self.area:g} in {self.bounds}>"


def rings_of(shapes: Any, *, solid: bool) -> Any:
    """The rings of shapely shapes, each with what is solid to its left: the shapes, or all else."""
    parts = shapely.get_parts(shapely.orient_polygons(shapes, exterior_cw=not solid))
    return shapely.get_rings(parts[shapely.area(parts) > 0])


def _on_sheet(cell: Cell, floors: Floors) -> Cell:
    floor = floors.index(cell.floor)
    position = cell.position[0] + floor * floors.stride, cell.position[1]
    return replace(
        cell, position=position, polygons=tuple(floors.on_sheet(each, floor) for each in cell.polygons)
    )


def _with_ground(shape: Any, polygons: Sequence[Floats]) -> Any:
    """A shape with more polygons. Cracks are looked for only where the two meet."""
    if not polygons:
        return shape
    # In an order of their own, since rounding depends on it.
    ordered = sorted(polygons, key=np.ndarray.tobytes)
    owners = np.repeat(np.arange(len(ordered)), [len(polygon) for polygon in ordered])
    more = shapely.union_all(shapely.polygons(shapely.linearrings(np.concatenate(ordered), indices=owners)))
    union = shapely.union(shape, more)
    width = _tolerance(union.bounds) / 4
    return _close_seams(union, width) if _is_cracked(union, more, width) else union


def _is_cracked(union: Any, near: Any, width: float) -> bool:
    """Whether the outline of a shape comes within a width of itself, round the parts of another."""
    corners, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(union)), return_index=True)
    (x0, y0), (x1, y1) = np.minimum(corners[:-1], corners[1:]).T, np.maximum(corners[:-1], corners[1:]).T
    chosen = np.zeros(len(x0), bool)
    for left, low, right, high in shapely.bounds(shapely.get_parts(near)) + 64 * width * np.array(
        [-1, -1, 1, 1]
    ):
        chosen |= (x0 <= right) & (x1 >= left) & (y0 <= high) & (y1 >= low)
    first = np.flatnonzero(chosen & (ring[:-1] == ring[1:]))
    sides = np.stack([corners[first], corners[first + 1]], axis=1)
    with np.errstate(all="ignore"):
        return bool(len(first) and shapely.minimum_clearance(shapely.multilinestrings(sides)) <= width)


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
