"""Small worlds with only the core systems, and ways to read them."""

import numpy as np
import shapely
from layouts import room

from wayfold.components import NavAgent, NavState, Obstacle, Position
from wayfold.ecs import World
from wayfold.systems import (
    MovementSystem,
    NavGraphSystem,
    PathFollowSystem,
    ZoneConstraintSystem,
    default_systems,
)
from wayfold.systems.shared.moves import WorldMoves

FINISHED = (NavState.ARRIVED, NavState.UNREACHABLE, NavState.TARGET_LOST)


def walking_world(zone=None, dt=0.1, size_classes=(), searches_per_tick=256):
    zone = zone or room()
    planning = [NavGraphSystem(zone, size_classes), PathFollowSystem(searches_per_tick)]
    return World([*planning, MovementSystem(), ZoneConstraintSystem(zone)], dt=dt)


def where(world, entity):
    return tuple(world.get(entity, Position))


def state(world, entity):
    return world.get(entity, NavAgent).state


def finish(world, entity, limit=400):
    """Step until an agent's trip is over, and return how it ended."""
    world.step()
    world.step_until(lambda: state(world, entity) in FINISHED, limit)
    return state(world, entity)


def trail(world, entity, start):
    """The points of an entity's last move."""
    _, bends = world.resource(WorldMoves).bends_of(np.array([world.row(entity)]))
    return np.array([start, *bends, where(world, entity)])


def town(seed, dt=0.1, count=8):
    """A world of 30 by 30 with all systems and scattered buildings, their union, and points clear of them."""
    rng, world = np.random.default_rng(seed), World(default_systems(room(30, 30)), dt=dt)
    corners = rng.uniform(4, 26, (count, 1, 2)) + rng.uniform(-2.5, 2.5, (count, 5, 2))
    buildings = shapely.convex_hull(shapely.multipoints(corners))
    for building in buildings:
        world.spawn(Obstacle(building))
    solid, points = shapely.union_all(buildings), rng.uniform(1, 29, (200, 2))
    return (
        world,
        solid,
        list(map(tuple, points[shapely.distance(solid, shapely.points(points)) > 1].tolist())),
    )


def assert_resumes(world, ticks, every=7):
    """Step a world, and check that snapshots from along the way come to the same end."""
    snapshots = []
    for _ in range(ticks // every):
        snapshots.append(world.snapshot())
        world.step(every)
    for snapshot in snapshots:
        twin = World(default_systems(world.system(NavGraphSystem).zone))
        twin.restore(snapshot)
        twin.step(world.tick - twin.tick)
        assert twin.checksum() == world.checksum()
