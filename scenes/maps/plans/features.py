"""The features of a plan, and what their properties say that they are."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from ..conventions import BLOCKING, WALKABLE, declared_blocking, says, vocabulary, words
from ..report import Place
from ..shapes import Array, Shape
from ..tables import truth

_KIND_KEYS = ("type", "kind", "class", "category", "role", "layer", "feature_type")
_SOLID = BLOCKING | vocabulary("building column footprint pillar")
_FLOOR = WALKABLE | vocabulary("boundary corridor door floor floorplan ground hall hallway room walkway zone")
_SIDES = vocabulary("back bottom center centre east front left middle north right south top west")
_OPEN_LAND_KEYS = frozenset({"amenity", "highway", "landuse", "leisure", "natural", "place", "railway"})


class Role(Enum):
    """What a feature is to someone on foot."""

    FLOOR = auto()
    FLOOR_BY_NAME = auto()
    ROOM = auto()
    BUILDING = auto()
    SOLID = auto()
    OPEN_LAND = auto()
    OFF_THE_GROUND = auto()
    UNKNOWN = auto()


@dataclass(eq=False)
class Feature:
    """One thing in a plan, in the file's own coordinates. `tags` are its properties, as text."""

    place: Place
    number: int
    tags: dict[str, str] = field(default_factory=dict)
    areas: list[Shape] = field(default_factory=list)
    lines: list[Array] = field(default_factory=list)
    points: list[Array] = field(default_factory=list)

    @property
    def name(self) -> str:
        """What people call the feature; often empty."""
        return self.tags.get("name", "")

    @property
    def labels(self) -> list[str]:
        """What the options may call the feature."""
        forms = {"polygons": self.areas, "lines": self.lines}
        return [
            *(form for form, parts in forms.items() if parts),
            *(self.tags.get(key, "") for key in (*_KIND_KEYS, "name", "id", "@id")),
            *(key for key, value in self.tags.items() if truth(value) is not False),
            *(f"{key}={value}" for key, value in self.tags.items()),
            f"#{self.number}",
        ]

    @property
    def levels(self) -> set[str]:
        """The storeys that the feature is on, if it says."""
        return set(re.split(r"\s*[;,]\s*", self.tags.get("level", ""))) - {""}

    @property
    def role(self) -> Role:
        """The role by OpenStreetMap's tags, or else by the usual words in a property."""
        tags = {key: value.lower() for key, value in self.tags.items() if truth(value) is not False}
        if tags.get("building") == "roof" or tags.get("location") == "underground" or "tunnel" in tags:
            return Role.OFF_THE_GROUND
        if "building" in tags:
            return Role.BUILDING
        if tags.get("barrier") == "kerb":
            return Role.OPEN_LAND
        if "barrier" in tags and self.areas and _OPEN_LAND_KEYS & tags.keys():
            return Role.OPEN_LAND
        if (declared := declared_blocking(self.tags)) is not None:
            return Role.SOLID if declared else Role.FLOOR
        if (
            "barrier" in tags
            or tags.get("natural") in ("water", "cliff")
            or says(tags.get("indoor", ""), _SOLID)
        ):
            return Role.SOLID
        if tags.get("indoor") in ("room", "corridor", "area", "level"):
            return Role.ROOM
        if _OPEN_LAND_KEYS & tags.keys():
            return Role.OPEN_LAND
        for kind in (self.tags.get(key, "") for key in _KIND_KEYS):
            if says(kind, _SOLID) != says(kind, _FLOOR):
                return Role.SOLID if says(kind, _SOLID) else Role.FLOOR
        return self._role_by_name()

    def _role_by_name(self) -> Role:
        """A name is what its last noun says: "Wall B2 north" is a wall, and "Wall Street" is not."""
        head = "".join([word for word in words(self.name) if len(word) > 1 and word not in _SIDES][-1:])
        if head in _SOLID and says(self.name, _SOLID):
            return Role.SOLID
        return Role.FLOOR_BY_NAME if head in _FLOOR else Role.UNKNOWN
