"""Where a world's obstacles, links and regions stand."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..components import Link, Obstacle, Position, Region
from ..ecs import Component, World
from ..nav import as_polygon
from ..nav.geometry import Floats, as_points
from ..nav.kernels.bodies import find_moved
from ..nav.kernels.lists import resized

SIGHT = 1 << 32  # a layer of its own, above the 32 that users have


@dataclass(frozen=True, slots=True, eq=False)
class Footprint:
    """A polygon or a link's two ends in world space, and the layers on which it counts."""

    points: Floats
    layers: int
    cost: float = 0.0
    two_way: bool = False

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Footprint)
            and (self.layers, self.cost, self.two_way) == (other.layers, other.cost, other.two_way)
            and np.array_equal(self.points, other.points)
        )


Listener = Callable[[type, int, Footprint | None, Footprint | None], None]


class Footprints:
    """Follows the Obstacle, Link and Region components, and tells a listener of each change as
    (component class, entity, old footprint, new footprint)."""

    def __init__(self, world: World, listener: Listener) -> None:
        self.of: dict[type[Component], dict[int, Footprint]] = {Obstacle: {}, Link: {}, Region: {}}
        self._world, self._listener = world, listener
        self._revision = -1
        self._seen_at = np.zeros((0, 2))

    def listen(self) -> None:
        """Take in what the world has now, and hear of each edit as it is made."""
        self._world.guard(self._check)
        for kind in self.of:
            for signal in (kind._traits.added, kind._traits.changed, kind._traits.removed):
                assert isinstance(signal, type)
                self._world.connect(signal, lambda heard: self._refresh(heard.entity), immediate=True)
            for entity, _ in self._world.query(kind):
                self._refresh(entity)

    def catch_up(self) -> None:
        """Take in moves. A Position sends no signal, since whole columns of them are written at once."""
        world = self._world
        if self._revision != world.revision:
            self._rows = np.flatnonzero(np.logical_or.reduce([world.mask(kind) for kind in self.of]))
            self._position, self._moved = world.column(Position), np.empty_like(self._rows)
            self._revision = world.revision
        if len(self._rows) and (count := find_moved(self._position, self._seen_at, self._rows, self._moved)):
            for entity in np.sort(world.ids[self._moved[:count]]).tolist():
                self._refresh(entity)

    def _check(self, entity: int, given: Mapping[type, Any]) -> None:
        """Refuse a shape at a Position so large that rounding would ruin it."""
        world, position = self._world, given.get(Position)
        for kind, footprints in self.of.items():
            if kind in given:
                shape = given[kind]
            elif position is not None and entity in footprints:
                shape = world.get(entity, kind)
            else:
                continue
            at = world.try_get(entity, Position) if position is None and world.alive(entity) else position
            if at is not None:
                _footprint(shape, entity, np.array([at.x, at.y]))

    def _refresh(self, entity: int) -> None:
        world = self._world
        row = world.row(entity)
        offset = world.column(Position)[row]
        if len(self._seen_at) < world.capacity:
            self._seen_at = resized(self._seen_at, world.capacity)
        self._seen_at[row] = np.nan  # If the footprint is refused, it is tried again at each catching up.
        for kind, footprints in self.of.items():
            old = footprints.get(entity)
            new = _footprint(world.get(entity, kind), entity, offset) if world.mask(kind)[row] else None
            if new != old:
                footprints.pop(entity, None)
                if new is not None:
                    footprints[entity] = new
                self._listener(kind, entity, old, new)
        self._seen_at[row] = offset


def _footprint(component: Any, entity: int, offset: Floats) -> Footprint | None:
    if not getattr(component, "enabled", True):
        return None
    if isinstance(component, Link):
        cost = math.dist(component.start, component.end) if component.cost is None else component.cost
        ends = as_points(np.array([component.start, component.end]) + offset, f"the Link of entity {entity}")
        return Footprint(ends, component.layers, cost, component.two_way)
    polygon = component.polygon
    if offset.any():
        polygon = as_polygon(
            polygon + offset, f"the {type(component).__name__} of entity {entity}, in its place,"
        )
    return Footprint(
        polygon, component.layers | SIGHT * component.blocks_sight if isinstance(component, Obstacle) else 0
    )
