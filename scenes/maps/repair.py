"""Turning outlines from a file into valid areas, where they have one obvious meaning."""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from .limits import MAX_COORDINATE, MAX_CROSSINGS
from .report import Place, Report
from .shapes import EMPTY, Array, Shape, hull, union

# A stray loop that covers less than this share of a polygon is a slip of the hand.
_NEGLIGIBLE = 0.01


def require_finite(points: Array, place: Place) -> Array:
    """The same points, if none is NaN, infinite or absurdly far away."""
    wild = ~(np.abs(points) <= MAX_COORDINATE)
    if wild.any():
        raise place.error(f"{points[wild][0]} is not a finite coordinate within ±{MAX_COORDINATE:g}")
    return points


def enclosed(outline: Array, place: Place, report: Report, holes: Sequence[Array] = ()) -> Shape:
    """The area within an outline and outside its holes; empty, with a warning, if there is none."""
    if all(len(ring) > 3 for ring in (outline, *holes)):
        polygon = shapely.Polygon(outline, holes)
        if polygon.is_valid and polygon.area > 0:
            return polygon
    area = _within(outline, place, report)
    if area.is_empty or not holes:
        return area
    cuts = [_within(hole, place.within(f"hole {n}"), report) for n, hole in enumerate(holes, 1)]
    for number, (hole, cut) in enumerate(zip(holes, cuts, strict=True), 1):
        if not cut.is_empty and area.intersection(cut).area == 0:
            raise place.error(f"hole {number}, at {_point(*hole[0])}, lies outside its polygon")
    if not shapely.Polygon(outline, [hole for hole in holes if len(hole) > 2]).is_valid:
        report.warn("holes that overlap each other or the outline were cut out as drawn", place)
    return area.difference(union(cuts))


def _within(ring: Array, place: Place, report: Report) -> Shape:
    """The area within one ring. One that crosses itself is taken if both usual fill rules agree on it."""
    if len(ring) < 3 or hull(ring).area == 0:
        report.warn("skipped, because it has no area", place)
        return EMPTY
    polygon = shapely.Polygon(ring)
    if polygon.is_valid:
        return polygon
    found = re.search(r"\[(\S+) (\S+?)]", str(shapely.is_valid_reason(polygon)))
    where = _point(*(map(float, found.groups()) if found else ring[0]))
    if _is_tangled(ring):
        raise place.error(f"the outline crosses itself at {where} and in over {MAX_CROSSINGS:,} other places")
    area = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    if abs(area.area - shapely.make_valid(polygon, method="linework").area) > _NEGLIGIBLE * area.area:
        raise place.error(f"the outline crosses itself at {where} and overlaps, so its inside is unclear")
    report.warn("repaired an outline that crosses or touches itself", place.within(f"at {where}"))
    return area


def _is_tangled(ring: Array) -> bool:
    sides = np.asarray(shapely.linestrings(np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)))
    tree, crossings = shapely.STRtree(sides), 0
    for start in range(0, len(sides), 16):
        crossings += tree.query(sides[start : start + 16], predicate="crosses").shape[1]
        if crossings > 2 * MAX_CROSSINGS:
            return True
    return False


def _point(x: float, y: float) -> str:
    return f"({x:.10g}, {y:.10g})"
