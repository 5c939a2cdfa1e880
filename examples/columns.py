"""A vectorised system: wind blows 10,000 leaves across a yard, with no Python loop over them."""

import numpy as np

from wayfold.components import CellRef, Position, Velocity
from wayfold.ecs import Component, System, World
from wayfold.nav import Zone
from wayfold.systems import default_systems


class Leaf(Component):
    drag: float


class Wind(System):
    def process(self, dt):
        rows = self.world.rows(Leaf, Velocity)
        drag = self.world.column(Leaf)["drag"][rows]
        velocity = self.world.column(Velocity)
        gust = np.array([8, 3 * np.sin(self.world.time)])
        velocity[rows] += (gust - velocity[rows]) * drag[:, None] * dt


yard = Zone.from_polygons([[(0, 0), (50, 0), (50, 50), (0, 50)]])
world = World([*default_systems(yard), Wind()], dt=1 / 30)
for x, y, drag in world.rng.uniform((0, 0, 0.1), (50, 50, 2), (10_000, 3)):
    world.spawn(Position(x, y), Velocity(), CellRef(), Leaf(drag))

world.step(150)

east = world.column(Position)[world.rows(Leaf), 0]
print(f"after {world.time:g} s, {np.mean(east > 49.9):.0%} of the leaves lie against the east wall")
print(f"the wind takes {world.timings['Wind'] * 1000:.2f} ms a tick")
