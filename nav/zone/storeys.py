"""Corridor cells on floors. A corridor between two floors is cut in the middle, and joined there."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from .cells import Cell, names_floor

FIRST_FLOOR = "ground"  # of the cells that name none


def floors_named(positions: Any) -> tuple[Any, dict[Any, str]]:
    """Positions without their floors, and each cell's floor; none if no cell names one."""
    given = positions.items() if isinstance(positions, Mapping) else ()
    named = {cell: at[2] for cell, at in given if names_floor(at)}
    if not named:
        return positions, {}
    points = {cell: at[:2] if cell in named else at for cell, at in given}
    return points, {cell: named.get(cell, FIRST_FLOOR) for cell in points}


def on_floors(cells: tuple[Cell, ...], floors: Mapping[int, str]) -> tuple[tuple[Cell, ...], list[Any]]:
    """The cells, each with only its own half of a corridor to another floor, and the joins between halves."""
    centres, placed, joins = {cell.id: np.array(cell.position) for cell in cells}, [], []
    for cell in cells:
        polygons = list(cell.polygons)
        for index, other in enumerate(cell.neighbours, 1):
            if floors[other] == floors[cell.id]:
                continue
            first, second = sorted((cell.id, other))
            middle, (dx, dy) = (centres[first] + centres[second]) / 2, centres[second] - centres[first]
            corners = cells[0].polygons[0] - cells[0].position
            widest = corners[np.argmax(corners @ (-dy, dx))]
            cut = [tuple((middle + widest).tolist()), tuple((middle - widest).tolist())]
            half = shapely.orient_polygons(shapely.MultiPoint([*polygons[0], *cut]).convex_hull)
            polygons[index] = shapely.get_coordinates(half)[:-1]
            if cell.id == first:
                joins.append((floors[first], floors[second], *cut))
        placed.append(replace(cell, polygons=tuple(polygons), floor=floors[cell.id]))
    return tuple(placed), joins
