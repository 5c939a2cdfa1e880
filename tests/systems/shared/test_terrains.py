"""Terrain in a world: speeds, choices by cost, and whom an edit reroutes."""

import gc
import math
import weakref
from itertools import pairwise

import numpy as np
import pytest
import shapely
from fine_search import Country
from layouts import box, room, seeds
from walking import FINISHED, assert_resumes, finish, state, trail, where

from wayfold.components import (
    AnyOf,
    Avoidance,
    Body,
    Heading,
    Link,
    NavAgent,
    NavLayers,
    NavState,
    Obstacle,
    Position,
    Stuck,
    Terrain,
    Velocity,
)
from wayfold.ecs import World
from wayfold.systems import NavGraphSystem, PathFollowSystem, default_systems, order_group


def country(*patches, dt=0.1, size=(40, 20)):
    world = World(default_systems(room(*size)), dt=dt)
    for patch in patches:
        world.spawn(patch)
    return world


def clock_of(world):
    """Its `cost` of a polyline is the time that it takes at a speed of 1."""
    patches = [(each.polygon, 1 / each.speed, each.priority) for _, each in world.query(Terrain)]
    return Country(world.system(NavGraphSystem).zone.shape.buffer(1), patches)


def efforts(world, agents, limit):
    """Step until all have finished. For each tick and agent, the share of its speed that its move took."""
    legs, turns, ticks = [], [], 0
    while not ticks or any(state(world, each) not in FINISHED for each in agents):
        assert ticks < limit
        starts = [where(world, each) for each in agents]
        world.step()
        for index, (each, start) in enumerate(zip(agents, starts, strict=True)):
            legs += (own := list(pairwise(trail(world, each, start))))
            turns += [ticks * len(agents) + index] * len(own)
        ticks += 1
    times = np.bincount(turns, clock_of(world).costs(*np.transpose(legs, (1, 0, 2))))
    return times.reshape(ticks, -1) / [world.get(each, NavAgent).speed * world.dt for each in agents]


def patchwork(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform((4, 0), (36, 20), (7, 1, 2)) + rng.uniform(-7, 7, (7, 4, 2))
    shapes = shapely.convex_hull(shapely.multipoints(corners))
    return [Terrain(each, rng.choice([0.2, 0.5, 3]), priority=rng.integers(2)) for each in shapes]


@pytest.mark.parametrize("dt", [0.05, 0.7, 6, 100])
@pytest.mark.parametrize("avoids", [False, True])
def test_every_step_takes_its_whole_tick_and_no_more(dt, avoids):
    for seed in seeds(1 if dt < 0.1 else 3):
        world = country(*patchwork(seed), Obstacle(box(18, 6, 20, 14)), dt=dt)
        body = [Body(0.3), *[Avoidance()] * avoids]
        agent = world.spawn(Position(1, 10), *body, NavAgent(4, (39, 9), arrive_distance=0))
        cost = world.system(NavGraphSystem).graph(0.3).find_path((1, 10), (39, 9)).cost
        shares = efforts(world, [agent], 2000)[:, 0]
        assert shares[shares > 1e-6][:-1] == pytest.approx(1, abs=2e-3)
        assert shares.sum() * dt * 4 == pytest.approx(cost, rel=1e-4)


def test_a_path_bends_at_a_border_as_light_does():
    world = country(Terrain(box(20, 0, 40, 20), speed=0.5))
    agent = world.spawn(Position(10, 2), NavAgent(1, (30, 18)))
    world.step()
    start, bend, end = world.system(PathFollowSystem).path(agent)
    sines = [(b[1] - a[1]) / math.dist(a, b) for a, b in ((start, bend), (bend, end))]
    assert sines[0] / sines[1] == pytest.approx(2, rel=1e-3)


def test_tanks_and_infantry_meet_their_own_terrain_and_danger_costs_no_time():
    woods = box(15, 2, 25, 18)
    world = country(Terrain(woods, speed=0.1, layers=2), Terrain(woods, cost=9, layers=4))
    foot, tank, scout = (
        world.spawn(Position(5, 10), NavLayers(mask), NavAgent(2, (35, 10))) for mask in (1, 2, 4)
    )
    waders = [world.spawn(Position(16, 10), NavLayers(mask), NavAgent(2, (17, 10))) for mask in (1, 2, 4)]
    world.step(2)
    assert [where(world, each)[0] for each in waders] == pytest.approx([16.4, 16.04, 16.4])
    left = [world.system(PathFollowSystem).remaining(each) + 0.4 for each in (foot, tank, scout)]
    assert left == pytest.approx([30, *[10 + 2 * math.hypot(10, 8)] * 2])


def test_an_edit_sends_back_to_search_only_those_whom_it_may_concern():
    world = country(size=(40, 100))
    near, far = (world.spawn(Position(2, y), NavAgent(1, (38, y))) for y in (10, 90))
    follow = world.system(PathFollowSystem)

    def searches():
        before = follow.searches
        world.step()
        return follow.searches - before

    assert searches() == 2
    swamp = world.spawn(Position(0, 0), Terrain(box(15, 12, 25, 18), speed=0.2))
    assert searches() == 0
    world.get(swamp, Position).y = -4
    assert (searches(), len(follow.path(near))) == (1, 4)
    world.despawn(swamp)
    assert (searches(), len(follow.path(near))) == (1, 2)
    road = world.spawn(Terrain(box(0, 93, 40, 95), speed=2))
    assert (searches(), follow.path(far)[1, 1]) == (1, pytest.approx(93))
    world.get(road, Terrain).layers = 2
    assert (searches(), len(follow.path(far))) == (1, 2)


def test_a_demolition_that_opens_a_longer_but_cheaper_way_is_noticed():
    world = country(Terrain(box(0, 18, 40, 20), speed=10))
    wall = world.spawn(Obstacle(box(-1, 15, 41, 16)))
    agent = world.spawn(Position(2, 8), NavAgent(1, (38, 8)))
    world.step(2)
    world.despawn(wall)
    world.step()
    assert world.system(PathFollowSystem).path(agent)[1, 1] == pytest.approx(18)


def test_the_nearest_of_several_and_links_go_by_cost():
    world = country(Terrain(box(22, 0, 30, 20), speed=0.2))
    chooser = world.spawn(Position(20, 10), NavAgent(5, AnyOf((31, 10), (2, 10))))
    world.spawn(Link((21, 2), (31, 2), cost=15))
    rider = world.spawn(Position(20, 4), NavAgent(5, (32, 4)))
    world.step_until(lambda: state(world, rider) == NavState.CROSSING, 20)
    assert (finish(world, chooser), where(world, chooser)[0] < 3) == (NavState.ARRIVED, True)


def test_a_chaser_goes_round_a_swamp_that_its_target_has_put_between_them():
    world = country(Terrain(box(12, 6, 30, 16), speed=0.05))
    prey = world.spawn(Position(32, 2), NavAgent(8, (32, 14)))
    chaser, xs = world.spawn(Position(2, 5), NavAgent(3, prey)), []
    world.step_until(lambda: xs.append(where(world, chaser)) or state(world, chaser) in FINISHED, 150)
    assert not shapely.contains_xy(shapely.box(12.01, 6.01, 29.99, 15.99), *np.transpose(xs)).any()


@pytest.mark.parametrize("dt", [0.15, 0.5])
def test_a_crowd_wades_at_the_speed_of_the_ground_and_is_not_stuck(dt):
    world, stuck = country(Terrain(box(9, 0, 11, 8), speed=0.08), dt=dt, size=(20, 8)), []
    world.connect(Stuck, lambda signal: stuck.append(where(world, signal.entity)[0]))
    ends = [((10 - way * 4, y), (10 + way * 5, y)) for way in (1, -1) for y in (2, 3.5, 5, 6.5)]
    ends += [((10, 3.5), None), ((9.5, 5), None)]
    agents = [world.spawn(Position(*a), Body(0.4), NavAgent(2, b), Avoidance()) for a, b in ends]
    world.get(agents[-1], NavAgent).target, world.get(agents[-2], NavAgent).target = (9.5, 5), (10, 3.5)
    assert efforts(world, agents, 90 / dt).max() < 1.21
    assert not [x for x in stuck if 9 < x < 11]
    assert {state(world, each) for each in agents} == {NavState.ARRIVED}


def test_two_way_traffic_keeps_to_a_road_through_a_swamp():
    road = shapely.LineString([(0, 4), (15, 4), (25, 16), (40, 16)]).buffer(2, join_style="mitre")
    ends = [((1 + step, 3 + lane), (35 + step, 15 + lane)) for step in (0, 2, 4) for lane in (0, 2)]
    ends += [(b, a) for a, b in ends]

    def seconds(rng):
        world = country(Terrain(box(0, 0, 40, 20), speed=0.1), Terrain(road, speed=1, priority=1))
        agents = [
            world.spawn(Position(*rng.normal(a, 0.05)), Body(0.35), NavAgent(2, b), Avoidance())
            for a, b in ends
        ]
        world.step()
        world.step_until(lambda: all(state(world, each) in FINISHED for each in agents), 1000)
        return world.time

    # A hair's difference in the starts moves one run by a tenth.
    assert np.mean([seconds(np.random.default_rng(seed)) for seed in range(12)]) < 1.35 * 39 / 2


@pytest.mark.parametrize("dt", [0.1, 0.6])
def test_vehicles_go_as_fast_as_the_ground_allows_and_no_faster(dt):
    for seed in seeds(3):
        world = country(*patchwork(seed), dt=dt)
        tank = world.spawn(Position(1, 10), Body(0.4), Heading(2, 2), NavAgent(3, (39, 9), acceleration=8))
        cost = world.system(NavGraphSystem).graph(0.4).find_path((1, 10), (39, 9)).cost
        assert 0.99 < efforts(world, [tank], 600).max() < 1.002
        assert world.time < 1.3 * cost / 3 + 4


def test_a_formation_keeps_its_shape_through_a_swamp_at_the_speed_of_those_in_it():
    world = country(Terrain(box(16, 0, 22, 20), speed=0.3))
    starts = np.array([(x, y) for x in (3, 5, 7) for y in (8, 10, 12)], float)
    units = [world.spawn(Position(*each), Body(0.4), NavAgent(3), Avoidance()) for each in starts]
    order_group(world, units, (34, 10), formation=True)
    world.step_until(lambda: where(world, units[4])[0] > 22, 200)
    offsets = np.array([where(world, each) for each in units]) - starts
    assert np.ptp(offsets, axis=0).max() < 0.5
    assert efforts(world, units, 200).max() < 1.21


def test_a_formation_takes_a_new_road_when_a_swamp_is_laid_on_its_own():
    world = country(size=(60, 30))
    units = [world.spawn(Position(3, y), Body(0.4), NavAgent(3), Avoidance()) for y in (14, 16)]
    order_group(world, units, (56, 15), formation=True)
    world.step(5)
    world.spawn(Terrain(box(20, 8, 40, 30), cost=20))
    world.step_until(lambda: where(world, units[0])[0] > 30, 200)
    assert max(where(world, each)[1] for each in units) < 8.01


def test_a_world_with_drifting_terrain_resumes_exactly():
    world = country(*patchwork(0))
    world.spawn(Position(0, 0), Velocity(2, 0), Terrain(box(5, 5, 12, 15), speed=0.4, priority=3))
    for y in range(4, 16, 2):
        world.spawn(Position(2, y), Body(0.4), NavAgent(5, (38, 20 - y)), Avoidance())
    assert_resumes(world, 45, every=15)


@pytest.mark.parametrize("bad", [{"speed": 0}, {"speed": -1}, {"cost": math.inf}, {"priority": math.nan}])
def test_bad_terrain_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Terrain(box(0, 0, 1, 1), **bad)


def test_one_who_is_put_off_its_path_and_turns_back_has_the_speed_of_the_way_back():
    world = country(Obstacle(box(10, 0, 12, 10)), Terrain(box(0, 0, 10, 10.3), speed=10, cost=1), dt=1)
    walker = world.spawn(Position(11, 11), NavAgent(1, (12.5, 1)))
    world.step(3)
    world.add(walker, Position(8, 10.5))  # The fast ground now lies toward its goal, which it cannot see.
    world.system(PathFollowSystem).process(1)
    assert math.hypot(*world.get(walker, Velocity)) == pytest.approx(1)


def test_the_free_spaces_of_old_radii_are_let_go_on_terrain_too():
    world, spaces = country(Terrain(box(10, 0, 20, 20), speed=0.5)), weakref.WeakSet()
    for radius in np.linspace(0.2, 0.3, 12):
        agent = world.spawn(Position(2, 5), Body(radius), NavAgent(1, (30, 5)))
        world.step(2)
        spaces.add(world.system(NavGraphSystem).graph(radius).space)
        world.despawn(agent)
    gc.collect()
    assert len(spaces) <= 6
