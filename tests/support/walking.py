"""Small worlds with only the core systems, and ways to read them."""

import numpy as np
from layouts import room

from wayfold.components import NavAgent, NavState, Position
from wayfold.ecs import World
from wayfold.systems import MovementSystem, NavGraphSystem, PathFollowSystem, ZoneConstraintSystem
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
