"""Deciding which features of one level are ground and which are in the way."""

from collections.abc import Iterable

import numpy as np
import shapely

from ..conventions import WALKABLE, declared_blocking, mentions
from ..draft import Draft
from ..shapes import polygons, union
from .features import Feature, Role
from .site import Site
from .walls import Doors


class Roles:
    """Settles the roles that depend on the rest of the plan and on the options.

    `shells` are the buildings that are entered from the street, and so block only with their outlines.
    """

    def __init__(self, draft: Draft, site: Site, features: list[Feature], lonlat: bool) -> None:
        self.draft, self.report, self.site, self.lonlat = draft, draft.report, site, lonlat
        self.walkable = [feature for feature in features if feature.walkable]
        self.blocked = [feature for feature in features if feature.blocked]
        shaped = (each for each in features if each.areas or each.lines)
        self.roles = {each: each.role for each in shaped if not each.walkable and not each.blocked}
        self.shells: list[Feature] = []
        self.rooms: list[Feature] = []

    def decide(self, doors: Doors) -> tuple[set[Feature], set[Feature]]:
        """The features that are ground, and those that block."""
        self._settle_rooms(doors)
        has_more = self.shells or self._with(Role.BUILDING, Role.FLOOR, Role.UNKNOWN, Role.FLOOR_BY_NAME)
        self._recast(self._with(Role.DESCRIBED), Role.OPEN_LAND if has_more else Role.UNKNOWN)
        self._settle_unknown()
        self._drop_odd_floors()
        floors = self.walkable if self.draft.walkable else self._with(Role.FLOOR)
        solids = self.blocked if self.draft.blocked else self._with(Role.SOLID, Role.BUILDING)
        floors, solids = {f for f in floors if f.areas}.difference(solids), set(solids)
        if self.draft.walkable and not floors:
            raise self.draft.place.error("--walkable matches no polygon that is not also blocked")
        self.rooms += [each for each in (*self.walkable, *self.roles) if each in floors]
        self.rooms = [each for each in self.rooms if each.has_walls and not self.draft.blocked]
        for feature, role in self.roles.items():
            if (
                feature not in floors
                and feature not in solids
                and not feature.is_door
                and not feature.passage
            ):
                self.report.warn(_why_skipped(feature, role), feature.place)
        return floors, solids

    def _with(self, *roles: Role) -> list[Feature]:
        return [feature for feature, role in self.roles.items() if role in roles]

    def _recast(self, features: Iterable[Feature], role: Role) -> None:
        self.roles.update(dict.fromkeys(features, role))

    def _settle_rooms(self, doors: Doors) -> None:
        """Indoors, the rooms are the ground. Outdoors, a building that has rooms is entered by its doors."""
        spaces = [feature for feature in self._with(Role.ROOM) if feature.areas]
        mapped = [feature for feature in self._with(Role.BUILDING) if feature in self.site.mapped]
        if self.site.indoors:
            # The outline of a whole storey is its ground only where nothing was drawn within it.
            inner = union(
                area for each in spaces if each.tags.get("indoor") != "level" for area in each.areas
            )
            outlines = [each for each in spaces if each.tags.get("indoor") == "level"]
            filled = [each for each in outlines if union(each.areas).intersection(inner).area]
            self._recast(spaces, Role.FLOOR)
            self._recast((each for each in self._with(Role.OPEN_LAND) if each.is_concourse), Role.FLOOR)
            for feature in (*mapped, *filled):
                del self.roles[feature]
            return
        self.shells = [
            each for each in mapped if doors.open_into(union(each.areas)) and not self.draft.blocked
        ]
        inside = union(area for feature in self.shells for area in feature.areas)
        self.rooms = [each for each in spaces if inside.intersects(union(each.areas).point_on_surface())]
        for feature in (*self.shells, *self.rooms):
            del self.roles[feature]

    def _settle_unknown(self) -> None:
        """Polygons that say nothing are the floor, unless they are scattered over the globe."""
        # Beside polygons that say nothing, a name is no proof: a "Town Hall" may be one more footprint.
        doubtful = any(feature.areas for feature in self._with(Role.UNKNOWN))
        certain = any(feature.areas for feature in self._with(Role.FLOOR))
        self._recast(self._with(Role.FLOOR_BY_NAME), Role.UNKNOWN if doubtful and not certain else Role.FLOOR)
        unknown = [feature for feature in self._with(Role.UNKNOWN) if feature.areas]
        if not unknown or self.draft.walkable or certain or self.shells:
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

    def _drop_odd_floors(self) -> None:
        """Among buildings, a patch that is smaller than they are and leaves most of them out is not the
        ground."""
        floors = [feature for feature in self._with(Role.FLOOR) if feature.areas]
        if not floors or self.site.indoors or self.draft.walkable:
            return
        ground = union(area for feature in floors for area in feature.areas)
        built = union(area for feature in self._with(Role.BUILDING) for area in feature.areas)
        is_small = ground.difference(built).area < built.area
        surrounds = 2 * ground.intersection(built).area >= built.area and ground.area > 1.1 * built.area
        if is_small and not surrounds and not all(_says_walkable(feature) for feature in floors):
            self._recast(floors, Role.OPEN_LAND)


def _says_walkable(feature: Feature) -> bool:
    return (
        declared_blocking({key: text for key, text in feature.tags.items() if mentions(key, WALKABLE)})
        is False
    )


def _why_skipped(feature: Feature, role: Role) -> str:
    if role == Role.OFF_THE_GROUND:
        return "skipped, being overhead or underground"
    if role == Role.ROOM and feature.areas:
        return (
            "rooms in a building that has few, or no entrance, were skipped; --level 0 reads the rooms alone"
        )
    if role in (Role.SOLID, Role.BUILDING):
        return "left open, because --blocked does not list it"
    if not feature.areas:
        return "lines that are not marked as walls were skipped (--blocked lines takes them all)"
    if "barrier" in feature.tags:
        return "the barrier round a piece of land was left open, because its gates are unknown"
    return "polygons that were taken as neither ground nor obstacle"
