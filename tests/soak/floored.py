"""One seeded world with floors, whose crowd is sent about while the ground changes."""

from collections import Counter

import numpy as np
from storeys import Referee, box, overpass, place_of, random_places, tower, world_on

from wayfold.components import (
    Avoidance,
    Body,
    Heading,
    NavAgent,
    NavState,
    Obstacle,
    OnFloor,
    Position,
    Terrain,
)

_ROUNDS, _SECONDS_A_ROUND, _PATIENCE = 3, 3.0, 120.0


def run_on_floors(seed, agents):
    """Raises an AssertionError if a body leaves its floors, overlaps another or never arrives."""
    rng = np.random.default_rng(seed)
    zone = (
        tower(3, rng.uniform(0, 90), rng.uniform(-500, 500, 2)) if seed % 2 else overpass(rng.uniform(0.8, 3))
    )
    world, radius = world_on(zone, rng.choice([1 / 20, 0.1, 0.3]).item(), seed), rng.uniform(0.2, 0.45)
    crowd = [
        world.spawn(Position(x, y), OnFloor(floor), Body(radius), NavAgent(rng.uniform(2, 4)), Avoidance())
        for x, y, floor in random_places(zone, rng, agents, radius)
    ]
    world.add(crowd[0], Heading(0, 3))
    referee, counts = Referee(world, zone), Counter()

    def step():
        referee.step()
        counts.update({"agent-ticks": agents, "joins crossed": len(referee.changes)})
        assert referee.overlap() < 1e-4

    try:
        for _ in range(_ROUNDS):
            goals = random_places(zone, rng, agents, 1.1 * radius)
            for agent, goal in zip(crowd, goals, strict=True):
                world.get(agent, NavAgent).target = goal
            (x, y, floor), shape = goals[0], box(-2, -2, 2, 2)
            world.spawn(Position(x, y), OnFloor(floor), Terrain(shape, speed=rng.uniform(0.5, 2)))
            crate = _crate(world, zone, rng, crowd)
            for _ in range(round(_SECONDS_A_ROUND / world.dt)):
                step()
            world.despawn(crate)
        while any(world.get(agent, NavAgent).state is not NavState.ARRIVED for agent in crowd):
            step()
            assert world.time < _PATIENCE
        for agent, goal in zip(crowd, goals, strict=True):
            *at, floor = place_of(world, agent)
            away = np.hypot(*np.subtract(at, goal[:2]))
            assert away < 6 * radius
            assert floor == goal[2] or away > radius
    except Exception as error:
        error.add_note(f"on floors, with seed {seed} at tick {world.tick}")
        raise
    return counts


def _crate(world, zone, rng, crowd):
    """An obstacle that lands on nobody."""
    while True:
        ((x, y, floor),) = random_places(zone, rng, 1, 0.1)
        if all(world.get(agent, Position).distance_to((x, y)) > 1.5 for agent in crowd):
            return world.spawn(Position(x, y), OnFloor(floor), Obstacle(box(-0.6, -0.6, 0.6, 0.6)))
