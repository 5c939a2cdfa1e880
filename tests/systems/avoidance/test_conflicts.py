"""Every trip in a crowd ends: at doors, in corridors and dead ends, and among bodies that will not move."""

import itertools
import math

import numpy as np
import pytest
import shapely
from crowding import agent, assert_orderly, astray, ground, places, scenes
from layouts import box, in_soak
from walking import state, where

from wayfold.ai import Follow, Patrol
from wayfold.components import (
    Avoidance,
    Body,
    Heading,
    NavAgent,
    NavState,
    Obstacle,
    Position,
    Script,
    TargetReached,
    Terrain,
    Velocity,
)
from wayfold.ecs import Parent, World
from wayfold.nav import Zone
from wayfold.systems import AvoidanceSystem, PathFollowSystem, default_systems, teleport

HALL = [(-15, -5, 15, 5)]
DUMBBELL = [(-15, -6, -5, 6), (-6, -0.55, 6, 0.55), (5, -6, 15, 6)]


def line(world, x, ys, **settings):
    return [agent(world, (x, y), **settings) for y in ys]


def assert_all_arrive(world, seconds, speed=2):
    outcome = scenes.watch(world, seconds, within=np.inf)
    assert outcome.seconds <= seconds
    assert_orderly(outcome, speed)
    return outcome


@pytest.mark.parametrize("degrees", range(0, 180, 25))
@pytest.mark.parametrize("radii", [(0.5, 0.5), (0.5, 0), (0.2, 0.5)])
def test_two_pass_a_door_that_only_just_fits_at_any_angle(degrees, radii):
    world, angle = ground(), math.radians(degrees)
    turn = np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])
    for side, radius in zip((1, -1), radii, strict=True):
        world.spawn(Obstacle(box(-1, 0.505 * side, 1, 20 * side) @ turn))
        agent(world, (3 * side, 1) @ turn, (-6 * side, 1) @ turn, radius)
    assert_all_arrive(world, 20)


@pytest.mark.parametrize(
    "settings", [({}, {}), ({"priority": 0.1}, {}), ({"yields": False}, {}), ({"yields": False},) * 2]
)
@pytest.mark.parametrize("boxes", [DUMBBELL, HALL])
def test_two_swap_ends_whatever_their_priorities(settings, boxes):
    world = ground(boxes)
    for side, each in zip((1, -1), settings, strict=True):
        agent(world, (4 * side, 0), (-10 * side, 0), **each)
    assert_all_arrive(world, 30)


@pytest.mark.parametrize(("width", "y"), list(itertools.product((1.1, 1.5, 1.9), (-1, 0, 1))))
def test_an_idler_leaves_a_bent_corridor_for_a_walker_and_goes_back(width, y):
    world = ground([(-12, -6, -4, 6), (-5, 0, width, width), (0, 0, width, 6), (-3, 5, 9, 12)])
    agent(world, (-9, -3), (7, 10))
    idler = agent(world, home := (-3, width / 2 + y * (width - 1) / 2))
    assert_all_arrive(world, 30)
    world.step(600)
    assert where(world, idler) == pytest.approx(home, abs=0.05)


def test_one_who_must_reach_the_end_of_a_dead_end_first_lets_out_those_who_are_in_it():
    world = ground([(-10, -5, 0, 5), (-1, -0.55, 6, 0.55)])
    agent(world, (-3, 0), (5.5, 0), priority=0.9)
    for x in (3, 4.2, 5.4):
        agent(world, (x, 0), (-8, x - 4))
    assert_all_arrive(world, 45)


def test_workers_take_turns_at_a_dock_for_as_long_as_they_work():
    world = ground([(0, 0, 10, 10), (9, 4.4, 14, 5.6)], dt=0.05)
    workers = line(world, 2, (2, 4, 6, 8))
    for each in workers:
        world.add(each, Script(Patrol([(13.5, 5), where(world, each)], pause=1)))
    reached = world.record(TargetReached)
    world.step(3000)
    assert min(reached.count(TargetReached(each)) for each in workers) >= 8


def test_two_who_cannot_pass_in_a_closed_passage_are_told_so_and_come_to_rest():
    world = ground([(-6, -0.6, 6, 0.6)], dt=0.1)
    pair = [agent(world, (x, 0), (-x, 0)) for x in (-5.4, 5.4)]
    world.step(1500)
    assert {state(world, each) for each in pair} <= {NavState.UNREACHABLE, NavState.ARRIVED}
    assert NavState.UNREACHABLE in {state(world, each) for each in pair}
    rested = places(world)
    world.step(100)
    assert np.array_equal(places(world), rested)


@pytest.mark.parametrize("settings", [{"yields": False}, {"team": 1}, {"speed": 0}])
@pytest.mark.parametrize("radius", [3, 16])
def test_a_walker_goes_round_a_cup_of_bodies_that_will_not_move(settings, radius):
    world = ground()
    for angle in np.linspace(-np.pi / 2, np.pi / 2, round(2.8 * radius)):
        agent(world, (radius * np.cos(angle), radius * np.sin(angle)), **settings)
    agent(world, (radius - 4, 0), (radius + 4, 0))
    outcome = assert_all_arrive(world, 8 + 3.5 * radius)
    assert np.array_equal(outcome.tracks[-1, :-1], outcome.tracks[0, :-1])


@pytest.mark.parametrize(
    "opening",
    [
        World.despawn,
        lambda world, body: teleport(world, body, (-12, 4)),
        lambda world, body: setattr(world.get(body, Avoidance), "team", 0),
        lambda world, body: setattr(world.get(body, Avoidance), "layers", 2),
        lambda world, body: setattr(world.get(body, NavAgent), "target", (12, 4)),
        lambda world, body: world.remove(body, Avoidance),
    ],
)
def test_one_who_is_walled_in_by_another_team_is_told_so_and_sets_out_when_a_way_opens(opening):
    world = ground(HALL)
    wall = line(world, 0, np.arange(-4.4, 5, 1.1), team=1)
    walker = agent(world, (-4, 0), (6, 0))
    world.step(300)
    assert state(world, walker) is NavState.UNREACHABLE
    opening(world, wall[6])
    world.step_until(lambda: state(world, walker) is NavState.ARRIVED, 600)


def test_a_line_lets_its_own_team_through_and_closes_again():
    world = ground(HALL)
    line(world, 0, np.arange(-4.5, 5), team=1)
    agent(world, (-4, 0.2), (6, 0), team=1)
    outcome = assert_all_arrive(world, 10)
    world.step(600)
    assert places(world)[:-1] == pytest.approx(outcome.tracks[0, :-1], abs=0.2)


def test_bodies_see_each_other_only_on_a_shared_layer():
    for layers, passes_through in ((2, True), (3, False)):
        world = ground()
        agent(world, (-5, 0), (5, 0))
        agent(world, (5, 0), (-5, 0), layers=layers)
        outcome = scenes.watch(world, 8)
        assert outcome.seconds <= 8
        assert (astray(outcome.tracks[:, 0]) == 0) == passes_through


@pytest.mark.parametrize("spacing", [1.01, 1.1, 1.3])
def test_an_idle_crowd_comes_to_rest_after_a_passer(spacing):
    world = ground()
    agent(world, (-8, 0.1), (8, 0))
    for place in scenes.block(6, 6, 0, 0, spacing):
        agent(world, place)
    start = assert_all_arrive(world, 30).tracks[0]
    world.step(1200)
    rested = places(world)
    world.step(60)
    assert np.array_equal(places(world), rested)
    assert np.median(np.hypot(*(rested - start)[1:].T)) < 0.3


def test_an_idler_whose_place_is_built_on_or_taken_comes_to_rest_nearby():
    for newcomer in (Obstacle(box(-1, -1, 1, 1)),), (Position(0, 0), Body(0.5), Avoidance()):
        world = ground()
        agent(world, (-3, 0), (12, 0), radius=2, yields=False)
        idler = agent(world, (0, 0))
        world.step_until(lambda: where(world, 1)[0] > 3)  # noqa: B023
        world.spawn(*newcomer)
        world.step(600)
        rested = where(world, idler)
        world.step(60)
        assert where(world, idler) == rested and math.hypot(*rested) < 3


def test_riders_who_make_way_go_back_to_their_places_on_the_platform():
    world = ground()
    platform = world.spawn(Position(0, 0), Velocity(0.5, 0))
    rider = agent(world, (0, 0))
    world.add(rider, Parent(platform))
    agent(world, (1, -4), (1, 6), yields=False)
    world.step(450)
    assert where(world, rider) == pytest.approx(where(world, platform), abs=1e-6)


def test_a_save_in_the_middle_of_conflicts_goes_on_bit_for_bit():
    world = ground([*DUMBBELL, (-1, 0, 0.2, 4)])
    agent(world, (9, 0), team=1, radius=1.5)
    for y in (-2, 0, 2):
        agent(world, (-7, y), (13, y))
        agent(world, (6.5, y), (-0.4, 3.4))
    for _ in range(30):
        world.step(37)
        twin = World(default_systems(world.systems[2].zone), dt=world.dt)
        twin.restore(world.snapshot())
        world.step(20), twin.step(20)
        assert twin.checksum() == world.checksum()


@pytest.mark.parametrize("boxes", [HALL, DUMBBELL])
def test_tanks_get_past_each_other_and_go_the_way_that_they_face(boxes):
    world = ground(boxes)
    tanks = [agent(world, (x, y), (-x, y)) for x in (-9, 9) for y in (-2, 0, 2)]
    for each in tanks:
        world.add(each, Heading(turn_rate=2))
        world.get(each, NavAgent).acceleration = 3
    rows, ahead, aside = world.rows(Heading), 0, 0
    while {state(world, each) for each in tanks} != {NavState.ARRIVED}:
        before, driving = places(world), world.column(NavAgent)["state"][rows] == NavState.MOVING
        world.step()
        moves = ((places(world) - before) @ (1, 1j) * np.exp(-1j * world.column(Heading)["angle"][rows]))[
            driving
        ]
        ahead, aside = ahead + moves.real.sum(), aside + np.abs(moves.imag).sum()
        assert world.time < 120
    assert aside < 0.03 * ahead


@pytest.mark.parametrize("width", [1.2, 1.6, 2.1, 2.2, 2.6])
@pytest.mark.parametrize("settings", [{}, {"yields": False}, {"priority": 1}, {"priority": 0}])
def test_followers_make_way_for_a_leader_who_turns_back_through_them(width, settings):
    world = ground([(-20, -width / 2, 20, width / 2)])
    leader = agent(world, (10, 0), (-10, 0), **settings)
    for place in range(6):
        world.add(agent(world, (8 - 1.2 * place, 0)), Script(Follow(leader, 1.5)))
    world.step(round(15 / world.dt))
    assert world.get(leader, NavAgent).state is NavState.ARRIVED


@pytest.mark.parametrize(("count", "apart"), [(1, 1.3), (30, 1.2), (30, 1.3), (30, 1.4), (30, 1.5)])
def test_a_crowd_goes_round_a_plugged_gap_about_as_soon_as_one_would(count, apart):
    """Nor does one who made way for another wait until that one is through."""
    world = ground([(-30, -40, 30, 40)])
    world.spawn(Obstacle(box(-1, 1.5, 1, 41)))
    world.spawn(Obstacle(box(-1, -34, 1, -1.5)))
    line(world, 0, (-1, 0, 1), team=1)
    for x, y in scenes.block(6, 5, -12, 0, apart)[-count:]:
        agent(world, (x, y), (-x, y))
    assert_all_arrive(world, 48 + count / 2)  # The way there and round takes 42 s.


@pytest.mark.parametrize("degrees", [10, 140, *in_soak(75, 230)])
def test_two_crowds_take_long_turns_at_a_door_for_one(degrees):
    world, angle = ground(), math.radians(degrees)
    turn = np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])
    for side in (1, -1):
        world.spawn(Obstacle(box(-1, 0.6 * side, 1, 50 * side) @ turn))
    starts = np.vstack([scenes.block(3, 7, x, 0) for x in (-7, 7)])
    for start in np.random.default_rng(degrees).permutation(starts):
        agent(world, start @ turn, start * (-1.8, 1.8) @ turn)
    assert_all_arrive(world, 100)


@pytest.mark.parametrize(("turn_rate", "seconds"), [(3, 30), (1, 40)])
def test_tanks_cross_in_a_throng_without_stopping_for_long(turn_rate, seconds):
    world = ground()
    for angle in np.arange(24) * math.tau / 24 + np.random.default_rng(0).uniform(0, 0.05, 24):
        start = 12 * np.array([math.cos(angle), math.sin(angle)])
        tank = agent(world, start, -start)
        world.add(tank, Heading(angle + math.pi, turn_rate))
        world.get(tank, NavAgent).acceleration = 3
    assert_all_arrive(world, seconds)


@pytest.mark.parametrize(("speed", "dt"), [(2, 1 / 30), (6, 1 / 30), (4, 1 / 60), (2, 0.1)])
@pytest.mark.parametrize("spacing", [1.05, 1.2])
def test_a_close_block_of_idlers_is_soon_back_in_its_places_after_a_passer(speed, dt, spacing):
    world, angle = ground(dt=dt), speed * spacing
    homes = scenes.block(6, 6, 0, 0, spacing) @ (1, 1j) * np.exp(1j * angle)
    for home in homes:
        agent(world, (home.real, home.imag), speed=speed)
    agent(world, (-12, 0), (12, 0), speed=speed)
    assert_all_arrive(world, 40 / speed, speed)
    world.step(round(10 / dt))
    assert np.abs(places(world)[:36] @ (1, 1j) - homes).max() < 0.25


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("speed", [2.5, 4])
def test_several_followers_keep_pace_with_their_leader(count, speed):
    world = ground([(-20, -10, 100, 10)])
    leader = agent(world, (0, 0), (90, 0))
    for place in scenes.block(1, count, -4, 0):
        world.add(agent(world, place, speed=speed), Script(Follow(leader, 2)))
    world.step(400)
    tracks = np.array([(world.step(), places(world) @ (1, 1j))[1] for _ in range(800)])
    assert np.abs(tracks[:, 1:] - tracks[:, :1]).max() < 5
    assert np.abs(np.diff(tracks, axis=0)).min() > 0


@pytest.mark.parametrize("degrees", range(3, 360, 21))
def test_no_detour_is_sought_through_the_walls_of_a_corner(degrees):
    angle = math.radians(degrees)
    turn = np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])
    zone = Zone.from_polygons([box(0, 0, 10, 1.2) @ turn])
    world = World(default_systems(zone), dt=0.1)
    agent(world, (2.5, 0.6) @ turn)
    agent(world, (5, 0.6) @ turn, (0.5, 0.6) @ turn)
    crowd, free = world.system(AvoidanceSystem)._crowd, zone.shape.buffer(-0.499)
    tried = 0
    for _ in range(100):
        world.step()
        points = crowd._lattice.points[: crowd._lattice.state["points"][0]]
        tried = max(tried, len(points))
        assert shapely.contains_xy(free, points["x"], points["y"]).all()
    assert tried > 10


@pytest.mark.parametrize("seed", range(6))
def test_an_arch_across_a_door_is_broken_though_those_behind_it_mill_about(seed):
    world = ground([(0, -12, 24, 14), (23, -1, 27, 1), (26, -12, 60, 14)], dt=1 / 20)
    for place in np.random.default_rng(seed).permutation(scenes.block(12, 8, 12, 0, apart=1.4))[:80]:
        agent(world, place, place + np.array([36, 0]), speed=2.6)
    waiting = []
    while not waiting or waiting[-1]:
        world.step(20)
        waiting.append((world.column(Position)[world.rows(NavAgent), 0] < 24).sum())
        assert len(waiting) < 8 or waiting[-1] < waiting[-7], "nobody got through in six seconds"


def test_one_whom_enemies_shut_out_sets_out_again_when_it_joins_their_team():
    world = ground([(-10, -1.5, 10, 1.5)])
    line(world, 0, (-1, 0, 1), team=1)
    walker = agent(world, (-5, 0), (5, 0))
    world.step_until(lambda: world.get(walker, NavAgent).state is NavState.UNREACHABLE)
    world.step(60)
    world.get(walker, Avoidance).team = 1
    world.step(600)
    assert world.get(walker, NavAgent).state is NavState.ARRIVED


@pytest.mark.parametrize("seed", [7, 15, 36, *in_soak(*range(40, 100))])
def test_enemies_who_come_to_one_point_at_once_all_arrive(seed):
    rng, world, count = np.random.default_rng(seed), ground(dt=[0.1, 1 / 30][seed % 2]), 2 + seed % 3
    rivals = []
    for index in range(count):
        angle = math.tau * index / count + 0.2 * rng.normal()
        radius, speed = rng.choice([0.2, 0.45]), rng.uniform(1, 3)
        start = (2 * speed + radius) * np.array([math.cos(angle), math.sin(angle)])
        rivals.append(agent(world, start, (0, 0), radius, speed, team=index % 2))
    world.step(round(20 / world.dt))
    assert all(state(world, each) is NavState.ARRIVED for each in rivals)
    assert np.hypot(*places(world).T).min() < 0.5


@pytest.mark.parametrize("filler", ["enemy", "crate"])
def test_two_who_have_given_up_in_a_passage_pass_once_a_niche_is_cleared(filler):
    world = ground([(-9, -0.6, 9, 0.6), (4, 0, 5.2, 1.7)], dt=0.1)
    crate = Obstacle(box(4, 0.6, 5.2, 1.7))
    filling = agent(world, (4.6, 1.15), team=1) if filler == "enemy" else world.spawn(crate)
    pair = [agent(world, (x, 0), (-x, 0)) for x in (-8.4, 8.4)]
    world.step(2500)
    assert NavState.UNREACHABLE in {state(world, each) for each in pair}
    world.despawn(filling)
    world.step(600)
    assert all(world.get(each, NavAgent).at_target for each in pair)


def test_those_who_are_shut_out_take_turns_to_search_while_enemies_come_and_go_and_then_all_set_out():
    world = ground([(-20, -20, -1, 20), (-2, -1.5, 2, 1.5), (1, -20, 20, 20)], dt=0.1)
    guards = line(world, 0, (-1, 0, 1), team=1)
    walkers = [agent(world, (-4 - n // 8, n % 8 - 4), (10, n - 19.5), 0.3) for n in range(40)]
    world.step(600)
    assert all(state(world, each) is NavState.UNREACHABLE for each in walkers)
    following = world.system(PathFollowSystem)
    before = following.searches
    for team in range(2, 12):
        world.get(guards[0], Avoidance).team = team
        world.step(5)
    assert 0 < following.searches - before <= 10 * 12
    world.despawn_each(guards[1:])
    world.step(15)
    assert {state(world, each) for each in walkers} == {NavState.MOVING}


@pytest.mark.parametrize("load", [Terrain(box(-1, -1, 1, 1), cost=2, layers=2), Obstacle(box(0, 5, 1, 6))])
def test_what_two_carry_does_not_keep_them_trying_to_pass(load):
    world = ground([(-6, -0.6, 6, 0.6)], dt=0.25)
    for x in (-5.4, 5.4):
        world.spawn(Parent(agent(world, (x, 0), (-x, 0))), Position(x, 0), load)
    world.step(2000)
    rested = places(world)
    world.step(400)
    assert np.array_equal(places(world), rested)
