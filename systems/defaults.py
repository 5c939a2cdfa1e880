"""The usual set of systems."""

from collections.abc import Iterable

import numpy as np

from ..components import Area, Avoidance, Body, Heading, NavAgent, Obstacle, Position
from ..ecs import System, World
from ..nav import Zone
from .areas import AreaSystem
from .avoidance import AvoidanceSystem
from .blueprints import BlueprintSystem
from .exits import ExitSystem
from .formations import FormationSystem, order_group
from .measurements import MeasurementSystem
from .movement import MovementSystem
from .nav_graph import NavGraphSystem
from .parents import ParentSystem
from .path_follow import PathFollowSystem
from .scripts import ScriptSystem
from .shared.ground import Ground
from .shared.neighbours import Neighbours
from .spawners import SpawnerSystem
from .timers import TimerSystem
from .zone_constraint import ZoneConstraintSystem


def default_systems(
    zone: Zone, *, size_classes: Iterable[float] = (), searches_per_tick: int = 160, threads: int = 1
) -> list[System]:
    """All the built-in systems for a zone, in the order in which they run."""
    return [
        SpawnerSystem(),
        ScriptSystem(),
        NavGraphSystem(zone, size_classes),
        BlueprintSystem(),
        PathFollowSystem(searches_per_tick),
        FormationSystem(),
        AvoidanceSystem(threads),
        MovementSystem(),
        ZoneConstraintSystem(zone),
        ParentSystem(),
        MeasurementSystem(),
        AreaSystem(),
        ExitSystem(),
        TimerSystem(),
    ]


def warm_up() -> None:
    """Compile or load the kernels now, so that no later frame has to wait for one."""
    teeth = [(x, 8 + x % 2) for x in range(70, -1, -1)]  # enough corners for landmarks
    world = World(default_systems(Zone.from_polygons([[(0, 0), (70, 0), *teeth]])))
    wall = world.spawn(Obstacle([(4, -1), (6, -1), (6, 10), (4, 10)]))
    world.spawn(Position(0, 1), Body(0.1), NavAgent(speed=1, target=(9, 1)), Avoidance(), Heading(0, 1))
    world.step()
    world.spawn(Obstacle([(20, 1), (21, 1), (21, 2)]))
    world.spawn(Area([(0, 0), (2, 0), (0, 2)]))
    pair = [world.spawn(Position(x, 1), Body(0.1), NavAgent(speed=1)) for x in (30, 31)]
    order_group(world, pair, (40, 1), formation=True)
    world.add(wall, Position(1, 0))
    world.step()
    world.despawn(wall)
    world.step()
    world.system(NavGraphSystem).graph(0.1).space.contains([(1, 1)])
    world.resource(Ground).sight().cast([(1, 1)], [(2, 2)])
    neighbours, question = world.resource(Neighbours), (np.ones((1, 2)), np.zeros(1, np.int64), 1.0, None)
    neighbours.points_of(np.zeros(1, np.int64))
    neighbours.within(*question)
    neighbours.nearest(*question, 1)
