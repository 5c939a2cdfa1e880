"""The usual set of systems."""

from collections.abc import Iterable

from ..components import Body, NavAgent, Obstacle, Position
from ..ecs import System, World
from ..nav import Zone
from .movement import MovementSystem
from .nav_graph import NavGraphSystem
from .path_follow import PathFollowSystem
from .zone_constraint import ZoneConstraintSystem


def default_systems(
    zone: Zone, *, size_classes: Iterable[float] = (), searches_per_tick: int = 256
) -> list[System]:
    """All the built-in systems for a zone, in the order in which they run."""
    return [
        NavGraphSystem(zone, size_classes),
        PathFollowSystem(searches_per_tick),
        MovementSystem(),
        ZoneConstraintSystem(zone),
    ]


def warm_up() -> None:
    """Compile or load the kernels now, so that no later frame has to wait for one."""
    teeth = [(x, 8 + x % 2) for x in range(70, -1, -1)]  # enough corners for landmarks
    world = World(default_systems(Zone.from_polygons([[(0, 0), (70, 0), *teeth]])))
    wall = world.spawn(Obstacle([(4, -1), (6, -1), (6, 10), (4, 10)]))
    world.spawn(Position(0, 1), Body(0.1), NavAgent(speed=1, target=(9, 1)))
    world.step()
    world.spawn(Obstacle([(20, 1), (21, 1), (21, 2)]))
    world.despawn(wall)
    world.step()
    world.system(NavGraphSystem).graph(0.1).space.contains([(1, 1)])
