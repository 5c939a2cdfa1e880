"""A zone as a save holds it."""

from typing import Any

import shapely

from ...nav import Zone
from ...nav.geometry import as_points


def describe_zone(zone: Zone) -> dict[str, Any]:
    """What a zone was made from."""
    if zone.cell_size is not None:
        cells = [
            [cell.id, (*cell.position, cell.floor) if zone.floors else cell.position, cell.neighbours]
            for cell in zone.cells
        ]
        return {"cells": cells, "cell_size": zone.cell_size}
    if floors := zone.floors:
        return {
            "floors": [
                [name, _rings(shape)] for name, shape in zip(floors.names, floors.shapes, strict=True)
            ],
            "joins": [
                [floors.names[first], floors.names[second], p, q] for first, second, p, q in floors.joins
            ],
        }
    return {"polygons": _rings(zone.shape)}


def make_zone(saved: dict[str, Any]) -> Zone:
    """Undo `describe_zone`."""
    if "polygons" in saved:
        return Zone.from_polygons(_shape(saved["polygons"]))
    if "floors" in saved:
        return Zone.from_floors(
            {name: _shape(polygons) for name, polygons in saved["floors"]}, saved["joins"]
        )
    links = [(cell, other) for cell, _, neighbours in saved["cells"] for other in neighbours]
    return Zone.from_cells({cell: point for cell, point, _ in saved["cells"]}, links, saved["cell_size"])


def _rings(shape: Any) -> list[Any]:
    return [
        [shapely.get_coordinates(ring) for ring in shapely.get_rings(part)]
        for part in shapely.get_parts(shape)
    ]


def _shape(polygons: list[Any]) -> Any:
    rings = [[as_points(ring) for ring in polygon] for polygon in polygons]
    parts = [shapely.Polygon(outline, holes) for outline, *holes in rings]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)
