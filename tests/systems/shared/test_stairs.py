"""Terrain that slopes, and studies of several floors."""

from pathlib import Path

import numpy as np
import pytest
import shapely

from wayfold.components import (
    AnyOf,
    MeasurementArea,
    MeasurementLine,
    NavAgent,
    NavLayers,
    NavState,
    OnFloor,
    Pedestrian,
    Position,
    Terrain,
)
from wayfold.ecs import World
from wayfold.nav import NavGraph, Zone
from wayfold.nav.terrain import Patch
from wayfold.scenes import load_scene, load_world, measurements, run_world, save_world
from wayfold.scenes.density import DensityMap
from wayfold.systems import PathFollowSystem, default_systems

FLIGHT = shapely.box(4, 0, 10, 2)
FOOT, HEAD = (1, 1, "ground"), (13, 1, "upper")


def building():
    """A flight 6 long, with 3 of level ground to walk at each end, and ground that goes on beneath it."""
    ground = shapely.box(0, 0, 14, 5) - shapely.box(4, 0, 5, 2)
    joins = [("ground", "upper", (4, 0), (4, 2))]
    world = World(
        default_systems(Zone.from_floors({"ground": ground, "upper": shapely.box(4, 0, 14, 2)}, joins)),
        dt=0.05,
    )
    return world, world.spawn(
        OnFloor("upper"), Terrain(FLIGHT, 0.5, layers=1, uphill=(3, 0), uphill_speed=0.25)
    )


def seconds(world, start, goal, *parts):
    began = world.time
    walker = world.spawn(Position(*start[:2]), OnFloor(start[2]), NavAgent(1, goal), *parts)
    world.step_until(lambda: world.get(walker, NavAgent).state is NavState.ARRIVED, 1000)
    world.despawn(walker)
    return world.time - began


@pytest.mark.parametrize("parts", [(), (Pedestrian(),)], ids=["agent", "person"])
@pytest.mark.parametrize(
    ("start", "goal", "expected"),
    [
        (FOOT, HEAD, 6 + 6 / 0.25),
        (HEAD, FOOT, 6 + 6 / 0.5),
        ((7, 0.5, "upper"), (7, 1.5, "upper"), 1 / 0.5),
        ((6, 1, "ground"), (13, 1, "ground"), 7),
    ],
    ids=["up", "down", "across", "beneath"],
)
def test_a_flight_takes_as_long_as_its_speeds_say(start, goal, expected, parts):
    assert seconds(building()[0], start, goal, *parts) == pytest.approx(expected, abs=0.3)


def test_a_slope_counts_only_where_and_for_whom_its_terrain_does():
    world, flight = building()
    assert seconds(world, FOOT, HEAD, NavLayers(2)) == pytest.approx(12, abs=0.3)
    world.get(flight, Terrain).uphill_speed = 0.4
    world.spawn(OnFloor("upper"), Terrain(shapely.box(6, -1, 8, 3), priority=1))
    assert seconds(world, FOOT, HEAD) == pytest.approx(8 + 4 / 0.4, abs=0.3)


@pytest.mark.parametrize(
    ("slope", "cause"),
    [
        ({"uphill": (1, 0)}, "needs both"),
        ({"uphill": (0, 0), "uphill_speed": 0.5}, "must not be"),
        ({"uphill": (1, 0), "uphill_speed": 2}, "turn uphill round"),
    ],
)
def test_a_slope_that_makes_no_sense_is_refused(slope, cause):
    with pytest.raises(ValueError, match=cause):
        Terrain(FLIGHT, **slope)


def test_measurements_keep_to_their_floor_and_a_line_on_a_join_counts_for_both():
    world, _ = building()
    gauges = {
        (floor, x): world.spawn(
            OnFloor(floor), MeasurementLine((x, 0), (x, 2)), MeasurementArea(shapely.box(6, 0, 9, 2))
        )
        for floor in ("ground", "upper")
        for x in (4, 8)
    }
    seconds(world, HEAD, FOOT)
    assert [world.get(each, MeasurementLine).count for each in gauges.values()] == [1, 0, 1, 1]
    assert world.get(gauges["ground", 8], MeasurementArea).mean_speed is None
    assert world.get(gauges["upper", 8], MeasurementArea).mean_speed == pytest.approx(0.5)


def test_the_example_building_empties_and_resumes(tmp_path):
    scene = load_scene(Path(__file__).parents[3] / "examples" / "evacuation.toml", parameters={"people": 10})
    world = scene.build()
    density = DensityMap(world)
    run_world(world, 600, each_tick=density)
    save_world(world, tmp_path / "save")
    loaded = load_world(tmp_path / "save")
    outcome = run_world(loaded, limit=3000)
    assert outcome.finished and outcome.checksum == run_world(world, limit=3000).checksum
    counts = {path: figures["count"] for path, figures in measurements(loaded).items()}
    assert counts.pop("Front") + counts.pop("Side") == 36
    assert counts == {"CellarStairs/Landing": 5, "LowerStairs/Landing": 20, "UpperStairs/Landing": 10}
    assert density.mean().any(axis=(1, 2)).all()


def test_the_nearer_exit_is_passed_over_if_it_is_up_a_flight():
    """From the middle of one long slope, the top is 4 away and the foot 5."""
    world = World(default_systems(Zone.from_polygons([shapely.box(0, 0, 9, 2)])), dt=0.05)
    flight = world.spawn(Terrain(shapely.box(0, 0, 9, 2), 0.5, uphill=(1, 0), uphill_speed=0.25))
    walker = world.spawn(Position(5, 1), NavAgent(1, AnyOf((0, 1), (9, 1))))
    world.step()
    assert world.system(PathFollowSystem).remaining(walker) == pytest.approx(5, abs=0.1)
    world.get(flight, Terrain).uphill_speed = 0.45
    world.step(2)
    assert world.system(PathFollowSystem).path(walker)[-1] == pytest.approx((9, 1))


@pytest.mark.parametrize("seed", range(3))
def test_paths_over_slopes_cost_no_more_than_the_best_on_a_fine_lattice(seed):
    rng, side = np.random.default_rng(seed), 21
    graph, patches = NavGraph(Zone.from_polygons([shapely.box(-1, -1, side, side)])), []
    for key in range(6):
        corner = rng.uniform(0, 14, 2)
        square = shapely.get_coordinates(shapely.box(*corner, *corner + rng.uniform(3, 8, 2)))[:-1]
        patches.append(Patch(square, rng.choice([1.0, 1.5]), key, 1.0, *rng.normal(0, 1.5, 2)))
        graph._patched.put_terrain(key, patches[-1])

    def cost(starts, ends, samples):
        moves = (ends - starts)[:, None]
        points = starts[:, None] + moves * (np.arange(samples)[:, None] + 0.5) / samples
        costs = np.broadcast_to(lengths := np.linalg.norm(moves, axis=2), points.shape[:2])
        for each in patches:
            on = ((points > each.polygon.min(axis=0)) & (points < each.polygon.max(axis=0))).all(axis=2)
            costs = np.where(on, each.cost * (lengths + (moves @ (each.rise_x, each.rise_y)).clip(0)), costs)
        return costs.mean(axis=1)

    nodes = np.argwhere(np.ones((side, side))).astype(float)
    tails, heads = np.nonzero(np.abs(nodes[:, None] - nodes).max(axis=2) <= 3)
    arcs = cost(nodes[tails], nodes[heads], 40)
    for start, goal in rng.choice(len(nodes), (8, 2), replace=False):
        best = np.where(np.arange(len(nodes)) == start, 0, np.inf)
        for _ in range(2 * side):
            np.minimum.at(best, heads, best[tails] + arcs)
        path = graph.find_path(nodes[start], nodes[goal])
        # A leg along a border costs what the cheaper side does.
        sides = [cost(path.points[:-1] + hair, path.points[1:] + hair, 2000) for hair in (-1e-5, 1e-5)]
        assert path.cost == pytest.approx(np.minimum(*sides).sum(), rel=0.01)
        assert path.cost <= 1.04 * best[goal]
