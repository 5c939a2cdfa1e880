import pytest
from scene_kit import GoTo, haulage, shuttle, write

from wayfold.components import NavAgent, Position, Script
from wayfold.ecs import SnapshotError, System, World
from wayfold.scenes import Recorder, SceneError, load_scene, load_world, replay, send_command

COURIER = """
    [parameters]
    speed = 1
    [[entity]]
    Position = [1, 1]
    NavAgent.speed = "= speed"
    Cargo = true
    Script = { behaviour = "shuttle", stops = [[9, 9]] }
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "match.replay"


@pytest.fixture
def scene(tmp_path):
    """A scene with a coroutine, whose files are gone by the time that it is replayed."""
    text = '[parameters]\npace = 2\n[[entity]]\nscene = "courier.toml"\nparameters.speed = "= pace"'
    files = [write(tmp_path / "scene.toml", text), write(tmp_path / "courier.toml", COURIER, zone="")]
    loaded = load_scene(files[0], parameters={"pace": 5})
    for file in files:
        file.unlink()
    return loaded


def play(world, path, unit=2, every=1):
    recorder = Recorder(world, every)
    world.step(10)
    send_command(world, GoTo(unit, (20.0, 3.0)))
    send_command(world, GoTo(unit, (3.0, 15.0)), tick=world.tick + 15)
    world.step(40)
    recorder.save(path)
    return world


def test_commands_are_delivered_at_their_ticks_in_the_order_sent():
    world, heard = World(), []
    world.connect(GoTo, lambda order: heard.append((world.tick, order.unit)))
    before = world.checksum()
    for unit, tick in [(1, 2), (2, None), (3, 2)]:
        send_command(world, GoTo(unit, (0, 0)), tick)
    assert world.checksum() == before
    world.step(3)
    assert heard == [(0, 2), (2, 1), (2, 3)]


def test_a_command_that_could_not_be_replayed_is_refused():
    world = World()
    world.step(2)
    with pytest.raises(ValueError, match="past"):
        send_command(world, GoTo(1, (0, 0)), tick=1)
    with pytest.raises(SnapshotError, match=r"GoTo\.point"):
        send_command(world, GoTo(1, len))
    world.connect(GoTo, lambda order: send_command(world, order))
    send_command(world, GoTo(1, (0, 0)))
    with pytest.raises(RuntimeError, match="between steps"):
        world.step()


def test_a_replay_needs_only_its_own_file(scene, path):
    world = play(scene.build(seed=9, setup="haulage"), path)
    result = replay(path)
    assert (result.first_difference, result.ticks, result.world.checksum()) == (None, 50, world.checksum())
    assert result.world.get(2, NavAgent).target == (3, 15)


def test_recording_leaves_the_run_alone(scene):
    watched, plain = scene.build(), scene.build()
    Recorder(watched)
    for world in (watched, plain):
        world.step(20)
    assert watched.checksum() == plain.checksum()


@pytest.mark.parametrize(("every", "tick"), [(1, 33), (10, 39)])
def test_a_replay_stops_at_the_first_tick_that_differs(scene, path, every, tick):
    class Nudge(System):
        def process(self, dt):
            if self.world.tick == 33:
                self.world.get(2, NavAgent).speed += 1e-12

    play(scene.build(setup=haulage), path, every=every)
    result = replay(path, lambda world: (haulage(world), world.add_system(Nudge())))
    assert (result.first_difference, result.world.tick) == (tick, tick + 1)


def test_a_recording_that_starts_midway_carries_the_world(path):
    world = load_scene("corridors").build(setup=haulage)
    world.step(30)
    send_command(world, GoTo(world.find("Monk"), (68.0, 20.0)), tick=35)
    play(world, path, world.find("Courier"))
    result = replay(path, haulage)
    assert (result.first_difference, result.world.checksum()) == (None, world.checksum())


def test_an_edit_between_the_build_and_the_recording_is_part_of_the_start(path):
    world = load_scene("corridors").build(setup=haulage)
    world.get(world.find("Monk"), NavAgent).speed = 9
    play(world, path, world.find("Courier"))
    assert replay(path, haulage).first_difference is None


def test_a_world_from_no_scene_that_cannot_be_saved_is_given_to_the_replay(scene, path):
    def begin(x):
        world = scene.build(setup=haulage)
        world.spawn(Position(x, 5), NavAgent(speed=1), Script(shuttle, [(1, 9)]))
        world.step(3)
        return world

    play(begin(5), path)
    with pytest.raises(SceneError, match="pass one like it"):
        replay(path)
    assert replay(path, world=begin(5)).first_difference is None
    result = replay(path, world=begin(6))
    assert (result.first_difference, result.ticks) == (3, 0)


def test_a_replay_meets_the_fault_that_ended_the_recording(scene, path):
    class Fault(System):
        def process(self, dt):
            if self.world.tick == 5:
                raise ArithmeticError("as reported")

    def setup(world):
        world.add_system(Fault())

    world = scene.build(setup=setup)
    recorder = Recorder(world)
    with pytest.raises(ArithmeticError):
        world.step(10)
    recorder.save(path)
    with pytest.raises(ArithmeticError, match="as reported"):
        replay(path, setup)


def test_a_replay_is_not_taken_for_a_save(scene, path):
    Recorder(scene.build()).save(path)
    with pytest.raises(SceneError, match="a replay, not a saved world"):
        load_world(path)
