"""The cost of spawning, of waiting scripts, of areas and of perception."""

import gc
import time

import numpy as np

from wayfold import ai
from wayfold.components import Area, Body, NavAgent, Position, Script, Velocity
from wayfold.ecs import System, World
from wayfold.nav import Zone
from wayfold.systems import AreaSystem, MovementSystem, default_systems

SIDE = 1000
FIELD = Zone.from_polygons([[(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE)]])


def cost(work, calls):
    """The CPU seconds that a call takes: the best of five batches."""
    work()
    gc.collect()
    batches = []
    for _ in range(5):
        start = time.process_time()
        for _ in range(calls):
            work()
        batches.append((time.process_time() - start) / calls)
    return min(batches)


def micro(seconds):
    return f"{seconds * 1e6:.1f} µs"


def populated(systems, count, *components):
    world = World(systems)
    for x, y in world.rng.uniform(1, SIDE - 1, (count, 2)):
        world.spawn(Position(x, y), *components)
    return world


def spawning(population, calls):
    parts = Position(1, 1), Body(0.5), NavAgent(1)
    world = populated([], population, *parts[1:])
    seconds = cost(lambda: world.despawn(world.spawn(*parts)), calls)
    return f"spawn and despawn an agent among {population:,}", micro(seconds)


async def sleeper(me):
    await me.wait(1e6)


def waiting(count, calls):
    systems = (default_systems(FIELD) for _ in range(2))
    plain, scripted = (
        populated(next(systems), count, NavAgent(1), *extra) for extra in ([], [Script(sleeper)])
    )
    without, with_scripts = cost(plain.step, calls), cost(scripted.step, calls)
    figure = f"{micro(with_scripts)}; {micro(without)} with no scripts"
    return f"tick of {count:,} idle agents with waiting scripts", figure


def sensing(bodies, areas, calls):
    world = populated([MovementSystem(), AreaSystem()], bodies, Velocity(1, 1), Body(0.5))
    for x, y in world.rng.uniform(0, SIDE, (areas, 2)):
        world.spawn(Position(x, y), Area([(0, 0), (20, 0), (20, 20), (0, 20)]))
    return f"tick of {bodies:,} moving bodies and {areas} areas", micro(cost(world.step, calls))


def perceiving(count, calls):
    world = populated(default_systems(FIELD), count)
    entities = world.ids[world.rows()]
    starts, ends = np.full((16, 2), SIDE / 2), world.rng.uniform(0, SIDE, (16, 2))
    return [
        (
            f"8 nearest to each of {count:,}",
            micro(cost(lambda: ai.nearest_each(world, entities, count=8), calls)),
        ),
        ("16 rays", micro(cost(lambda: ai.cast_ray_each(world, starts, ends), calls))),
    ]


def run(tiny: bool) -> list[tuple[str, str]]:
    many, calls = (100, 2) if tiny else (10_000, 200)
    return [
        ("tick of two empty systems", micro(cost(World([System(), System()]).step, 100 * calls))),
        spawning(100, 10 * calls),
        spawning(10 * many, 10 * calls),
        waiting(many, calls),
        sensing(many, 300, calls),
        *perceiving(10, 10 * calls),
        perceiving(many, 2)[0],
    ]


if __name__ == "__main__":
    for label, figure in run(tiny=False):
        print(f"{label}: {figure}")
