"""The cells of a zone: corridor cells from their links, or convex cells cut from a shape."""

import re
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pythoncdt
import shapely

from ..geometry import Floats, Point, as_point

_NAME = re.compile(r"cell_(\d{1,9})_(\d{1,9})_(\d{1,9})_(\d{1,9})_(\d{1,9})")
_LARGEST_ID = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Cell:
    """A few convex polygons that an entity can be said to be in, each counter-clockwise with y up.

    A corridor cell has its diamond first, then one corridor for each neighbour.
    """

    id: int
    position: Point
    polygons: tuple[Floats, ...]
    neighbours: tuple[int, ...]
    floor: str | None = None


def parse_names(names: Mapping[str, Any]) -> tuple[dict[int, Any], list[tuple[int, int]]]:
    """The positions and links that names such as `cell_7_3_0_9_0` spell out."""
    _check_mapping(names, "name")
    named: dict[int, str] = {}
    links: list[tuple[int, int]] = []
    for name in names:
        match = _NAME.fullmatch(str(name))
        if not match:
            raise ValueError(f"the cell name {name!r} is not of the form cell_ID_LEFT_UP_RIGHT_DOWN")
        cell, *neighbours = map(int, match.groups())
        if cell in named:
            raise ValueError(f"cell id {cell} is repeated, in {named[cell]!r} and {name!r}")
        named[cell] = name
        links += [(cell, neighbour) for neighbour in neighbours if neighbour]
    for cell, neighbour in links:
        if neighbour not in named:
            raise ValueError(f"{named[cell]!r} names the unknown cell {neighbour}")
    for name in named.values():
        as_point(names[name][:2] if names_floor(names[name]) else names[name], f"the position of {name!r}")
    return {cell: names[name] for cell, name in named.items()}, links


def names_floor(place: Any) -> bool:
    """Whether a place is (x, y, floor)."""
    return isinstance(place, tuple | list) and len(place) == 3 and isinstance(place[2], str)


def corridor_cells(positions: Mapping[int, Any], links: Iterable[Any], size: Point) -> tuple[Cell, ...]:
    """A diamond at each position, and the convex hull of each linked pair."""
    _check_mapping(positions, "id")
    for cell in positions:
        if not isinstance(cell, int | np.integer) or not 1 <= cell <= _LARGEST_ID:
            raise ValueError(f"cell ids are whole numbers from 1, but one is {cell!r}")
    centres = {
        int(cell): as_point(at, f"the position of cell {cell}") for cell, at in sorted(positions.items())
    }
    neighbours: dict[int, set[int]] = {cell: set() for cell in centres}
    for a, b in map(_as_link, links):
        for end in (a, b):
            if end not in centres:
                raise ValueError(f"the link ({a!r}, {b!r}) names the unknown cell {end!r}")
        if a == b:
            raise ValueError(f"cell {a} is linked to itself")
        neighbours[a].add(int(b))
        neighbours[b].add(int(a))
    diamond = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) * size / 2
    pairs = [(cell, other) for cell in centres for other in [cell, *sorted(neighbours[cell])]]
    ends = np.array([(centres[a], centres[b]) for a, b in pairs]).reshape(-1, 2, 1, 2)
    hulls = shapely.convex_hull(shapely.linestrings((ends + diamond).reshape(-1, 8, 2)))
    if not (shapely.area(hulls) > 0).all():
        raise ValueError(f"cell_size {size} is too small to give a cell any area at these positions")
    rings = iter(_rings(shapely.orient_polygons(hulls)))
    return tuple(
        Cell(cell, centres[cell], tuple(next(rings) for _ in range(1 + len(linked))), tuple(sorted(linked)))
        for cell, linked in neighbours.items()
    )


def _check_mapping(cells: Any, key: str) -> None:
    if not isinstance(cells, Mapping):
        raise TypeError(f"cells must be a dict from each {key} to its (x, y), not {reprlib.repr(cells)}")


def _as_link(link: Any) -> tuple[Any, Any]:
    try:
        a, b = link
    except (TypeError, ValueError):
        raise ValueError(f"a link must be a pair of cell ids, not {reprlib.repr(link)}") from None
    return a, b


def _rings(polygons: Any) -> list[Floats]:
    points = shapely.get_coordinates(polygons)
    points.flags.writeable = False
    return [ring[:-1] for ring in np.split(points, np.cumsum(shapely.get_num_coordinates(polygons))[:-1])]


def convex_cells(shape: Any) -> tuple[Cell, ...]:
    """Cut a shape into convex cells of one polygon each."""
    points, triangles = triangulate(shape)
    rings = sorted(_merge_convex(points.tolist(), triangles), key=sorted)
    owner = {side: cell for cell, ring in enumerate(rings, 1) for side in _sides(ring)}
    sizes = np.array([len(ring) for ring in rings])
    corners, firsts = points[[vertex for ring in rings for vertex in ring]], np.cumsum(sizes) - sizes
    corners.flags.writeable = False
    middles = (np.add.reduceat(corners, firsts) / sizes[:, None]).tolist()
    cells = []
    for cell, (ring, first, (x, y)) in enumerate(zip(rings, firsts.tolist(), middles, strict=True), 1):
        beside = {owner[b, a] for a, b in _sides(ring) if (b, a) in owner}
        cells.append(Cell(cell, (x, y), (corners[first : first + len(ring)],), tuple(sorted(beside))))
    return tuple(cells)


def _sides(ring: list[int]) -> Iterable[tuple[int, int]]:
    return zip(ring, ring[1:] + ring[:1], strict=True)


def triangulate(shape: Any) -> tuple[Floats, list[list[int]]]:
    coordinates, ring = shapely.get_coordinates(
        shapely.get_rings(shapely.get_parts(shape)), return_index=True
    )
    points, vertex = np.unique(coordinates + 0.0, axis=0, return_inverse=True)
    sides = np.column_stack([vertex[:-1], vertex[1:]])[ring[:-1] == ring[1:]]
    library: Any = pythoncdt
    mesh = library.Triangulation(
        library.VertexInsertionOrder.AUTO, library.IntersectingConstraintEdges.TRY_RESOLVE, 0.0
    )
    mesh.insert_vertices(points)
    mesh.insert_edges(sides[sides[:, 0] != sides[:, 1]].astype(np.uintc))
    mesh.erase_outer_triangles_and_holes()
    vertices = mesh.vertices_array()
    return np.column_stack([vertices["x"], vertices["y"]]), mesh.triangles_array()["vertices"].tolist()


def _merge_convex(points: list[list[float]], triangles: list[list[int]]) -> list[list[int]]:
    """Dissolve each inner side whose two polygons make a convex one of at most eight corners."""

    def turns_left(a: int, b: int, c: int) -> bool:
        (ax, ay), (bx, by), (cx, cy) = points[a], points[b], points[c]
        return (bx - ax) * (cy - by) >= (by - ay) * (cx - bx)

    def starting_at(ring: list[int], vertex: int) -> list[int]:
        return ring[ring.index(vertex) :] + ring[: ring.index(vertex)]

    ring_of = {side: ring for ring in triangles for side in _sides(ring)}
    for a, b in sorted(side for side in ring_of if side[0] < side[1] and side[::-1] in ring_of):
        near, far = starting_at(ring_of[a, b], b), starting_at(ring_of[b, a], a)
        if len(near) + len(far) <= 10 and turns_left(near[-2], a, far[1]) and turns_left(far[-2], b, near[1]):
            del ring_of[a, b], ring_of[b, a]
            merged = near[:-1] + far[:-1]
            ring_of.update(dict.fromkeys(_sides(merged), merged))
    return list({id(ring): ring for ring in ring_of.values()}.values())
