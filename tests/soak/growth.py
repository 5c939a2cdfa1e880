"""How much the process grows over work that should leave nothing behind."""

import gc
from collections import deque

import numpy as np
import psutil
from layouts import box, room

from wayfold.components import Area, Avoidance, Body, Link, NavAgent, Obstacle, Position, TargetReached
from wayfold.ecs import World
from wayfold.systems import default_systems


def growth_over_spawns(count):
    """Agents, and now and then a building, a link or an area, come and go in one running world."""
    world, living, rng = World(default_systems(room(40, 40))), deque(), np.random.default_rng(0)

    def cycle(index):
        at = Position(*rng.uniform(2, 38, 2))
        shaped = {0: Obstacle(box(0, 0, 1, 1)), 1: Area(box(0, 0, 2, 2)), 2: Link((0, 0), (1, 1))}.get
        agent = [Body(0.2), Avoidance(), NavAgent(3, (0.5, 0.5))]
        living.append(world.spawn(at, *([shaped(index % 50)] if index % 50 < 3 else agent)))
        world.connect(TargetReached, id, entity=living[-1])
        if len(living) > 100:
            world.despawn(living.popleft())
        if index % 50 == 0:
            world.step()

    return _growth(cycle, count)


def growth_over_worlds(count):
    """Most worlds share a zone, as a learning environment's do; one in ten has its own."""
    shared = room()

    def cycle(index):
        world = World(default_systems(shared if index % 10 else room()))
        world.spawn(Obstacle(box(8, 1 + index // 20 % 7, 12, 9)))
        world.spawn(Position(1, 5), Body(0.2), Avoidance(), NavAgent(3, (19, 5)))
        world.connect(TargetReached, lambda signal: world.despawn(signal.entity))
        world.step()

    return _growth(cycle, count)


def _growth(cycle, count):
    """Resident bytes gained over `count` cycles, after a fifth as many have filled pools and caches."""
    sizes = []
    for cycles in (max(count // 5, 1), count):
        for index in range(cycles):
            cycle(index)
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss)
    return sizes[1] - sizes[0]
