"""Pedestrian as a part of a world. tests/test_people.py holds it to the experiments."""

import numpy as np
import pytest
import shapely
from shapely import box

from wayfold.components import (
    Area,
    Avoidance,
    Body,
    Exit,
    NavAgent,
    NavState,
    Pedestrian,
    Position,
    Stuck,
    Terrain,
    Velocity,
)
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.scenes import load_world, save_world
from wayfold.systems import default_systems

HALL = Zone.from_polygons([box(-8, -4, 0, 4), box(0, -0.5, 1, 0.5), box(1, -4, 6, 4)])


def leaving(seed, count=40, **options):
    world, rng = World(default_systems(HALL, **options), dt=1 / 20), np.random.default_rng(seed)
    door = world.spawn(Area(box(5, -4, 6, 4)), Exit())
    for x, y in rng.permutation(np.argwhere(np.ones((8, 12))))[:count] * 0.6 + (-5, -3.3):
        world.spawn(Position(x, y), NavAgent(rng.uniform(0.8, 1.8), target=door), Pedestrian())
    return world


def test_it_brings_a_body_and_avoidance_and_keeps_those_given():
    world = World(default_systems(HALL))
    usual, own = world.spawn(Pedestrian()), world.spawn(Pedestrian(), Body(0.3), Avoidance(team=2))
    assert (world.get(usual, Body).radius, world.get(usual, Avoidance).team) == (0.2, 0)
    assert (world.get(own, Body).radius, world.get(own, Avoidance).team) == (0.3, 2)
    with pytest.raises(ValueError, match="time_gap"):
        Pedestrian(time_gap=-1)


def test_alone_it_walks_as_any_agent_does():
    ends = []
    for steering in ([Pedestrian()], [Body(0.2)]):
        world = World(default_systems(HALL), dt=1 / 20)
        walker = world.spawn(Position(-5, 3), NavAgent(1.3, target=(4, 3)), *steering)
        world.step(140)
        ends.append(tuple(world.get(walker, Position)))
    assert ends[0] == ends[1]
    assert ends[0][0] > 1


@pytest.mark.parametrize("seed", range(3))
def test_all_get_out_and_none_overlaps_or_hurries(seed):
    world = leaving(seed)
    while len(rows := world.rows(Pedestrian)):
        before, speeds = world.column(Position)[rows], world.column(NavAgent)["speed"][rows]
        apart = np.linalg.norm(before[:, None] - before, axis=2) + np.eye(len(rows))
        assert apart.min() > 0.399
        assert shapely.distance(HALL.shape.boundary, shapely.points(before)).min() > 0.199
        world.step()
        if len(world.rows(Pedestrian)) == len(rows):
            steps = np.linalg.norm(world.column(Position)[rows] - before, axis=1)
            assert (steps <= 1.001 * speeds * world.dt).all()
        assert world.time < 40


def test_a_save_resumes_bit_for_bit(tmp_path):
    world = leaving(0)
    world.step(101)
    save_world(world, tmp_path / "hall.save")
    loaded = load_world(tmp_path / "hall.save")
    for each in (world, loaded):
        each.step(100)
    assert loaded.checksum() == world.checksum()


def test_waiting_in_a_queue_that_moves_is_not_being_stuck():
    world, stuck = leaving(0, count=90), []
    world.connect(Stuck, stuck.append)
    world.step(20 * 70)
    assert not len(world.rows(Pedestrian))
    assert not stuck


def test_terrain_scales_the_speed_of_a_crowd():
    world = leaving(0, count=20)
    world.spawn(Terrain(box(-8, -4, 6, 4), speed=0.5))
    world.step(20)
    rows = world.rows(Pedestrian)
    shares = np.hypot(*world.column(Velocity)[rows].T) / world.column(NavAgent)["speed"][rows]
    assert shares.max() == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_two_groups_swap_rooms_through_one_door_and_come_to_rest(seed):
    world, rng = World(default_systems(HALL), dt=1 / 20), np.random.default_rng(seed)
    for x, goal in ((-5, (4, 2)), (2, (-5, -2))):
        for place in np.argwhere(np.ones((3, 4))) * 0.6 + (x, -1):
            world.spawn(Position(*place), NavAgent(rng.uniform(1, 1.6), target=goal), Pedestrian())
    world.step(20 * 70)
    rows = world.rows(Pedestrian)
    before = world.column(Position)[rows]
    world.step(20)
    assert (world.column(NavAgent)["state"][rows] == NavState.ARRIVED).all()
    assert (before[:12, 0] > 1).all()
    assert (before[12:, 0] < 0).all()
    assert (world.column(Position)[rows] == before).all()


@pytest.mark.parametrize("seed", range(3))
def test_nobody_walks_past_a_door_because_the_passage_behind_it_bends(seed):
    zone = Zone.from_polygons([box(0, 0, 20, 20), box(20, 6, 26, 7.4), box(24, 0, 26, 7.4)])
    world = World(default_systems(zone), dt=1 / 20, seed=seed)
    door = world.spawn(Area(box(24, 0, 26, 1)), Exit())
    for x, y in np.argwhere(np.ones((10, 6))) * (1.8, 1.1) + 1:
        world.spawn(Position(x, y), NavAgent(world.rng.uniform(0.8, 1.9), target=door), Pedestrian())
    while len(rows := world.rows(Pedestrian)):
        assert world.column(Position)[rows, 1].max() < 9 and world.time < 60
        world.step(5)
