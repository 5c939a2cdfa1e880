"""A world's ground: its zone, what stands on it, and a free space for each class of body."""

import warnings
from collections.abc import Callable

import numpy as np

from ...components import Obstacle, Region
from ...ecs import World
from ...nav import FreeSpace, Zone
from ...nav.geometry import Floats
from ...nav.motion import BodyClass
from .body_classes import SIGHT_CLASS, BodyClasses
from .edits import Edit, EditLog, Footprint
from .footprints import Footprints

MANY_SPACES = 16
_OWN_SPACES = 3  # for sight, placement and points, which a world may have whatever its bodies


class Ground:
    """One for each world: `world.resource(Ground)`. What stands on it goes by its entity's id."""

    def __init__(self, world: World) -> None:
        self.log, self.classes = EditLog(), world.resource(BodyClasses)
        self.graph_space: Callable[[BodyClass], FreeSpace | None] | None = None
        """Gives the free space of a class's graph, if any, so that the clamp and the planner share walls."""
        self._base: Zone | None = None
        self._zone: Zone | None = None
        self._standing: set[object] = set()
        self._spaces: dict[tuple[float, int], FreeSpace] = {}
        self._unread, self._warned = self.log.reader(), False
        footprints = Footprints(world, self.log)
        self.footprints, self.catch_up = footprints.of, footprints.catch_up

    def stand_on(self, zone: Zone, system: object) -> None:
        """Give the world its zone, while it has a system that names it. All must name the same one."""
        if not isinstance(zone, Zone):
            raise TypeError(
                f"zone must be a Zone, such as Zone.from_polygons([...]), not {type(zone).__name__}"
            )
        if self._base is not None and self._base is not zone and self._base.shape != zone.shape:
            raise ValueError(f"a world has one zone, but its systems were given {self._base} and {zone}")
        self._standing.add(system)
        if self._base is None:
            self._base = zone
            self.note_new_ground()

    def leave(self, system: object) -> None:
        """Undo `stand_on`."""
        self._standing.discard(system)
        self._base = self._base if self._standing else None

    def note_new_ground(self) -> None:
        """Log that nothing can be relied on any more, as if the whole zone were a new Region."""
        self.log.append(Edit(Region, 0, None, Footprint(np.reshape(self.base_zone.bounds, (2, 2)), 0)))

    @property
    def exists(self) -> bool:
        """Whether the world has a zone."""
        return self._base is not None

    @property
    def base_zone(self) -> Zone:
        """The zone that the world's systems were given."""
        if self._base is None:
            raise ValueError("this world has no zone; give it a NavGraphSystem or a ZoneConstraintSystem")
        return self._base

    @property
    def zone(self) -> Zone:
        """The world's zone, with the ground that Regions add."""
        self.catch_up()
        self._read_edits()
        if self._zone is None:
            regions = [footprint.points for _, footprint in sorted(self.footprints[Region].items())]
            self._zone = self.base_zone.extended(regions) if regions else self.base_zone
        return self._zone

    def outlines(self, layers: int | None = None) -> dict[int, Floats]:
        """The enabled obstacles, or those on some layers, in world space and in id order."""
        self.catch_up()
        solids = sorted(self.footprints[Obstacle].items())
        return {entity: each.points for entity, each in solids if layers is None or each.layers & layers}

    def space(self, body_class: BodyClass) -> FreeSpace:
        """Where the bodies of a class can stand."""
        self.catch_up()
        return self.space_as_logged(body_class)

    def sight(self) -> FreeSpace:
        """The space through which one can see."""
        return self.space(SIGHT_CLASS)

    def space_as_logged(self, body_class: BodyClass) -> FreeSpace:
        """Like `space`, for a system that has caught up."""
        key = body_class[1:]
        if self.graph_space and (shared := self.graph_space(body_class)):
            self._spaces.pop(key, None)
            return shared
        self._read_edits()
        if key not in self._spaces:
            self._spaces[key] = FreeSpace(self.zone, self.outlines(body_class.layers), body_class.radius)
            self.warn_if_many(len(self._spaces) - _OWN_SPACES)
        return self._spaces[key]

    def warn_if_many(self, count: int) -> None:
        """Say once that there are too many graphs or free spaces."""
        if count > MANY_SPACES and not self._warned:
            self._warned = True
            warnings.warn(
                f"this world has more than {MANY_SPACES} graphs or free spaces, one for each radius and set "
                "of layers, and each edit patches them all; set size_classes so that similar radii share one",
                stacklevel=3,
            )

    def _read_edits(self) -> None:
        for edit in self._unread.take() if self._unread.edits else ():
            if edit.kind is Region:
                self._zone, self._spaces = None, {}
            for (_, layers), space in self._spaces.items() if edit.kind is Obstacle else ():
                old, new = edit.on(layers)
                if old:
                    space.take(edit.entity)
                if new:
                    space.put(edit.entity, new.points)
