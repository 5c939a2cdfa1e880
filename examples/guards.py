"""Guards that patrol round a keep, give chase when they see a thief, and go back to their round."""

import math

from wayfold.ai import Follow, Patrol, can_see, locate, within
from wayfold.components import Body, NavAgent, Obstacle, Position, Script
from wayfold.ecs import Groups, Name, World
from wayfold.nav import Zone
from wayfold.systems import default_systems

CORNERS = [(8, 8), (22, 8), (22, 22), (8, 22)]


def spot_thief(me):
    near = within(me.world, me.entity, 9, "thieves")
    return next((thief for thief in near if can_see(me.world, me.entity, thief)), None)


async def chase(me, thief):
    def in_reach():
        return me.world.alive(thief) and math.dist(me.position, locate(me.world, thief)) < 1

    outcome, _ = await me.first(me.until(in_reach), Follow(thief), me.wait(8))
    return outcome == 0 and me.world.alive(thief)


async def guard(me, route):
    world, patrol = me.world, Patrol(route, pause=1)
    while True:
        _, thief = await me.first(patrol, me.until(lambda: spot_thief(me), every=0.2))
        print(f"{world.time:4.1f} s: {world.path(me.entity)} gives chase")
        if await chase(me, thief):
            print(f"{world.time:4.1f} s: {world.path(me.entity)} catches {world.path(thief)}")
            world.despawn(thief)


world = World(default_systems(Zone.from_polygons([[(0, 0), (30, 0), (30, 30), (0, 30)]])), dt=1 / 30)
world.spawn(Name("Keep"), Obstacle([(10, 10), (20, 10), (20, 20), (10, 20)]))
for name, route in [("North", CORNERS[2:] + CORNERS[:2]), ("South", CORNERS)]:
    world.spawn(Name(name), Position(*route[0]), Body(0.4), NavAgent(speed=3), Script(guard, route))
for name, start, loot in [("Fox", (1, 28), (9, 15)), ("Magpie", (29, 1), (21, 15))]:
    world.spawn(Name(name), Groups("thieves"), Position(*start), Body(0.3), NavAgent(speed=2, target=loot))

world.step_until(lambda: not world.group("thieves"), limit=3000)
