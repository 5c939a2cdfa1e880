"""Bodies that the ground leaves no room for stay on their own side of walls, and moving obstacles push."""

import math

import numpy as np
import pytest
import shapely
from brute import Solver, Terrain
from layouts import box, room, seeds
from walking import where

from wayfold.components import Body, CellRef, Displaced, Obstacle, Position, Region, Velocity
from wayfold.ecs import Parent, World
from wayfold.nav import Zone
from wayfold.systems import MovementSystem, ParentSystem, ZoneConstraintSystem, teleport


def world_on(zone):
    return World([MovementSystem(), ZoneConstraintSystem(zone), ParentSystem()], dt=0.1)


def body(world, point, radius=0.5):
    return world.spawn(Position(*point), Body(radius), CellRef())


def turned(points, angle):
    return np.asarray(points, float) @ [
        (math.cos(angle), math.sin(angle)),
        (-math.sin(angle), math.cos(angle)),
    ]


@pytest.mark.parametrize("radius", [0, 0.5])
@pytest.mark.parametrize("ticks", [0, 1])
@pytest.mark.parametrize("top", [10, 8.5], ids=["sealed", "open at one end"])
def test_a_building_does_not_push_a_body_through_a_wall(radius, ticks, top):
    world = world_on(room())
    world.spawn(Obstacle(box(10, 0, 10.2, top)))
    unit = body(world, (9.4, 4.5), radius)
    world.step(ticks)
    world.spawn(Obstacle(box(6, 2, 10, 8)))
    world.step()
    assert where(world, unit) == pytest.approx((9.4, 2 - radius), abs=1e-5)


def test_a_body_whose_room_is_built_over_goes_to_the_nearest_free_point():
    world = world_on(room())
    world.spawn(Obstacle(box(10, 0, 10.2, 10)))
    unit = body(world, (3, 5))
    world.step()
    world.spawn(Obstacle(box(0, 0, 10, 10)))
    world.step()
    assert where(world, unit) == pytest.approx((10.7, 5))


def test_a_body_that_outgrows_a_passage_comes_out_at_its_end():
    world = world_on(room())
    world.spawn(Obstacle(box(6, 1, 20, 1.1)))
    unit = body(world, (15, 0.5), 0.3)
    world.step()
    world.get(unit, Body).radius = 0.8
    world.step()
    assert 5 < where(world, unit)[0] < 6


def test_from_a_fallen_bridge_a_body_goes_to_a_bank_and_not_to_a_nearer_island():
    world = world_on(Zone.from_polygons([box(0, 0, 5, 10), box(15, 0, 20, 10), box(8, 6.5, 12, 9)]))
    bridge, unit = world.spawn(Region(box(4, 4, 16, 6))), body(world, (9, 5.4))
    world.step()
    world.despawn(bridge)
    world.step()
    assert where(world, unit) == pytest.approx((4.5, 5.4))


@pytest.mark.parametrize("seed", seeds(12))
def test_among_random_fences_no_free_point_is_a_shorter_walk_than_the_one_that_a_body_is_put_at(seed):
    rng, zone = np.random.default_rng(seed), room(20, 20)
    fences = [turned(box(-7, 0, 7, 0.1), rng.uniform(0, 3)) + rng.uniform(4, 16, 2) for _ in range(4)]
    building, world = turned(box(-5, -4, 5, 4), rng.uniform(0, 3)) + 10, world_on(zone)
    for fence in fences:
        world.spawn(Obstacle(fence))
    for point in rng.uniform(7, 13, (6, 2)):
        body(world, point, 0)
    world.step()
    displaced = world.record(Displaced)
    world.spawn(Obstacle(building))
    world.step()
    before, after = Solver(Terrain(zone.shape, fences)), Solver(Terrain(zone.shape, [*fences, building]))
    rim = shapely.get_coordinates(shapely.Polygon(building).buffer(1e-4).exterior.segmentize(1))
    rim = [point for point in rim if after.holds(point)]
    assert displaced
    for signal in displaced:
        shortest = min(before.shortest(signal.origin, point) for point in rim)
        assert before.shortest(signal.origin, signal.position) <= 1.1 * shortest + 1e-3


@pytest.mark.parametrize("speed", [1, 10, 300])
@pytest.mark.parametrize("angle", [0, 0.7, 4])
@pytest.mark.parametrize("radius", [0, 0.5])
def test_a_wall_sweeps_a_body_ahead_of_it_at_any_speed_and_slant(speed, angle, radius):
    world = world_on(Zone.from_polygons([box(-60, -60, 60, 60)]))
    velocity = turned((speed, speed / 3), angle)
    world.spawn(Position(0, 0), Velocity(*velocity), Obstacle(turned(box(-0.01, -20, 0, 20), angle)))
    unit, behind = body(world, turned((3, 0), angle), radius), body(world, turned((-1, 0), angle), radius)
    world.step(300 // speed)
    assert where(world, unit) == pytest.approx(turned((30 + radius, 0), angle), abs=1e-4)
    assert where(world, behind) == tuple(turned((-1, 0), angle))


@pytest.mark.parametrize("speed", [2, 20, 200])
def test_a_body_is_swept_along_a_slanted_wall(speed):
    world = world_on(room(40, 40))
    world.spawn(Obstacle([(10, 0), (10.1, 0), (40, 29.9), (40, 30)]))
    world.spawn(Position(5, 0), Velocity(speed, 0), Obstacle(box(-0.1, 0, 0, 40)))
    sliding = body(world, (8, 5))
    world.step(200 // speed)
    assert where(world, sliding) == pytest.approx((25.5, 15.5 + math.sqrt(0.5)), abs=1e-3)


@pytest.mark.parametrize("speed", [2, 20, 200])
@pytest.mark.parametrize("thickness", [0.1, 4])
def test_a_body_that_is_crushed_against_a_wall_stays_on_its_side(speed, thickness):
    world = world_on(room(40, 10))
    world.spawn(Obstacle(box(20, 0, 20.1, 10)))
    world.spawn(Position(5, 0), Velocity(speed, 0), Obstacle(box(-thickness, 0, 0, 10)))
    crushed = body(world, (8, 5))
    world.step(200 // speed)
    assert where(world, crushed)[0] < 20


def test_a_blade_that_is_turned_sweeps_and_an_obstacle_that_jumps_does_not():
    world = world_on(room(40, 40))
    blade = box(-1, -0.05, 15, 0.05)
    mill, unit = world.spawn(Position(20, 20), Obstacle(blade)), body(world, (25, 21), 0.1)
    for angle in (0, 0.5, 1, 1.5):
        world.get(mill, Obstacle).polygon = turned(blade, angle)
        world.step()
    assert turned(np.subtract(where(world, unit), 20), -1.5)[1] == pytest.approx(0.15)
    before = where(world, unit)
    teleport(world, mill, (10, 20))
    world.step()
    world.get(mill, Obstacle).polygon = np.add(turned(blade, 1.5), (20, 0))
    world.step()
    assert where(world, unit) == before


def test_riders_keep_their_places_between_the_rails_of_a_fast_platform():
    world = world_on(room(100, 10))
    platform = world.spawn(Position(5, 5), Velocity(30, 0))
    for x in (4, 6):
        world.spawn(Position(x, 5), Obstacle(box(-0.05, -2, 0.05, 2)), Parent(platform))
    rider = world.spawn(Position(5.2, 5), Body(0.3), CellRef(), Parent(platform))
    world.step(20)
    assert where(world, rider) == pytest.approx((65.2, 5))


@pytest.mark.parametrize("edit", ["build", "move", "grow"])
def test_a_snapshot_between_an_edit_and_its_tick_frees_bodies_alike(edit):
    world, twin = world_on(room()), world_on(room())
    world.spawn(Obstacle(box(10, 0, 10.2, 10)))
    cart, unit = world.spawn(Position(2, 5), Obstacle(box(0, -1, 0.1, 1))), body(world, (8, 5))
    world.step()
    if edit == "build":
        for x in range(5, 10):
            world.spawn(Obstacle(box(x, 1.5, x + 1, 9)))
    elif edit == "move":
        world.get(cart, Position).x = 9
    else:
        world.get(unit, Body).radius = 3
    twin.restore(world.snapshot())
    world.step()
    twin.step()
    assert twin.checksum() == world.checksum()
    assert where(world, unit) != (8, 5) and where(world, unit)[0] < 10
