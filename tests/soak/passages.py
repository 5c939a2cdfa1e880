"""A few bodies of every sort in one narrow passage, where many trips cannot succeed. All must still end."""

import numpy as np
import shapely

from wayfold.components import (
    Avoidance,
    Body,
    Heading,
    InRange,
    NavAgent,
    NavigationFinished,
    Pedestrian,
    Position,
)
from wayfold.components.navigation import TRAVELLING
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import default_systems

_CALM_SECONDS, _MOST_SECONDS, _LOOK_SECONDS = 60, 2400, 10


def passage(seed):
    """It joins two rooms, and may have a niche."""
    rng = np.random.default_rng(seed)
    half, niche = rng.choice([0.52, 0.6, 0.6, 0.85]), rng.choice([0.1, 1.1])
    boxes = [(-9, -half, 9, half), (-14, -3, -9, 3), (9, -3, 14, 3), (0, 0, 1.2, half + niche)]
    zone = Zone.from_polygons([shapely.box(*each) for each in boxes])
    world = World(default_systems(zone), dt=rng.choice([0.05, 0.1, 0.1, 0.25]), seed=seed)
    goals, teams, mixed = [(-12, 0), (12, 0), (0, 0), (8, 0)], 1 + (seed % 3 > 0), seed % 2
    for index in range(rng.integers(3, 9)):
        in_room = (rng.choice([-1, 1]) * rng.uniform(10, 13), rng.uniform(-2, 2))
        start = (rng.uniform(-8.4, 8.4), 0) if index % 2 else in_room
        goal = goals[rng.integers(len(goals))]
        ranged, firm, drives, walks = (mixed * rng.random(4) > 0.85).tolist()
        agent = NavAgent(rng.uniform(1, 3), InRange(goal, 1) if ranged else goal)
        manners = Avoidance(rng.choice([0.5, 0.5, 0.8]), not firm, int(rng.integers(teams)))
        gait = [Heading(turn_rate=3)] if drives else [Pedestrian()] * walks
        world.spawn(Position(*start), Body(rng.choice([0.3, 0.5])), agent, manners, *gait)
    return world


def settle(seed):
    """Step a passage until nobody has moved, been under way or ended a trip for a minute."""
    world = passage(seed)
    ends, calm_since = world.record(NavigationFinished), 0
    while world.time < calm_since + _CALM_SECONDS:
        before, rows = world.column(Position).copy(), world.rows(NavAgent)
        ends.clear()
        world.step(round(_LOOK_SECONDS / world.dt))
        going = np.isin(world.column(NavAgent)["state"][rows], TRAVELLING)
        if ends or going.any() or not np.array_equal(before, world.column(Position)):
            calm_since = world.time
        assert calm_since < _MOST_SECONDS, f"the passage of seed {seed} does not come to rest"
    return calm_since
