"""The ground that a world's systems share: its zone, what stands on it, and a free space for each size."""

import bisect
import copy
import hashlib
import math
import warnings
import weakref
from collections.abc import Iterable

from ..components import Link, Obstacle, Region
from ..components.checks import layer_mask
from ..ecs import World
from ..nav import FreeSpace, NavGraph, Zone, as_size, links
from ..nav.geometry import Floats
from ..nav.kernels.bodies import Profile
from .footprints import SIGHT, Footprint, Footprints

MANY_GRAPHS = 16
_OWN_SPACES = 3  # for sight, placement and points, which a world may have whatever its bodies

# The last few graphs built on each zone, as they were before any edit. A world that is built again, as a
# learning environment is at every reset, starts from a copy.
_built: weakref.WeakKeyDictionary[Zone, dict[tuple[float, bytes], NavGraph]] = weakref.WeakKeyDictionary()
_KEPT_GRAPHS = 4


class Ground:
    """One for each world: `world.resource(Ground)`. The clamp and the planner read the same free space from
    it, so they never disagree. Obstacles and links go by their entities' ids."""

    def __init__(self, world: World) -> None:
        self.revision = 0
        """Changes with every edit."""
        self.size_classes: tuple[float, ...] = ()
        self.journal: dict[tuple[type, int], Footprint | None] | None = None
        """Once it is a dict, each edited footprint is entered in it as it was before its first edit."""
        self._base: Zone | None = None
        self._zone: Zone | None = None
        self._spaces: dict[tuple[float, int], FreeSpace] = {}
        self._graphs: dict[tuple[float, int], NavGraph] = {}
        self._warned = False
        self._footprints = Footprints(world, self._edit)
        self._footprints.listen()
        self.footprints = self._footprints.of
        self.catch_up = self._footprints.catch_up

    def stand_on(self, zone: Zone) -> None:
        """Give the world its zone. All of its systems must name the same one."""
        if not isinstance(zone, Zone):
            raise TypeError(
                f"zone must be a Zone, such as Zone.from_polygons([...]), not {type(zone).__name__}"
            )
        if self._base is not None and self._base is not zone and self._base.shape != zone.shape:
            raise ValueError(f"a world has one zone, but its systems were given {self._base} and {zone}")
        self._base = self._base or zone

    @property
    def exists(self) -> bool:
        """Whether the world has a zone."""
        return self._base is not None

    @property
    def zone(self) -> Zone:
        """The world's zone, with the ground that Regions add."""
        if self._base is None:
            raise ValueError("this world has no zone; give it a NavGraphSystem or a ZoneConstraintSystem")
        self.catch_up()
        if self._zone is None:
            regions = [footprint.points for _, footprint in sorted(self.footprints[Region].items())]
            self._zone = self._base.extended(regions) if regions else self._base
        return self._zone

    def outlines(self) -> dict[int, Floats]:
        """The polygon of each enabled obstacle, in world space and in id order."""
        self.catch_up()
        return {entity: footprint.points for entity, footprint in sorted(self.footprints[Obstacle].items())}

    def profile(self, radius: float = 0, layers: int = 1) -> Profile:
        """The group that a body belongs to. Its radius rounds up to a size class, if one is large enough."""
        radius, classes = as_size(radius, "radius"), self.size_classes
        if type(layers) is not int or not 0 <= layers <= SIGHT:
            layers = layer_mask(layers)
        index = bisect.bisect_left(classes, radius)
        if radius == 0 or index == len(classes):
            return Profile(math.nextafter(radius, -math.inf), radius, layers)
        return Profile(classes[index - 1] if index else 0.0, classes[index], layers)

    def space(self, radius: float = 0, layers: int = 1) -> FreeSpace:
        """Where a body can stand."""
        self.catch_up()
        return self.space_of(self.profile(radius, layers))

    def sight(self) -> FreeSpace:
        """The space through which one can see."""
        return self.space(0, SIGHT)

    def graph(self, radius: float = 0, layers: int = 1) -> NavGraph:
        """The graph for a body, made when first needed."""
        self.catch_up()
        return self.graph_of(self.profile(radius, layers))

    def space_of(self, profile: Profile) -> FreeSpace:
        """Like `space`, for a system that has caught up."""
        key = profile[1:]
        if key not in self._spaces:
            self._spaces[key] = FreeSpace(self.zone, self._blocking(profile.layers), profile.radius)
            self._warn_if_many()
        return self._spaces[key]

    def graph_of(self, profile: Profile) -> NavGraph:
        """Like `graph`, for a system that has caught up."""
        key = profile[1:]
        if key not in self._graphs:
            graph = _build(self.zone, self._blocking(profile.layers), profile.radius)
            for entity, footprint in self.footprints[Link].items():
                if footprint.layers & profile.layers:
                    graph.put_link(entity, _link(footprint))
            self._graphs[key], self._spaces[key] = graph, graph.space
            self._warn_if_many()
        return self._graphs[key]

    def _warn_if_many(self) -> None:
        if not self._warned and max(len(self._graphs), len(self._spaces) - _OWN_SPACES) > MANY_GRAPHS:
            self._warned = True
            warnings.warn(
                f"this world has more than {MANY_GRAPHS} graphs or free spaces, one for each radius and set "
                "of layers, and each edit patches them all; set size_classes so that similar radii share one",
                stacklevel=3,
            )

    def _blocking(self, layers: int) -> dict[int, Floats]:
        solids = sorted(self.footprints[Obstacle].items())
        return {entity: footprint.points for entity, footprint in solids if footprint.layers & layers}

    def _edit(self, kind: type, entity: int, old: Footprint | None, new: Footprint | None) -> None:
        self.revision += 1
        if self.journal is not None and self.journal.setdefault((kind, entity), old) is None and new is None:
            del self.journal[kind, entity]
        if kind is Region:
            self._zone, self._spaces, self._graphs = None, {}, {}
        elif kind is Link:
            for (_, layers), graph in self._graphs.items():
                if old and old.layers & layers:
                    graph.remove_link(entity)
                if new and new.layers & layers:
                    graph.put_link(entity, _link(new))
        else:
            for key, space in self._spaces.items():
                edited = self._graphs.get(key, space)
                if old and old.layers & key[1]:
                    edited.take(entity)
                if new and new.layers & key[1]:
                    edited.put(entity, new.points)


def as_size_classes(radii: Iterable[float]) -> tuple[float, ...]:
    """Radii in rising order, checked."""
    if not isinstance(radii, Iterable):
        raise TypeError(f"size_classes must be a list of radii, not {radii!r}")
    return tuple(sorted({as_size(radius, "a size class") for radius in radii}))


def _link(footprint: Footprint) -> links.Link:
    (ax, ay), (bx, by) = footprint.points.tolist()
    return links.Link((ax, ay), (bx, by), footprint.cost, footprint.two_way)


def _build(zone: Zone, obstacles: dict[int, Floats], radius: float) -> NavGraph:
    digest = hashlib.sha256(repr([(entity, len(polygon)) for entity, polygon in obstacles.items()]).encode())
    for polygon in obstacles.values():
        digest.update(polygon.tobytes())
    kept, key = _built.setdefault(zone, {}), (radius, digest.digest())
    if key not in kept:
        if len(kept) == _KEPT_GRAPHS:
            del kept[next(iter(kept))]
        # A graph holds its zone, so the kept one gets a twin: else the zone could never be dropped.
        kept[key] = NavGraph(copy.copy(zone), obstacles, radius)
    graph = kept[key].copy()
    graph.space.zone = zone
    return graph
