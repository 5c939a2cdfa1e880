"""The schema says what the code saves, and a file that strays from it is refused."""

import dataclasses
import enum
import inspect
from dataclasses import dataclass, field

import numpy as np
import pytest
from scene_kit import VERSION_1, Cargo

from wayfold import systems
from wayfold.ai import Patrol
from wayfold.components import MeasurementLine, NavAgent, Script, Timeout
from wayfold.ecs import Component, World
from wayfold.ecs.registry import registered
from wayfold.scenes import (
    Recorder,
    SceneError,
    load_plugin,
    load_world,
    register,
    replay,
    save_world,
    send_command,
)
from wayfold.scenes.saves import schema
from wayfold.scenes.saves.archive import REPLAY, SAVE, read_archive, write_archive
from wayfold.scenes.saves.content import Content

load_plugin(VERSION_1 / "make_saves.py")
BUILT_IN = {kind.__name__: kind for kind in registered().values() if kind.__module__.startswith("wayfold.")}
DRIFT = "declare the change in scenes/saves/schema.py, and add a step for it in scenes/saves/migrations.py"


@pytest.fixture
def fair():
    return load_world(VERSION_1 / "fair.save")


def altered(world, path, alter):
    """The world, loaded from a save whose content has been altered."""
    save_world(world, path)
    content, _ = read_archive(path, SAVE)
    alter(content)
    write_archive(path, SAVE, content)
    return load_world(path)


def columns(content, name):
    return content["snapshot"]["components"][name]["fields"]


def state(content, name):
    return content["snapshot"]["systems"][name]


def instance(content, name):
    return [fields for kind, fields in Content(content).records() if kind == name][-1]


def options(content, name):
    return next(system["options"] for system in content["systems"] if system["class"] == name)


def test_the_fields_of_every_built_in_class_are_declared():
    actual = {
        name: {item.name for item in dataclasses.fields(kind)}
        if dataclasses.is_dataclass(kind)
        else set(kind._fields)
        for name, kind in BUILT_IN.items()
        if not issubclass(kind, enum.Enum)
    }
    assert actual == {name: set(fields.split()) for name, fields in schema.FIELDS.items()}, DRIFT


def test_the_numbers_of_every_built_in_enum_are_declared():
    actual = {
        name: {member.value: member.name for member in kind}
        for name, kind in BUILT_IN.items()
        if issubclass(kind, enum.Enum)
    }
    assert actual == {name: dict(enumerate(members.split())) for name, members in schema.ENUMS.items()}, DRIFT


def test_the_options_and_state_of_every_built_in_system_are_declared(fair):
    fair.spawn(MeasurementLine((0, 0), (1, 1)))
    systems.order_group(fair, fair.ids[fair.rows(NavAgent)[:2]], (5, 5), formation=True)
    fair.step()
    assert {name for name in systems.__all__ if name.endswith("System")} <= schema.SYSTEMS.keys(), DRIFT
    for system in fair.systems:
        declared = schema.SYSTEMS[type(system).__name__]
        arguments = inspect.signature(type(system)).parameters.keys() - {"args", "kwargs"}
        assert arguments == set(declared.options.split()), DRIFT
        assert set(system.state()) == set(declared.state.split()), DRIFT


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (lambda saved: columns(saved, "Obstacle").pop("height"), "Obstacle lacks 'height'"),
        (lambda saved: columns(saved, "Timer").pop("left"), "Timer lacks 'left'"),
        (lambda saved: columns(saved, "Body").update(mass=[]), "Body has 'mass'"),
        (lambda saved: instance(saved, "Avoidance").pop("yields"), "Avoidance lacks 'yields'"),
        (lambda saved: instance(saved, "Patrol").pop("stop"), "Patrol lacks 'stop'"),
        (lambda saved: state(saved, "PathFollowSystem").popitem(), "state of PathFollowSystem lacks"),
        (lambda saved: state(saved, "ExitSystem").update(mood=1), "state of ExitSystem has 'mood'"),
        (lambda saved: options(saved, "PathFollowSystem").clear(), "lacks 'searches_per_tick'"),
        (lambda saved: saved.update(weather=1), "world has 'weather'"),
    ],
)
def test_a_missing_or_unknown_built_in_field_is_refused(fair, tmp_path, alter, cause):
    with pytest.raises(SceneError, match=cause):
        altered(fair, tmp_path / "fair.save", alter)


def test_a_replay_is_held_to_the_schema_too(tmp_path):
    world, path = World(), tmp_path / "run.replay"
    recorder = Recorder(world)
    send_command(world, Timeout(1))
    world.step()
    recorder.save(path)
    content, _ = read_archive(path, REPLAY)
    next(Content(None, content["commands"]).records())[1].clear()
    write_archive(path, REPLAY, content)
    with pytest.raises(SceneError, match="Timeout lacks 'entity'"):
        replay(path)


@register
class Satchel(Component):
    weight: float = 2.0
    letters: list = field(default_factory=list)


@register
@dataclass
class NightRound(Patrol):
    lamp: bool = True


def test_a_users_class_gains_fields_with_their_defaults(tmp_path):
    def forget(content):
        columns(content, "Satchel").clear()
        del instance(content, "Cargo")["label"], instance(content, "NightRound")["lamp"]

    world = World()
    first = world.spawn(Satchel(5), Cargo(3, label="ore"), Script(NightRound([(1, 1)], lamp=False)))
    second = world.spawn(Satchel(6))
    loaded = altered(world, tmp_path / "world.save", forget)
    assert (loaded.get(first, Satchel), loaded.get(first, Cargo)) == (Satchel(2), Cargo(3))
    assert loaded.get(first, Satchel).letters is not loaded.get(second, Satchel).letters
    assert loaded.get(first, Script).behaviour.lamp


def test_a_users_class_must_have_the_built_in_fields_that_it_inherits(tmp_path):
    world = World()
    world.spawn(Script(NightRound(np.ones((1, 2)))))
    with pytest.raises(SceneError, match="NightRound lacks 'stop'"):
        altered(world, tmp_path / "world.save", lambda content: instance(content, "NightRound").pop("stop"))
