"""Well-known text: one geometry or several, each with an optional `SRID=n;` before it."""

import re
from collections.abc import Iterator
from pathlib import Path

import shapely
from shapely.errors import ShapelyError

from ...files import read_text
from ..draft import Draft
from ..limits import MAX_NESTING
from ..model import ImportedMap, MapOptions
from ..repair import enclosed, require_finite
from ..report import Place, Report
from ..shapes import Shape
from .features import Feature
from .plan import compose

_COMMENT = re.compile(r"^[ \t]*(#|--).*$", re.MULTILINE)
_SRID = re.compile(r"SRID[ \t]*=[ \t]*(\d+)[ \t]*;", re.IGNORECASE)
_STRUCTURE = re.compile(r"[()]|\bEMPTY\b", re.IGNORECASE)
_BETWEEN = " \t\n,;\"'"


def read_wkt(path: Path, options: MapOptions) -> ImportedMap:
    """Read the geometries of a `.wkt` file. Each member of a collection is a feature of its own."""
    draft = Draft(path, options, decimals=None, uses=("unit", "wall_width"))
    text = _COMMENT.sub("", read_text(path)).replace("\N{NO-BREAK SPACE}", " ")
    systems = sorted(set(_SRID.findall(text)) - {"0"})
    if len(systems) > 1:
        raise draft.place.error(f"the geometries are in different coordinate systems: {', '.join(systems)}")
    features: list[Feature] = []
    for source, place in _statements(_SRID.sub("", text), path):
        for part in _members(_parse(source, place, draft.report)):
            number = len(features) + 1
            where = Place(path, f"{part.geom_type.lower()} #{number} on {place.text}")
            features.append(_feature(part, Feature(where, number), draft.report))
    return compose(draft, features, options.lonlat, "".join(systems), degrees_expected=False)


def _statements(text: str, path: Path) -> Iterator[tuple[str, Place]]:
    """The text of each top-level geometry. Depth is bounded here because the parser recurses."""
    start, depth, line = 0, 0, 1

    def statement(end: int) -> tuple[str, Place]:
        source = text[start:end].lstrip(_BETWEEN)
        first_line = line + text.count("\n", start, end - len(source))
        return source, Place(path, f"line {first_line}")

    for mark in _STRUCTURE.finditer(text):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if not 0 <= depth <= MAX_NESTING:
            cause = "a ')' has no '('" if depth < 0 else f"brackets are nested more than {MAX_NESTING} deep"
            raise statement(mark.end())[1].error(cause)
        if depth == 0:
            yield statement(mark.end())
            start, line = mark.end(), line + text.count("\n", start, mark.end())
    rest, place = statement(len(text))
    if rest:
        raise place.error(
            "the geometry is cut short: a ')' is missing" if depth else f"{rest[:40]!r} is not WKT"
        )


def _parse(source: str, place: Place, report: Report) -> Shape:
    try:
        return shapely.from_wkt(source)
    except NotImplementedError:
        raise place.error("curves are not read; export the plan with straight segments") from None
    except (ShapelyError, UnicodeError) as error:
        if "closed linestring" not in str(error) or (closed := shapely.from_wkt(source, "fix")) is None:
            raise place.error(f"not valid WKT ({str(error).split(': ', 1)[-1].strip()[:120]})") from None
    report.warn("closed a ring that did not end where it began", place)
    return closed


def _members(geometry: Shape) -> Iterator[Shape]:
    if isinstance(geometry, shapely.GeometryCollection):
        for member in geometry.geoms:
            yield from _members(member)
    elif not geometry.is_empty:
        yield geometry


def _feature(geometry: Shape, feature: Feature, report: Report) -> Feature:
    require_finite(shapely.get_coordinates(geometry), feature.place)
    for part in shapely.get_parts(geometry):
        if part.is_empty:
            continue
        if isinstance(part, shapely.Polygon):
            outline, *holes = map(shapely.get_coordinates, shapely.get_rings(part))
            feature.areas.append(enclosed(outline, feature.place, report, holes))
        elif isinstance(part, shapely.Point):
            feature.points.append(shapely.get_coordinates(part)[0])
        else:
            feature.lines.append(shapely.get_coordinates(part))
    return feature
