import math

import numpy as np
import pytest

from wayfold.components import Position, Vector, Velocity
from wayfold.ecs import World
from wayfold.ecs.values import decode, encode


def test_positions_velocities_and_tuples_add_up():
    here, there = Position(1, 2), Position(4, 6)
    assert there - here == (4, 6) - here == there - (1, 2) == Vector(3, 4)
    assert here + Velocity(2, 4) * 0.5 == here + here == 2 * here == -here / -0.5 == (2, 4)
    assert ((there - here).length, here.distance_to(there), here.dot(there)) == (5, 5, 16)
    assert here.direction_to(there) == (0.6, 0.8)
    assert here.direction_to(here) == Velocity().normalized() == (0, 0)
    assert Velocity(0, 2).angle == math.pi / 2
    assert Velocity(0, 2).rotated(math.pi / 2) == pytest.approx((-2, 0))


def test_arrays_still_broadcast():
    assert (
        (Position(1, 2) + np.ones((3, 2))).tolist()
        == (np.ones((3, 2)) + Vector(1, 2)).tolist()
        == [[2, 3]] * 3
    )


def test_an_operator_in_place_moves_the_entity_or_changes_nothing():
    world = World()
    entity = world.spawn(Position(1, 2))
    position = world.get(entity, Position)
    position += (2, 2)
    position *= 2
    with pytest.raises(ValueError, match="finite"):
        position -= (1, math.inf)
    assert tuple(world.get(entity, Position)) == (6, 8)


def test_a_vector_can_be_saved():
    assert decode(encode(Vector(3, 4))).length == 5


@pytest.mark.parametrize("other", [3, (1, 2, 3), None])
def test_only_a_pair_can_be_added(other):
    with pytest.raises(TypeError, match="pair of numbers"):
        Position(0, 0) + other
