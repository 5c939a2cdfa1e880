import numpy as np
import pytest

from wayfold.components import (
    AnyOf,
    Area,
    Body,
    Link,
    NavAgent,
    NavLayers,
    NavState,
    Obstacle,
    Position,
    Velocity,
)
from wayfold.ecs import Groups, Name, World

NAN = float("nan")
TRIANGLE = [(0, 0), (1, 0), (0, 1)]


@pytest.mark.parametrize(
    ("component", "name", "value"),
    [
        (Position(0, 0), "x", NAN),
        (Position(0, 0), "y", "1"),
        (Velocity(), "y", float("inf")),
        (Body(1), "radius", -1),
        (NavAgent(1), "speed", -0.5),
        (NavAgent(1, (1, 1)), "target", (NAN, 0)),
        (NavAgent(1), "target", []),
        (NavAgent(1), "target", (1, 2, 3.5)),
        (NavAgent(1), "target", "Base"),
        (NavLayers(1), "mask", 2**32),
        (Obstacle(TRIANGLE), "polygon", [(0, 0), (1, 1), (1, 0), (0, 1)]),
        (Obstacle(TRIANGLE), "polygon", [(0, 0), (1, 1), (2, 2)]),
        (Obstacle(TRIANGLE), "enabled", "false"),
        (Link((0, 0), (1, 1)), "cost", -1),
        (Area(TRIANGLE), "group", 3),
    ],
)
def test_a_bad_value_is_refused_by_name_and_changes_nothing(component, name, value):
    world = World()
    live = world.get(world.spawn(component), type(component))
    before = world.checksum()
    with pytest.raises((TypeError, ValueError), match=rf"{type(component).__name__}\.{name} of entity 1: "):
        setattr(live, name, value)
    assert world.checksum() == before


@pytest.mark.parametrize("make", [lambda: Body(-1), lambda: Name("a/b"), lambda: Groups(["a"])])
def test_constructors_check_too(make):
    with pytest.raises((TypeError, ValueError), match=r"-1|a/b|\['a'\]"):
        make()


def test_a_polygon_cannot_be_edited_in_place():
    points = np.array(TRIANGLE, float)
    obstacle = Obstacle(points)
    points[0] = 5
    with pytest.raises(ValueError, match="read-only"):
        obstacle.polygon[0] = 5
    assert obstacle == Obstacle(TRIANGLE)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ([1, 2], (1.0, 2.0)),
        (np.array([1.0, 2.0]), (1.0, 2.0)),
        (Position(1, 2), (1.0, 2.0)),
        (np.int64(7), 7),
        ([(1, 2), 7], AnyOf((1.0, 2.0), 7)),
        (AnyOf(1, 2), AnyOf(1, 2)),
    ],
)
def test_each_target_starts_a_trip(given, kept):
    agent = NavAgent(1)
    trip = agent.trip
    agent.target = given
    assert (agent.target, agent.state, agent.trip) == (kept, NavState.SEARCHING, trip + 1)
    agent.target = None
    assert agent.state is NavState.IDLE
