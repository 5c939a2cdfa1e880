"""A scene's orders to groups."""

import numpy as np
import pytest

from wayfold.components import Position
from wayfold.scenes import SceneError, load_scene, load_world, run_world, save_world

SQUAD = """
version = 1
zone.polygons = [{ rectangle = [0, 0, 60, 30] }]

[[entity]]
groups = ["squad"]
repeat = { count = 4, spacing = 3 }
Position = [4, 4]
Body = 0.4
NavAgent.speed = "= 6 + i"

[[entity]]  # no agent, and so left out
groups = ["squad"]

[[order]]
"""


@pytest.fixture
def scene(tmp_path):
    def load(order):
        (tmp_path / "squad.toml").write_text(SQUAD + order.replace("; ", "\n"))
        return load_scene(tmp_path / "squad.toml")

    return load


def places(world):
    return np.array([world.get(entity, Position) for entity in world.group("squad")[-5:-1]])


def test_a_formation_keeps_its_shape_and_a_save_keeps_the_order_that_is_to_come(scene, tmp_path):
    world = scene('at = 1; group = "squad"; goal = [25, 5.5]; formation = true').build()
    start = places(world)
    world.step(59)
    assert (places(world) == start).all()
    save_world(world, tmp_path / "squad.save")
    assert run_world(load_world(tmp_path / "squad.save")).checksum == run_world(world).checksum
    assert places(world) == pytest.approx(np.add(start, (19.5, 0)), abs=0.01)


def test_a_group_gathers_at_a_goal_that_moves_with_its_scene(scene):
    squad = scene('group = "squad"; goal = [10, 5]; gap = 0.1')
    world = squad.build()
    for entity in list(world.group("squad")):
        world.despawn(entity)
    squad.instantiate(world, (20, 10))
    run_world(world)
    assert np.hypot(*(places(world) - (30, 15)).T).max() == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ('group = "squad"', "needs a `group` and a `goal`"),
        ('group = "squad"; goal = 3', "goal: expected a point"),
        ('group = "squad"; goal = [1, 1]; formation = 1', "expected true or false"),
        ('group = "squad"; goal = [1, 1]; gap = -1', "gap"),
        ('group = "squad"; goal = [1, 1]; formaton = true', "did you mean 'formation'"),
    ],
)
def test_a_bad_order_is_refused(scene, order, message):
    with pytest.raises(SceneError, match=message):
        scene(order)


def test_an_order_to_nobody_is_warned_of_and_does_nothing(scene):
    misspelt = scene('group = "sqad"; goal = [1, 1]')
    assert "did you mean 'squad'" in misspelt.warnings[0] and run_world(misspelt.build()).arrived == 0
