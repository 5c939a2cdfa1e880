"""Miners written as coroutines: each walks to the nearest seam, digs, and carries the ore home."""

from dataclasses import dataclass

from wayfold.ai import nearest
from wayfold.components import Body, NavAgent, Obstacle, Position, Script
from wayfold.ecs import Groups, World
from wayfold.nav import Zone
from wayfold.systems import default_systems

SQUARE = [(-1, -1), (1, -1), (1, 1), (-1, 1)]


@dataclass
class Ore:
    loads: int


async def miner(me, depot):
    world = me.world
    while seam := nearest(world, me.entity, "seams"):
        if not await me.move_to(seam):
            continue  # another miner has dug it out
        await me.wait(2.0)
        if ore := world.try_get(seam, Ore):
            ore.loads -= 1
            if ore.loads == 0:
                print(f"{world.time:5.1f} s: seam {seam} is dug out")
                world.despawn(seam)
            await me.move_to(depot)
            world.get(depot, Ore).loads += 1


world = World(default_systems(Zone.from_polygons([[(0, 0), (40, 0), (40, 20), (0, 20)]])), dt=1 / 30)
depot = world.spawn(Position(4, 10), Obstacle(SQUARE), Ore(0))
for x, y in [(20, 4), (26, 15), (36, 9)]:
    world.spawn(Position(x, y), Obstacle(SQUARE), Ore(4), Groups("seams"))
for y in (8, 10, 12):
    world.spawn(Position(7, y), Body(0.4), NavAgent(speed=4), Script(miner, depot))

world.step_until(lambda: world.get(depot, Ore).loads == 12)
print(f"{world.time:5.1f} s: all 12 loads are in the depot")
