"""What a visibility graph likes least: an open field of small obstacles, a maze, and targets out of reach."""

from dataclasses import replace

import numpy as np
import shapely

from wayfold.components import NavAgent, NavState

from . import terrain
from .building import Demolitions
from .harness import check
from .queries import Asker, against_pyastar
from .table import Row, duration, memory, relative
from .townsfolk import RADIUS, Townsfolk

YARD = 20  # from the middle of the closed yard to its outside


def _survey_field(bench):
    field = terrain.scattered(bench.size(5_000, 30), sides=(0.5, 1.5), cover=0.01, queries=bench.size(50, 20))
    build, graph = bench.timed(field.graph)
    asker, demolitions = Asker(bench, field, graph), Demolitions(bench, field, graph)
    return len(field.buildings), len(graph.edges()), build, *bench.race(3, asker, demolitions.patch)


def open_field(bench):
    """5,000 obstacles about a unit wide that cover 1% of a field, so that each sees hundreds of others."""
    (count, edges, build, query, patch), peak = bench.apart(_survey_field)
    yield Row(f"Open field of {count:,} small obstacles: build", duration(build), notes=f"{edges:,} edges")
    yield Row("The same: peak memory", memory(peak))
    yield Row("The same: `find_path`", duration(query))
    yield Row("The same: add or remove an obstacle", duration(patch))


def maze(bench):
    """A maze with one way between any two places, where the straight line tells a search nothing."""
    grid = terrain.maze(*bench.size((100, 100), (6, 10)))
    build, graph = bench.timed(grid.graph)
    yield Row(f"Build {grid.name}", duration(build))
    yield against_pyastar(bench, grid, graph)[0]


def _with_yard(town):
    """The town with four walls round its middle, in place of the buildings there."""
    middle = town.size / 2
    yard = shapely.box(*[middle - YARD] * 2, *[middle + YARD] * 2)
    apart = shapely.distance(yard, shapely.polygons(town.buildings)) > 4 * RADIUS
    wall = np.array([-1 - 1j, 1 - 1j, 1 - 0.95j, -1 - 0.95j]) * YARD
    walls = wall * 1j ** np.arange(4)[:, None]
    walls = middle + np.stack([walls.real, walls.imag], axis=2)
    return replace(town, buildings=np.concatenate([town.buildings[apart], walls]))


def _shut_out(bench, town, count, targets):
    """Agents outside the yard, whose `ticks` are those in which they found that they cannot get in."""
    folk, middle = Townsfolk(bench, town), town.size / 2
    places = folk.free_points(8 * count)
    folk.populate(count, places[np.abs(places - middle).max(axis=1) > YARD + 2])
    folk.world.step(2)
    goals = np.resize(folk.rng.uniform(-0.8 * YARD, 0.8 * YARD, (targets, 2)), (count, 2))
    folk.send(folk.agents, middle + goals)
    folk.step_until_planned()
    states = folk.of_agents(NavAgent)["state"]
    check(np.isin(states, (NavState.NO_WAY, NavState.UNREACHABLE)).all(), "an agent thinks it can get in")
    ends = np.array([folk.follower.path(agent)[-1] for agent in folk.agents]) - middle
    least = YARD + RADIUS - np.abs(goals).max(axis=1)
    nearest = np.isclose(np.linalg.norm(ends - goals, axis=1), least, rtol=0, atol=0.05 * RADIUS)
    # The town has a few nooks that a body cannot leave, and agents start in those too.
    check(nearest.mean() > 0.98, "agents do not head for the point nearest their target")
    return folk


def unreachable(bench):
    """1,000 agents in the town of 1,000 whose targets are in a closed yard."""
    town, count = _with_yard(terrain.town(bench, bench.size(1_000, 40))), bench.size(1_000, 10)
    for what, targets in (("one target", 1), ("a target each", count)):
        folk = _shut_out(bench, town, count, targets)
        planning, searches, folk.ticks = folk.ticks, folk.follower.searches, []
        for _ in range(bench.size(60, 2)):
            folk.step()
        notes = (
            f"all have paths after {len(planning)} ticks and {duration(sum(planning))}; "
            f"{folk.follower.searches - searches} searches in the next {len(folk.ticks)} ticks"
        )
        work = f"{count:,} agents with {what} out of reach: worst tick"
        yield relative(work, max(planning), "a tick afterwards", np.median(folk.ticks), notes=notes)
