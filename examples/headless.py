"""Compose a world with no window: a scout walks round a barracks, which is torn down on the way."""

from wayfold.components import Body, NavAgent, NavState, Obstacle, PathChanged, Position
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import default_systems

zone = Zone.from_polygons([[(0, 0), (20, 0), (20, 10), (0, 10)]])
world = World(default_systems(zone), dt=1 / 60, seed=0)

scout = world.spawn(Position(2, 5), Body(radius=0.4), NavAgent(speed=3, target=(18, 5)))
barracks = world.spawn(Obstacle([(8, 3), (12, 3), (12, 7), (8, 7)]))
world.connect(PathChanged, lambda _: print(f"{world.time:.2f} s: the scout has a new path"), entity=scout)

world.step(60)
world.despawn(barracks)
world.step_until(lambda: world.get(scout, NavAgent).state is NavState.ARRIVED, limit=600)

x, y = world.get(scout, Position)
print(f"{world.time:.2f} s: it has arrived at ({x:g}, {y:g})")
