"""Recognising longitude and latitude, and turning them into metres."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..report import Place, Report
from ..shapes import Array

# The WGS 84 ellipsoid.
_EQUATOR_RADIUS = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.694_379_990_14e-3

_DEGREE_SYSTEMS = re.compile(r"CRS:?8[34]|\b(4326|4258|4269|4283|4979)\b", re.IGNORECASE)
_WEB_MERCATOR = re.compile(r"\b(3857|900913)\b")
_WIDEST_DEGREES = 20


def in_degrees(points: Array, system: str, expected: bool, report: Report) -> bool:
    """Whether coordinates are longitude and latitude, by the `system` that the file names or their range.

    GeoJSON is `expected` to be in degrees, yet floor plans in metres are often saved in it too.
    """
    if _DEGREE_SYSTEMS.search(system):
        return True
    if _WEB_MERCATOR.search(system):
        report.warn("Web Mercator is kept as it is, and overstates distances away from the equator")
    if not _on_the_globe(points).all():
        return False
    span = np.ptp(_unwrapped(points), axis=0).max()
    if expected and not system:
        if span >= 1:
            report.warn(
                f"coordinates span {span:g}, too much for a plan in degrees; --lonlat projects them anyway"
            )
        return span < 1
    if span >= 1 or np.abs(points).max() <= 1:
        return False
    if span < 0.1:
        report.warn("coordinates look like longitude and latitude; --no-lonlat keeps them as they are")
    else:
        report.warn("coordinates may be longitude and latitude, but were kept; --lonlat projects them")
    return span < 0.1


def to_metres(points: Array, place: Place, report: Report) -> Callable[[Array], Array]:
    """The projection onto the plane that touches the globe in the middle of `points`: x east, y north."""
    if not (possible := _on_the_globe(points)).all():
        x, y = points[~possible][0]
        raise place.error(
            f"({x:.10g}, {y:.10g}) is not a longitude and latitude; --no-lonlat reads plain x and y"
        )
    points = _unwrapped(points)
    span = np.ptp(points, axis=0).max()
    if span > _WIDEST_DEGREES:
        raise place.error(
            f"the map spans {span:g} degrees, and a flat one can span {_WIDEST_DEGREES} at most"
        )
    if span > 2:
        report.warn(f"the map spans {span:g} degrees, so distances at its edge come out short")
    middle = ((points.min(axis=0) + points.max(axis=0)) / 2).round(7)
    longitude, latitude = np.radians(middle)
    east = [-np.sin(longitude), np.cos(longitude), 0]
    north = [-np.sin(latitude) * np.cos(longitude), -np.sin(latitude) * np.sin(longitude), np.cos(latitude)]
    origin = f"longitude {(middle[0] + 180) % 360 - 180:.7f}, latitude {middle[1]:.7f}"
    report.note(f"longitude and latitude were projected to metres east and north of {origin}")
    return lambda degrees: (_in_space(degrees) - _in_space(middle)) @ np.array([east, north]).T


def _on_the_globe(points: Array) -> NDArray[np.bool]:
    return (np.abs(points[:, 0]) <= 180) & (np.abs(points[:, 1]) <= 90)


def _unwrapped(points: Array) -> Array:
    """The points with longitudes that run on across the date line."""
    turns = np.round((points[:, 0] - points[0, 0]) / 360)
    return points - np.outer(turns, (360, 0))


def _in_space(degrees: Array) -> Array:
    longitude, latitude = np.radians(degrees).T
    radius = _EQUATOR_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    level, height = radius * np.cos(latitude), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(latitude)
    return np.stack([level * np.cos(longitude), level * np.sin(longitude), height], axis=-1)
