import json
import math
import os
import subprocess
import sys
import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from typing import ClassVar

import pytest
from scene_kit import VERSION_1, Cargo, GoTo, Loader, haulage, shuttle, write

from wayfold.ai import Behaviour
from wayfold.components import Body, CellRef, NavAgent, Obstacle, Position, Script, Velocity
from wayfold.ecs import SnapshotError, World
from wayfold.nav import Zone
from wayfold.scenes import (
    SceneError,
    View,
    load_scene,
    load_world,
    register,
    run_world,
    save_world,
    send_command,
    view_of,
    was_loaded,
)
from wayfold.scenes.saves.archive import SAVE, read_archive, write_archive
from wayfold.systems import MovementSystem, PathFollowSystem, ZoneConstraintSystem, default_systems

HARBOUR = VERSION_1 / "scene.toml"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "world.save"


def checksums(world, ticks, every=10):
    sums = [world.checksum()]
    for _ in range(ticks // every):
        world.step(every)
        sums.append(world.checksum())
    return sums


@pytest.mark.parametrize(
    ("scene", "ticks"), [*((HARBOUR, n) for n in (0, 1, 31, 100, 250)), ("corridors", 200), ("rts", 370)]
)
def test_a_loaded_world_goes_on_bit_for_bit(path, scene, ticks):
    world = load_scene(scene).build(seed=4)
    world.step(ticks)
    save_world(world, path)
    assert checksums(load_world(path), 300) == checksums(world, 300)


def test_a_world_that_is_saved_and_loaded_again_and_again_stays_on_course(path):
    straight, hopping = (load_scene(HARBOUR).build(seed=2) for _ in range(2))
    for _ in range(20):
        save_world(hopping, path)
        hopping = load_world(path)
        assert checksums(hopping, 17, 17) == checksums(straight, 17, 17)
    assert view_of(hopping) == View(y_up=False, projection="isometric")


def test_a_world_made_by_hand_keeps_its_zone_and_only_its_own_systems(path):
    zone = Zone.from_grid([[1, 1, 0], [0, 1, 1]], cell_size=0.7)
    world = World([MovementSystem(), ZoneConstraintSystem(zone)], dt=0.01)
    world.spawn(Position(0.3, 0.3), Velocity(1, 0.6), CellRef())
    world.step(20)
    save_world(world, path)
    loaded = load_world(path)
    assert list(loaded.timings) == ["MovementSystem", "ZoneConstraintSystem"]
    assert checksums(loaded, 200) == checksums(world, 200)


@pytest.mark.parametrize("setup", [haulage, "haulage"])
def test_users_components_systems_and_waiting_commands_go_on(path, setup):
    world = load_scene("corridors").build(seed=1, setup=setup)
    walker = world.find("Courier")
    world.add(walker, Cargo(log=[1, 2]))
    send_command(world, GoTo(walker, (68.0, 20.0)), tick=25)
    world.step(10)
    save_world(world, path)
    loaded = load_world(path, None if isinstance(setup, str) else setup)
    assert checksums(loaded, 50) == checksums(world, 50)
    assert loaded.get(walker, NavAgent).target == (68, 20)


def test_a_built_in_system_that_a_setup_adds_is_not_doubled(path):
    def setup(world):
        world.remove_system(world.system(MovementSystem))
        world.add_system(MovementSystem())

    world = load_scene("corridors").build(setup=setup)
    save_world(world, path)
    assert list(load_world(path, setup).timings) == list(world.timings)


def test_a_forgotten_setup_is_pointed_out(path):
    class Weather(MovementSystem):
        pass

    save_world(World([Weather()]), path)
    with pytest.warns(UserWarning, match="also ran Weather"):
        load_world(path)
    save_world(World([Weather(), MovementSystem()]), path)
    with pytest.warns(UserWarning, match="Weather before MovementSystem"):
        load_world(path, lambda world: world.add_system(Weather()))
    save_world(World([Loader()]), path)
    with pytest.raises(SceneError, match="Loader"):
        load_world(path)


def obedience(world):
    world.connect(GoTo, print)


def test_a_forgotten_setup_that_only_connected_handlers_is_pointed_out(path):
    save_world(load_scene("corridors").build(setup=obedience), path)
    for _ in range(2):
        with pytest.warns(UserWarning, match="a setup that connected handlers for GoTo"):
            load_world(path)
        with warnings.catch_warnings(action="error"):
            save_world(load_world(path, obedience), path)


@pytest.mark.parametrize("setup", ["haulage", lambda world: world.spawn(Obstacle([(0, 0), (1, 0), (0, 1)]))])
def test_a_setup_that_runs_by_itself_or_only_spawned_is_not_missed(path, setup):
    world = load_scene("corridors").build(setup=setup)
    save_world(world, path)
    with warnings.catch_warnings(action="error"):
        assert load_world(path).checksum() == world.checksum()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda world: world.column(NavAgent)["speed"].fill(math.nan),
            r"NavAgent.speed of entity \d+: .*nan",
        ),
        (
            lambda world: world.column(Position)[world.row(world.find("Captain"))].fill(math.inf),
            r"Position.x of entity \d+: .*inf",
        ),
        (lambda world: world.column(Body).fill(-1), r"Body.radius of entity \d+"),
        (lambda world: setattr(world.system(PathFollowSystem), "searches_per_tick", 0), "searches_per_tick"),
    ],
)
def test_a_world_that_could_not_be_loaded_leaves_the_earlier_save(path, spoil, cause):
    world = load_scene(HARBOUR).build()
    world.step(5)
    save_world(world, path)
    earlier = world.checksum()
    spoil(world)
    with pytest.raises(SnapshotError, match=f"could not be loaded again: .*{cause}"):
        save_world(world, path)
    assert load_world(path).checksum() == earlier


@pytest.mark.parametrize(("anchor", "loads"), [((math.nan, math.nan), True), ((math.inf, 1), False)])
def test_a_state_that_is_not_finite_is_saved_only_if_its_system_would_take_it_back(
    path, monkeypatch, anchor, loads
):
    world = World([ZoneConstraintSystem(Zone.from_grid([[1]], cell_size=10))])
    world.spawn(Position(1, 1), CellRef())
    state = world.system(ZoneConstraintSystem).state()
    state["anchors"][0] = anchor
    monkeypatch.setattr(ZoneConstraintSystem, "state", lambda _: state)
    with nullcontext() if loads else pytest.raises(SnapshotError, match="ZoneConstraintSystem is damaged"):
        save_world(world, path)
    assert path.exists() == loads


@register
@dataclass
class Lookout(Behaviour):
    loads: ClassVar = []

    def loaded(self):
        self.loads.append(self.me.entity)


def test_saving_runs_no_script(path):
    world = load_scene("corridors").build()
    lookout = world.spawn(Script(Lookout()))
    world.step(2)
    save_world(world, path)
    assert Lookout.loads == []
    load_world(path)
    assert Lookout.loads == [lookout]


def test_a_setup_must_not_spawn_again_on_loading(path):
    def careless(world):
        world.spawn(Cargo())

    def careful(world):
        if not was_loaded(world):
            careless(world)

    world = load_scene("corridors").build(setup=careful)
    save_world(world, path)
    assert load_world(path, careful).checksum() == world.checksum()
    with pytest.raises(SnapshotError, match="was_loaded"):
        load_world(path, careless)


def test_an_error_in_a_setup_is_not_blamed_on_the_file(path):
    save_world(World(), path)
    with pytest.raises(ZeroDivisionError):
        load_world(path, lambda world: 1 / 0)


@dataclass
class Unregistered:
    pass


@pytest.mark.parametrize(
    ("component", "name"),
    [
        (Script(shuttle, [(9, 9)]), "shuttle"),
        (Unregistered(), "Unregistered"),
        (Cargo(log=[len]), "Cargo.log"),
    ],
)
def test_what_cannot_be_saved_is_refused_by_name_before_anything_is_written(path, component, name):
    world = World(default_systems(Zone.from_grid([[1]], cell_size=10)))
    world.spawn(Position(1, 1), NavAgent(speed=1), component)
    world.step(2)
    path.write_text("earlier")
    with pytest.raises(SnapshotError, match=name):
        save_world(world, path)
    assert path.read_text() == "earlier"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_the_earlier_save(path, monkeypatch, fault):
    def fail(_):
        raise fault

    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)):
        save_world(World(), path)
    assert path.read_text() == "earlier"
    assert list(path.parent.iterdir()) == [path]


def test_a_save_cut_off_anywhere_is_refused(path):
    whole = (VERSION_1 / "world.save").read_bytes()
    for length in [*range(30), *range(30, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(SceneError, match="cut off"):
            load_world(path)


def test_newer_damaged_foreign_and_oversized_files_are_told_apart(path, monkeypatch):
    whole = (VERSION_1 / "world.save").read_bytes()
    for data, cause in [
        (whole.replace(b"world 1\n", b"world 99\n"), "version 99 .* upgrade"),
        (whole[:-2] + bytes([whole[-2] ^ 1]) + whole[-1:], "damaged"),
        (HARBOUR.read_bytes(), "not a Wayfold saved world"),
    ]:
        path.write_bytes(data)
        with pytest.raises(SceneError, match=cause):
            load_world(path)
    with pytest.raises(SceneError, match="saved world, not a scene"):
        load_scene(VERSION_1 / "world.save")
    monkeypatch.setattr("wayfold.scenes.saves.archive.MAX_UNPACKED_BYTES", 100)
    with pytest.raises(SceneError, match="limit"):
        load_world(VERSION_1 / "world.save")
    with pytest.raises(SceneError, match="too large"):
        save_world(World(), path)


def test_a_class_that_the_schedule_will_need_must_be_registered_on_loading(path, tmp_path):
    save_world(load_scene(write(tmp_path / "late.toml", "[[entity]]\nat = 9\nCargo = true")).build(), path)
    altered, _ = read_archive(path, SAVE)
    content = json.dumps(altered["snapshot"]["systems"]["ScheduleSystem"])
    altered["snapshot"]["systems"]["ScheduleSystem"] = json.loads(content.replace("Cargo", "Ballast"))
    write_archive(path, SAVE, altered)
    with pytest.raises(SceneError, match="no class is registered as 'Ballast'"):
        load_world(path)


def test_the_version_1_save_still_plays_out():
    world = load_world(VERSION_1 / "world.save")
    assert (world.tick, world.dt) == (60, 1 / 30)
    outcome = run_world(world, limit=1500)
    assert (outcome.finished, outcome.agents, outcome.arrived) == (True, 12, 12)


def test_two_worlds_stepped_in_turn_run_as_each_does_alone():
    scene = load_scene(HARBOUR)
    alone = [checksums(scene.build(seed), 200, 200)[-1] for seed in (1, 2)]
    worlds = [scene.build(seed) for seed in (1, 2)]
    for _ in range(200):
        for world in worlds:
            world.step()
    assert [world.checksum() for world in worlds] == alone
    assert alone[0] != alone[1]


def test_processes_with_other_hash_seeds_agree_across_a_save(path):
    def run(hash_seed, code):
        program = f"import sys; from wayfold.scenes import *; {code}; print(world.checksum())"
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        command = [sys.executable, "-P", "-c", program, HARBOUR, path]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        ).stdout.strip()

    first = "world = load_scene(sys.argv[1]).build(5); world.step(80); save_world(world, sys.argv[2]); "
    expected = checksums(load_scene(HARBOUR).build(5), 300, 300)[-1]
    assert run("1", first + "world.step(220)") == expected
    assert run("2", "world = load_world(sys.argv[2]); world.step(220)") == expected


@register
@dataclass
class Stock:
    loads: list


@register
@dataclass
class Member:
    stock: Stock
    route: list


def test_what_components_share_is_still_shared_after_a_load(path):
    world, stock = World(), Stock([])
    first, second = (world.spawn(stock, Member(stock, [1, 2])) for _ in range(2))
    third = world.spawn(Stock(stock.loads))
    save_world(world, path)
    loaded = load_world(path, lambda world: None)
    for each in (world, loaded):
        each.get(first, Member).stock.loads.append(5)
        each.get(first, Member).route.pop()
    assert loaded.get(second, Stock) is loaded.get(first, Member).stock
    assert (loaded.get(third, Stock).loads, loaded.get(second, Member).route) == ([5], [1, 2])
    assert loaded.checksum() == world.checksum()


@register
@dataclass
class Dice:
    rng: object


def test_a_component_that_holds_the_worlds_generator_still_does_after_a_load(path):
    world = World(seed=3)
    entity = world.spawn(Dice(world.rng))
    save_world(world, path)
    loaded = load_world(path)
    assert loaded.get(entity, Dice).rng is loaded.rng
    assert loaded.get(entity, Dice).rng.random() == world.rng.random()
