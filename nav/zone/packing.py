"""Packs a zone's cells into the arrays that kernels read."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from ..geometry import Point
from ..jit import Array
from ..jit.grid import Grid, grid_over
from ..jit.lists import Lists, grouped
from .cell_map import CELL, CENTRE, SIDE, CellMap
from .cells import Cell


def pack_cells(cells: Sequence[Cell], cell_size: Point | None, eps: float) -> CellMap:
    """The `CellMap` of cells that are in id order."""
    table = np.zeros(len(cells), CELL)
    table["x"], table["y"] = np.array([cell.position for cell in cells]).T
    table["id"] = [cell.id for cell in cells]
    table["polygon_count"] = [len(cell.polygons) for cell in cells]
    table["first_polygon"] = np.cumsum(table["polygon_count"]) - table["polygon_count"]
    cell_of = np.repeat(np.arange(len(cells)), table["polygon_count"])

    rings = [ring for cell in cells for ring in cell.polygons]
    corners, sizes = np.concatenate(rings), np.array([len(ring) for ring in rings])
    polygons = np.asarray(
        shapely.polygons(shapely.linearrings(corners, indices=np.repeat(np.arange(len(rings)), sizes)))
    )
    tree = shapely.STRtree(polygons)

    x0, y0, x1, y1 = shapely.total_bounds(polygons).tolist()
    grid = grid_over((x0, y0, x1, y1), math.sqrt((x1 - x0) * (y1 - y0) / len(cells)))
    bucket, polygon = tree.query(_buckets(grid, 2 * eps), predicate="intersects")
    nearby = _centres(table, grid.columns * grid.rows, bucket, cell_of[polygon])

    diamonds = polygons[table["first_polygon"] if cell_size else []]
    rival, polygon = tree.query(diamonds, predicate="dwithin", distance=4 * eps)
    other = rival != cell_of[polygon]
    rivals = _centres(table, len(cells), cell_of[polygon][other], rival[other])
    width, height = cell_size or (0.0, 0.0)
    return CellMap(grid, eps, width / 2, height / 2, table, _sides(corners, sizes), nearby, rivals)


def _buckets(grid: Grid, margin: float) -> Array:
    row, column = np.divmod(np.arange(grid.columns * grid.rows), grid.columns)
    x, y = grid.x + column * grid.size, grid.y + row * grid.size
    return np.asarray(shapely.box(x - margin, y - margin, x + grid.size + margin, y + grid.size + margin))


def _centres(table: Array, count: int, keys: Array, cells: Array) -> Lists:
    keys, cells = np.divmod(np.unique(keys * len(table) + cells), len(table))
    centres = np.zeros(len(cells), CENTRE)
    centres["x"], centres["y"], centres["cell"] = table["x"][cells], table["y"][cells], cells
    return grouped(count, keys, centres)


def _sides(corners: Array, sizes: Array) -> Lists:
    following = np.arange(1, len(corners) + 1)
    following[np.cumsum(sizes) - 1] -= sizes
    dx, dy = (corners[following] - corners).T
    sides = np.zeros(len(corners), SIDE)
    sides["nx"], sides["ny"] = -dy / np.hypot(dx, dy), dx / np.hypot(dx, dy)
    sides["offset"] = sides["nx"] * corners[:, 0] + sides["ny"] * corners[:, 1]
    return grouped(len(sizes), np.repeat(np.arange(len(sizes)), sizes), sides)
