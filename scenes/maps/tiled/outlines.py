"""The shapes of Tiled's objects, on a map and in a tile's collision editor alike."""

import math

import numpy as np
import shapely

from ..repair import enclosed
from ..report import Report
from ..shapes import (
    EMPTY,
    WALL_PIXELS,
    Array,
    Shape,
    apply,
    capsule,
    ellipse,
    moved,
    rotation,
    thin_wall,
    translation,
)
from ..tables import Table


def position_of(item: Table, to_screen: Array) -> Array:
    """Where an object is on the screen."""
    return apply(to_screen, (item.number("x", 0), item.number("y", 0)))


def placement_of(item: Table, to_screen: Array) -> Array:
    """The transform that turns an object about its position, on the screen, and puts it there."""
    return translation(*position_of(item, to_screen)) @ rotation(math.radians(item.number("rotation", 0)))


def is_line(item: Table) -> bool:
    """Whether an object is a polyline, or a box that was drawn with one side of no length."""
    if "polygon" in item:
        return False
    return "polyline" in item or (item.number("width", 0) == 0) != (item.number("height", 0) == 0)


def route_of(item: Table, to_screen: Array) -> Array:
    """The points of a polyline on the screen."""
    return apply(_from_own(item, to_screen), _points(item, "polyline"))


def outline_of(item: Table, to_screen: Array, report: Report) -> Shape:
    """The area that an object covers on the screen. A line is a thin wall; a point or a text has none."""
    transform = _from_own(item, to_screen)
    width, height = item.number("width", 0), item.number("height", 0)
    if "polygon" in item:
        # Repairs name a place, so they work in the coordinates that the editor shows.
        x, y = item.number("x", 0), item.number("y", 0)
        area = enclosed(_points(item, "polygon") + np.array([x, y]), item.place, report)
        return moved(transform @ translation(-x, -y), area)
    if "text" in item or item.flag("point"):
        return EMPTY
    if is_line(item):
        points = _points(item, "polyline") if "polyline" in item else [(0, 0), (width, height)]
        return thin_wall(apply(transform, points), WALL_PIXELS)
    if width == 0:
        return EMPTY
    if item.flag("ellipse") or item.flag("capsule"):
        round_shape = (ellipse if item.flag("ellipse") else capsule)(abs(width), abs(height))
        return moved(transform @ translation(width / 2, height / 2), round_shape)
    return moved(transform, shapely.box(0, 0, width, height))


def _from_own(item: Table, to_screen: Array) -> Array:
    projection = to_screen.copy()
    projection[:2, 2] = 0
    return placement_of(item, to_screen) @ projection


def _points(item: Table, key: str) -> Array:
    return np.array([(point.number("x"), point.number("y")) for point in item.tables(key)]).reshape(-1, 2)
