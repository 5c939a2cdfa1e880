"""Deciding which features of a plan are ground and which are in the way."""

import math
import re
from collections.abc import Iterable

import numpy as np
import shapely

from ..draft import Draft
from ..entities import Entity
from ..model import ImportedMap
from ..repair import enclosed
from ..report import some
from ..shapes import Array, Shape, polygons, rounded, surroundings, thin_wall, union
from .features import Feature, Role
from .projection import in_degrees, to_metres

_WALL_METRES = 0.2
_WALL_SHARE_OF_PLAN = 0.001
_DECIMALS_OF_A_METRE = 4


def compose(
    draft: Draft, features: list[Feature], lonlat: bool | None, system: str, degrees_expected: bool
) -> ImportedMap:
    """The scene for the features of a file that names the coordinate `system`, or none."""
    for feature in features:
        _close_footprint(feature, draft)
    points = _all_points(features)
    if not any(feature.areas or feature.lines for feature in features):
        raise draft.place.error("there is no polygon with any area, so nothing to walk on or round")
    if lonlat is None:
        lonlat = in_degrees(points, system, degrees_expected, draft.report)
    if lonlat:
        _project(features, points, draft)
    else:
        draft.report.note("coordinates are kept as they are")
    wall_width = (
        _WALL_METRES if lonlat else float(f"{np.ptp(points, axis=0).max() * _WALL_SHARE_OF_PLAN:.1g}")
    )
    floors, solids = _Roles(draft, features, lonlat).decide()
    for feature in features:
        _add(draft, feature, feature in floors, feature in solids, wall_width)
    _warn_of_buried_floors(draft, [feature for feature in features if feature in floors])
    if not floors:
        _surround(draft, features)
    return draft.finish({"y_up": True})


class _Roles:
    """Settles the roles that depend on the rest of the plan and on the options."""

    def __init__(self, draft: Draft, features: list[Feature], lonlat: bool) -> None:
        self.draft, self.report, self.lonlat = draft, draft.report, lonlat
        self.roles = {feature: feature.role for feature in features if feature.areas or feature.lines}
        self.walkable = [f for f in self.roles if draft.walkable and draft.walkable.takes(f.labels)]
        self.blocked = [f for f in self.roles if draft.blocked and draft.blocked.takes(f.labels)]
        draft.require_selections_found("polygon or line")

    def decide(self) -> tuple[set[Feature], set[Feature]]:
        """The features that are ground, and those that block."""
        for feature in self.walkable + self.blocked:
            self.roles.pop(feature, None)
        self._keep_to_one_level()
        self._settle_rooms()
        self._settle_unknown()
        floors = self.walkable if self.draft.walkable else self._with(Role.FLOOR)
        solids = self.blocked if self.draft.blocked else self._with(Role.SOLID, Role.BUILDING)
        floors, solids = {f for f in floors if f.areas}.difference(solids), set(solids)
        if self.draft.walkable and not floors:
            raise self.draft.place.error("--walkable matches no polygon that is not also blocked")
        for feature, role in self.roles.items():
            if feature not in floors and feature not in solids:
                self.report.warn(_why_skipped(feature, role), feature.place)
        return floors, solids

    def _with(self, *roles: Role) -> list[Feature]:
        return [feature for feature, role in self.roles.items() if role in roles]

    def _recast(self, features: Iterable[Feature], role: Role) -> None:
        self.roles.update(dict.fromkeys(features, role))

    def _keep_to_one_level(self) -> None:
        levels = {level for feature in self.walkable or self.roles for level in feature.levels}
        kept = (
            levels if self.walkable else {"0"} & levels or set(sorted(levels, key=_distance_from_street)[:1])
        )
        elsewhere = [f for f, role in self.roles.items() if role != Role.BUILDING and f.levels]
        if kept:
            self._recast((f for f in elsewhere if not f.levels & kept), Role.OFF_THE_GROUND)
        if len(levels) > 1:
            self.report.note(f"of the levels {some(sorted(levels))}, read {some(sorted(kept))}")

    def _settle_rooms(self) -> None:
        """Rooms are the ground of an indoor plan: one in which every building has some."""
        rooms = [feature for feature in self._with(Role.ROOM) if feature.areas]
        inside = shapely.STRtree([area for feature in self.walkable or rooms for area in feature.areas])
        buildings = self._with(Role.BUILDING)
        cores = (union(building.areas) for building in buildings)
        if all(len(inside.query(core, predicate="contains")) for core in cores):
            self._recast(rooms, Role.FLOOR)
            self._recast(buildings, Role.OPEN_LAND)

    def _settle_unknown(self) -> None:
        """Polygons that say nothing are the floor, unless they are scattered over the globe."""
        # Beside polygons that say nothing, a name is no proof: a "Town Hall" may be one more footprint.
        doubtful = any(feature.areas for feature in self._with(Role.UNKNOWN))
        certain = any(feature.areas for feature in self._with(Role.FLOOR))
        self._recast(self._with(Role.FLOOR_BY_NAME), Role.UNKNOWN if doubtful and not certain else Role.FLOOR)
        unknown = [feature for feature in self._with(Role.UNKNOWN) if feature.areas]
        if not unknown or self.draft.walkable or certain:
            return
        areas = [area for feature in unknown for area in feature.areas]
        together = union(areas)
        solids = [area for f in self._with(Role.SOLID, Role.BUILDING) + self.blocked for area in f.areas]
        apart = bool(solids) and 2 * shapely.intersects(together, solids).sum() < len(solids)
        if apart or (self.lonlat and not solids and len(polygons(together)) > 1):
            if not self.draft.blocked:
                self.report.warn(
                    "polygons of no known kind were taken as footprints; --walkable makes them ground"
                )
                self._recast(unknown, Role.SOLID)
            return
        self._recast(unknown, Role.FLOOR)
        owners = [feature for feature in unknown for _ in feature.areas]
        for index in np.unique(shapely.STRtree(areas).query(areas, predicate="contains_properly")[1]):
            text = "lies within other ground and adds nothing; if it is an obstacle, give it to --blocked"
            self.report.warn(text, owners[index].place)


def _distance_from_street(level: str) -> tuple[float, str]:
    """Orders levels by their number, where as text "10" would come before "2"."""
    return abs(float(level)) if re.fullmatch(r"-?\d+(\.\d+)?", level) else math.inf, level


def _warn_of_buried_floors(draft: Draft, floors: list[Feature]) -> None:
    """A door that is drawn over a wall does not open it."""
    obstacles = shapely.STRtree([entity.obstacle for entity in draft.entities])
    for floor in floors:
        area = union(floor.areas)
        over = obstacles.geometries[obstacles.query(area, predicate="intersects")]
        if 2 * shapely.area(over).sum() > area.area and 2 * union(over).intersection(area).area > area.area:
            draft.report.warn("ground that lies mostly under obstacles does not open them", floor.place)


def _why_skipped(feature: Feature, role: Role) -> str:
    if role == Role.OFF_THE_GROUND:
        return "skipped, being overhead, underground or on another level"
    if role in (Role.SOLID, Role.BUILDING):
        return "left open, because --blocked does not list it"
    if not feature.areas:
        return "lines that are not marked as walls were skipped (--blocked lines takes them all)"
    if "barrier" in feature.tags:
        return "the barrier round a piece of land was left open, because its gates are unknown"
    return "polygons that were taken as neither ground nor obstacle"


def _add(draft: Draft, feature: Feature, floor: bool, solid: bool, wall_width: float) -> None:
    report, groups = draft.report, [feature.tags.get(key, "") for key in ("type", "kind", "class")]
    if floor:
        draft.ground += feature.areas
        report.note("walkable", feature.place)
        if feature.lines:
            report.warn("the lines in a walkable feature were skipped", feature.place)
        if feature.name:
            area = union(feature.areas)
            draft.entities.append(
                Entity(feature.place, feature.name, _inside(area), groups=groups, area=area)
            )
    elif solid:
        shape = union(feature.areas + [thin_wall(line, wall_width) for line in feature.lines])
        if shape.is_empty:
            report.warn("skipped, because it has no area", feature.place)
        report.note(f"blocked (lines {wall_width:g} wide)" if feature.lines else "blocked", feature.place)
        position = _inside(shape) if feature.name else None
        draft.entities.append(Entity(feature.place, feature.name, position, groups=groups, obstacle=shape))
    if feature.points and feature.role in (Role.SOLID, Role.BUILDING):
        report.warn("points such as gates and bollards neither block nor open a wall", feature.place)
    if feature.name:
        draft.entities += [Entity(feature.place, feature.name, p, groups=groups) for p in feature.points]
    elif feature.points:
        report.note("points without a name were left out", feature.place)


def _inside(shape: Shape) -> Array | None:
    return None if shape.is_empty else np.array(shape.representative_point().coords[0])


def _surround(draft: Draft, features: list[Feature]) -> None:
    obstacles = [entity.obstacle for entity in draft.entities if not entity.obstacle.is_empty]
    if not obstacles:
        raise draft.place.error(
            "no feature is a floor or a footprint; choose some with --walkable or --blocked"
        )
    points = [shapely.Point(point) for feature in features for point in feature.points]
    draft.ground.append(surroundings(obstacles + points))
    draft.report.note("walkable: the bounding box of the obstacles and points, with a margin of a tenth")


def _close_footprint(feature: Feature, draft: Draft) -> None:
    """Some exports from OpenStreetMap give buildings and rooms as closed lines."""
    closed = all(len(line) > 3 and (line[0] == line[-1]).all() for line in feature.lines)
    if feature.lines and closed and feature.role in (Role.BUILDING, Role.ROOM):
        feature.areas += [enclosed(line, feature.place, draft.report) for line in feature.lines]
        feature.lines = []
    feature.areas = [area for area in feature.areas if not area.is_empty]


def _all_points(features: list[Feature]) -> Array:
    corners = shapely.get_coordinates([area for feature in features for area in feature.areas])
    others = [points.reshape(-1, 2) for feature in features for points in feature.lines + feature.points]
    return np.concatenate([corners, *others])


def _project(features: list[Feature], points: Array, draft: Draft) -> None:
    project = to_metres(points, draft.place, draft.report)
    draft.decimals = _DECIMALS_OF_A_METRE
    for feature in features:
        feature.areas = [rounded(shapely.transform(a, project), _DECIMALS_OF_A_METRE) for a in feature.areas]
        feature.lines = [project(line) for line in feature.lines]
        feature.points = [project(point) for point in feature.points]
