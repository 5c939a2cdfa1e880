"""Well-known text."""

from pathlib import Path

import shapely

from ..errors import SceneError
from ..files import read_text
from .model import ImportedMap, MapOptions


def read_wkt(path: Path, options: MapOptions) -> ImportedMap:
    """Read the polygons of a `.wkt` file as walkable ground."""
    try:
        geometry = shapely.from_wkt(read_text(path))
    except shapely.errors.ShapelyError as error:
        raise SceneError(path, "", str(error)) from None
    polygons = [
        {
            "outline": shapely.get_coordinates(part.exterior)[:-1].tolist(),
            "holes": [shapely.get_coordinates(hole)[:-1].tolist() for hole in part.interiors],
        }
        for part in shapely.get_parts(shapely.get_parts(geometry))
        if isinstance(part, shapely.Polygon)
    ]
    document = {"version": 1, "name": path.stem, "view": {"y_up": True}, "zone": {"polygons": polygons}}
    return ImportedMap(document, (f"walkable: {len(polygons)} polygons",), (), (path,))
