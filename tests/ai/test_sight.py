"""Fields of view, against shapely's own test of each line of sight."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
import shapely

from wayfold.ai import can_see, can_see_each, field_of_view, nearest, within
from wayfold.components import Area, Exit, Heading, Obstacle, Position
from wayfold.ecs import NotFoundError, World
from wayfold.nav import Zone
from wayfold.systems import default_systems

HALL = Zone.from_polygons([shapely.box(0, 0, 20, 20)])


@pytest.mark.parametrize("seed", range(8))
def test_the_polygon_holds_just_what_can_be_seen(seed):
    world = World(default_systems(HALL), seed=seed)
    rng = world.rng
    blocks = [shapely.box(x, y, x + 2, y + 1) for x, y in rng.uniform(0, 18, (12, 2))]
    walls = shapely.union_all(blocks)
    for block in blocks:
        world.spawn(Obstacle(block))
    points = np.array(
        [point for point in rng.uniform(0, 20, (400, 2)) if not walls.intersects(shapely.Point(point))]
    )
    eye, facing, cone = points[0], rng.uniform(-3, 3), [math.tau, 1, 4][seed % 3]
    tower = shapely.box(-0.01, -0.01, 0.01, 0.01)
    guard = world.spawn(Position(*eye), Heading(facing), Obstacle(tower))
    view, points = shapely.Polygon(field_of_view(world, guard, 9, cone)), points[1:]
    offsets = (points - eye) @ (1, 1j)
    seen = np.array([not walls.intersects(shapely.LineString([eye, point])) for point in points])
    seen &= (abs(offsets) <= 9) & (abs(np.angle(offsets / np.exp(1j * facing))) <= cone / 2)
    assert (can_see_each(world, [guard] * len(points), points, 9, cone) == seen).all()
    assert (shapely.contains_xy(view, *points.T) == seen)[abs(abs(offsets) - 9) > 0.01].all()


def test_a_cone_needs_a_way_to_face():
    world = World(default_systems(HALL))
    assert shapely.Polygon(field_of_view(world, (10, 10), cone=math.pi, facing=0)).area == pytest.approx(200)
    with pytest.raises(ValueError, match="a point has no Heading"):
        field_of_view(world, (10, 10), cone=1)
    with pytest.raises(NotFoundError, match="has no Heading"):
        can_see(world, world.spawn(Position(1, 1)), (2, 2), cone=1)


def test_neighbours_can_be_sought_by_component():
    @dataclass
    class Coin:
        pass

    world = World(default_systems(HALL))
    world.spawn(Position(1, 1))
    far, near = world.spawn(Position(9, 1), Coin()), world.spawn(Position(5, 1), Coin())
    door = world.spawn(Area(shapely.box(18, 0, 20, 2)), Exit())
    assert (within(world, (0, 1), 10, Coin), nearest(world, near, Coin), nearest(world, far, Exit)) == (
        [near, far],
        far,
        door,
    )
    world.remove(near, Coin)
    assert nearest(world, (0, 1), Coin) == far
