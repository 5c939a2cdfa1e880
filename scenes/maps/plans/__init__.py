"""Floor plans and building footprints, from GeoJSON and WKT."""

from .geojson import read_geojson
from .wkt import read_wkt

__all__ = ["read_geojson", "read_wkt"]
