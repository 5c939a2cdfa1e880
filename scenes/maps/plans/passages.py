"""The stairs and lifts between levels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from ..report import Place, Report
from ..shapes import Array, Shape, union
from .features import Feature
from .levels import upwards

# What one storey is worth in metres of level walking.
_CLIMB = {"stairs": 12.0, "lift": 40.0}
_REACH = 2.0  # how far from a level's ground the end of a flight may have been drawn
_INSET = 0.35  # room for a person between an end and the walls


@dataclass(frozen=True)
class Passage:
    """A way from a point on one level to a point on another: "stairs" or a "lift"."""

    kind: str
    place: Place
    levels: tuple[str, str]
    ends: tuple[Array, Array]
    cost: float
    two_way: bool = True


def passages(features: list[Feature], grounds: dict[str, Shape], report: Report) -> Iterator[Passage]:
    """The passages between the levels whose free ground is given."""
    inner = {level: ground.buffer(-_INSET) for level, ground in grounds.items()}
    ways = [feature for feature in features if feature.passage]
    wells = union(area for feature in ways for area in feature.areas)
    for feature, levels, points in (*_wells(ways, grounds), *_flights(ways, wells, grounds)):
        landings = [_landing(inner[level], point) for level, point in zip(levels, points, strict=True)]
        if landings[0] is None or landings[1] is None:
            report.warn("stairs or a lift that end away from a level's ground join nothing", feature.place)
            continue
        direction = feature.tags.get("conveying") if feature.lines else None
        step = -1 if direction == "backward" else 1
        (first, second), (start, end) = levels[::step], (landings[0], landings[1])[::step]
        cost = _CLIMB[feature.passage] + math.dist(start, end)
        two_way = direction not in ("forward", "backward")
        yield Passage(feature.passage, feature.place, (first, second), (start, end), cost, two_way)


_Way = tuple[Feature, tuple[str, str], tuple[Shape, Shape]]


def _wells(ways: list[Feature], grounds: dict[str, Shape]) -> Iterator[_Way]:
    """Stairwells and lift shafts: one area on several levels, or one for each level, over each other."""
    wells = [(feature, union(feature.areas)) for feature in ways if feature.areas]
    tree = shapely.STRtree([area for _, area in wells])
    for feature, area in wells:
        stack = [wells[index] for index in sorted(tree.query(area, predicate="intersects"))]
        stack = [
            (other, part)
            for other, part in stack
            if 4 * part.intersection(area).area > min(area.area, part.area)
        ]
        served = upwards(grounds.keys() & {level for other, _ in stack for level in other.levels})
        for lower, upper in (pair for pair in pairwise(served) if pair[0] in feature.levels):
            above = (
                area if upper in feature.levels else next(p for other, p in stack if upper in other.levels)
            )
            yield feature, (lower, upper), (area.point_on_surface(), above.point_on_surface())


def _flights(ways: list[Feature], wells: Shape, grounds: dict[str, Shape]) -> Iterator[_Way]:
    """Steps that were drawn as lines, in the direction drawn, and lifts that were drawn as points."""
    for feature in ways:
        for lower, upper in pairwise(upwards(grounds.keys() & feature.levels)):
            for point in (shapely.Point(each) for each in feature.points):
                if not wells.intersects(point):
                    yield feature, (lower, upper), (point, point)
            for line in (each for each in feature.lines if len(each)):
                first, last = shapely.Point(line[0]), shapely.Point(line[-1])
                incline = feature.tags.get("incline", "")
                if incline in ("up", "down"):
                    rises = incline == "up"
                else:
                    misfit = [
                        grounds[lower].distance(a) + grounds[upper].distance(b)
                        for a, b in ((first, last), (last, first))
                    ]
                    rises = misfit[0] <= misfit[1]
                yield feature, (lower, upper) if rises else (upper, lower), (first, last)


def _landing(ground: Shape, point: Shape) -> Array | None:
    if not ground.distance(point) <= _REACH:
        return None
    return np.array(shapely.get_coordinates(shapely.shortest_line(ground, point))[0])
