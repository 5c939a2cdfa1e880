"""Runs a kernel over bodies of any mix of sizes and layers: once for each group that shares a free space."""

from collections.abc import Callable

import numpy as np

from ..components import Body, NavLayers, Obstacle, Position, Velocity
from ..ecs import World
from ..nav.kernels.bodies import Bodies, Profile
from ..nav.kernels.jit import Array
from .ground import Ground


def bodies_of(world: World) -> Bodies:
    """The world's columns as kernels read them. Valid until the next structural change."""
    position, velocity, radius, layers = map(world.column, (Position, Velocity, Body, NavLayers))
    return Bodies(world.ids, position, velocity, radius, layers, world.mask(NavLayers), world.mask(Obstacle))


def profiles_among(ground: Ground, bodies: Bodies, rows: Array) -> dict[Profile, Array]:
    """Some rows, sorted into their groups."""
    radii, layers = bodies.radius[rows], np.where(bodies.layered[rows], bodies.layers[rows], 1)
    if not (sound := np.isfinite(radii) & (radii >= 0)).all():
        at = np.argmin(sound)
        raise ValueError(
            f"the radius of entity {bodies.ids[rows[at]]} must be finite and not negative: {radii[at]}"
        )
    kinds = np.unique(radii + 1j * layers).tolist()
    profiles = sorted({ground.profile(kind.real, int(kind.imag)) for kind in kinds})
    return {
        each: rows[(each.least < radii) & (radii <= each.radius) & (layers == each.layers)]
        for each in profiles
    }


class Cohorts:
    """Remembers which groups there were. Sorting bodies anew each tick would cost more than moving them, so
    each kernel skips the rows that do not fit and says how many do; only a shortfall means a new group."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._profiles: list[Profile] = []
        self._classes = ground.size_classes

    def each(self, bodies: Bodies, rows: Array, run: Callable[[Profile], int]) -> None:
        """Call `run` once for each group among the rows. It returns how many rows fit."""
        if self._classes is not self._ground.size_classes:
            self._profiles, self._classes = [], self._ground.size_classes
        left = len(rows)
        for profile in self._profiles:
            fitted = run(profile)
            left -= fitted
            if not fitted:
                self._profiles = [other for other in self._profiles if other != profile]
        if left:
            for profile in profiles_among(self._ground, bodies, rows):
                if profile not in self._profiles:
                    self._profiles.append(profile)
                    run(profile)
