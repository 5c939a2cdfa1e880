"""The rules, with no window: `python -m pytest` in this folder."""

from rules import Gem, Guard, Thief, Throw, Walk, new_game, setup

from wayfold.components import Hidden, NavAgent, Position, Script
from wayfold.scenes import Recorder, load_world, replay, save_world, send_command
from wayfold.systems import teleport


def game(thief_at=None):
    world = new_game()
    thief = world.find("Thief")
    if thief_at:
        teleport(world, thief, thief_at)
    return world, thief, world.find("Hob")  # Hob starts at (320, 336), and walks east along the path.


def state_of(world, guard):
    return world.get(guard, Script).behaviour.state


def test_a_guard_chases_and_catches_a_thief_in_his_light():
    world, thief, hob = game(thief_at=(380, 336))
    world.step_until(lambda: state_of(world, hob) == "chase", limit=30)
    world.step_until(lambda: world.get(thief, Thief).fate == "caught", limit=120)
    place = tuple(world.get(thief, Position))
    send_command(world, Walk(1, 0))
    world.step(30)
    assert tuple(world.get(thief, Position)) == place


def test_a_guard_does_not_see_behind_him_and_the_thief_does_not_see_through_walls():
    world, _, hob = game(thief_at=(295, 336))
    world.step(60)
    assert state_of(world, hob) == "patrol"
    assert not world.has(hob, Hidden) and world.has(world.find("Maud"), Hidden)


def test_a_guard_who_loses_the_thief_searches_and_goes_back_to_his_beat():
    world, thief, hob = game(thief_at=(380, 336))
    world.step(20)
    teleport(world, thief, (56, 400))
    world.step_until(lambda: state_of(world, hob) == "search", limit=30)
    world.step_until(lambda: state_of(world, hob) == "patrol", limit=600)
    assert world.get(hob, Position).distance_to((380, 336)) < 5


def test_a_pebble_lures_only_those_in_earshot():
    world, _, hob = game(thief_at=(250, 380))
    world.step()
    send_command(world, Throw(320, 390))
    world.step_until(lambda: world.get(hob, Position).distance_to((320, 390)) < 5, limit=300)
    assert state_of(world, world.find("Maud")) == "patrol"


def test_the_gate_opens_for_the_last_gem_and_every_gem_can_be_reached():
    world, thief, _ = game(thief_at=(320, 400))
    for guard, _ in world.query(Guard):
        world.despawn(guard)
    send_command(world, Walk(0, 1))
    world.step(120)
    assert not world.get(thief, Thief).fate
    for gem, _ in world.query(Gem):
        world.add(thief, NavAgent(200, target=gem))
        world.step_until(lambda gem=gem: not world.alive(gem), limit=600)
    world.add(thief, NavAgent(200, target=(320, 460)))
    world.step_until(lambda: world.get(thief, Thief).fate, limit=600)
    assert world.get(thief, Thief) == Thief(gems=5, fate="free")


def test_a_game_can_be_saved_at_any_moment(tmp_path):
    world, _, _ = game(thief_at=(250, 340))
    send_command(world, Throw(280, 340), tick=10)
    while not world.get(world.find("Thief"), Thief).fate:
        save_world(world, tmp_path / "heist.save")
        loaded = load_world(tmp_path / "heist.save", setup)
        world.step(17)
        loaded.step(17)
        assert loaded.checksum() == world.checksum() and world.tick < 600


def test_a_game_replays(tmp_path):
    world, _, _ = game()
    recorder = Recorder(world)
    for command in (Walk(0, -1), Throw(90, 300), Walk(1, 0)):
        send_command(world, command)
        world.step(40)
    recorder.save(tmp_path / "heist.replay")
    assert replay(tmp_path / "heist.replay", setup=setup).world.checksum() == world.checksum()
