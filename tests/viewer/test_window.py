"""A real window, real keys and clicks, and what they do to the world."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from desktop import on_desktop, pixels_of, xdotool
from viewer_kit import box, count_like, field

from wayfold.components import Area, Body, Exit, NavAgent, NavState, Obstacle, Position, Spawner, Velocity
from wayfold.ecs import Name, System, World
from wayfold.nav import Zone
from wayfold.scenes import load_scene
from wayfold.systems import PathFollowSystem, default_systems
from wayfold.viewer import LAYERS, palette, render


def agent(world, x, y, target=None, speed=5):
    return world.spawn(Position(x, y), Body(0.4), NavAgent(speed, target))


def place(world, entity):
    return np.array(tuple(world.get(entity, Position)))


@on_desktop
def test_a_click_selects_and_a_right_click_sends(player):
    world = field()
    scout, other = agent(world, 2, 2), agent(world, 2, 8)
    world.add(scout, Name("Scout"))
    viewer = player.open(world)
    player.click((2, 2))
    assert viewer.painter.selected == {scout}
    shown = player.reads(viewer.hud.inspector)
    assert (shown["Scout"], shown["Position"], shown["state"]) == (f"#{scout}", "2, 2", "idle")
    player.click((8, 4), button=3)
    player.wait(2)
    assert place(world, scout) == pytest.approx((8, 4), abs=0.1)
    assert world.get(other, NavAgent).target is None
    world.get(other, NavAgent).target = scout
    player.click((2, 8))
    shown = player.reads(viewer.hud.inspector)
    assert (shown[f"#{other}"], shown["target"]) == ("", f"#{scout}")
    world.despawn(other)
    assert player.reads(viewer.hud.inspector) == {}


@on_desktop
def test_a_dragged_box_selects_a_group_that_is_sent_to_places_of_its_own(player):
    world = field()
    squad, outsider = [agent(world, 2 + i, 2) for i in range(3)], agent(world, 2, 8)
    viewer = player.open(world)
    player.drag((1, 1), (6, 4))
    assert viewer.painter.selected == set(squad)
    player.click((15, 5), button=3)
    targets = {world.get(unit, NavAgent).target for unit in squad}
    assert len(targets) == 3
    assert np.abs(np.array(list(targets)) - (15, 5)).max() < 2
    player.do("keydown", "shift", *player.point((2, 8)), "click", 1, "keyup", "shift")
    assert viewer.painter.selected == {*squad, outsider}
    player.key("Escape")
    assert not viewer.painter.selected and not viewer.closed


@on_desktop
def test_an_agent_can_be_put_on_a_bare_map_and_sent(player):
    world = field()
    player.open(world)
    player.do(*player.point((4, 4)), "key", "n")
    player.click((6, 4), button=3)
    player.wait(0.6)
    assert world.column(Position)[world.rows(NavAgent)] == pytest.approx(np.array([(6, 4)]), abs=0.1)


@on_desktop
def test_keys_pause_step_and_change_the_pace(player):
    world = field()
    player.open(world)
    ticks = []
    for keys in (["space"], ["period", "period"], ["space"], ["plus"], ["minus", "minus"]):
        player.key(*keys)
        player.wait(0.2, frames=12)
        ticks.append(world.tick)
    assert ticks == [0, 2, 14, 38, 44]


@on_desktop
def test_drawing_moves_between_ticks(player):
    world = field()
    mover = world.spawn(Position(2, 5), Velocity(60, 0), Body(0.2))
    player.open(world, hide=["paths"]).hud.visible = False
    player.wait(1.5 / 60)
    assert place(world, mover) == pytest.approx((3, 5))
    assert player.colour_at((2.5, 5.15)) == palette.AGENT[:3]
    assert player.colour_at((3, 5.15)) != palette.AGENT[:3]


@on_desktop
def test_the_wheel_zooms_at_the_cursor_and_a_drag_pans(player):
    player.open(field())
    camera = player.camera
    zoom, pixel = camera.zoom, camera.to_screen((15, 3))
    player.do(*player.point((15, 3)), "click", "--repeat", 3, "--delay", 1, 4)
    assert camera.zoom > 1.5 * zoom
    assert camera.to_screen((15, 3)) == pytest.approx(pixel, abs=2)
    grabbed = camera.to_screen((12, 5))
    player.drag((15, 3), (12, 5), button=2)
    assert camera.to_screen((15, 3)) == pytest.approx(grabbed, abs=2)
    centre = camera.centre
    player.do("keydown", "d")
    player.wait(0.1)
    player.do("keyup", "d")
    assert camera.centre[0] > centre[0]
    player.key("f")
    assert camera.zoom == zoom


@on_desktop
def test_the_map_is_fitted_to_a_resized_window(player):
    viewer = player.open(field())
    zoom = player.camera.zoom
    player.resize(900, 700)
    player.wait(0)
    assert viewer.window.size == (900, 700)
    assert player.camera.zoom > 1.4 * zoom
    assert count_like(np.array(player.colour_at((19.6, 9.6))), palette.GROUND, 8)
    assert player.colour_at((10, 10.4)) == palette.VOID[:3]


@on_desktop
def test_a_building_is_previewed_placed_and_demolished_while_a_unit_reroutes(player):
    world = field()
    unit = agent(world, 2, 5, (18, 5), speed=0.1)
    player.open(world)
    follower = world.system(PathFollowSystem)
    player.key("b")
    player.do(*player.point((10, 5)))
    red, green, _ = player.colour_at((10.3, 5.6))
    assert green > red + 30 and not len(world.rows(Obstacle))
    player.click((10, 5))
    player.wait(0.1)
    assert len(world.rows(Obstacle)) == 1 and len(follower.path(unit)) > 2
    red, green, _ = player.colour_at((10.3, 5.6))
    assert red > green + 30
    player.click((10.5, 5))
    assert len(world.rows(Obstacle)) == 1
    player.key("b", "x")
    player.wait(0.1)
    assert not len(world.rows(Obstacle)) and len(follower.path(unit)) == 2


@on_desktop
def test_a_building_that_would_close_the_way_is_refused_unless_one_insists(player):
    world = field()
    world.spawn(Obstacle(box(9, 0, 11, 3.5))), world.spawn(Obstacle(box(9, 6.5, 11, 10)))
    world.spawn(Area(box(1, 1, 3, 3)), Spawner([Body(0.4)], count=0))
    world.spawn(Area(box(17, 1, 19, 3)), Exit())
    agent(world, 2, 8)
    viewer = player.open(world, paused=True)
    player.key("b")
    player.click((10, 5))
    assert len(world.rows(Obstacle)) == 2
    assert "close the way" in next(iter(player.reads(viewer.hud.news)))
    player.do("keydown", "shift", "click", 1, "keyup", "shift")
    assert len(world.rows(Obstacle)) == 3


@on_desktop
def test_a_door_is_opened_by_pointing_at_its_roof(player):
    world = field()
    door = world.spawn(Obstacle(box(9, 0, 10, 10), height=4))
    unit = agent(world, 7, 5, (12, 5))
    player.open(world, projection="isometric")
    player.wait(0.6)
    assert world.get(unit, NavAgent).state == NavState.UNREACHABLE
    player.do(*player.point((9.5, 8), height=4), "key", "o")
    player.wait(1.2)
    assert not world.get(door, Obstacle).enabled
    assert world.get(unit, NavAgent).state == NavState.ARRIVED


@on_desktop
def test_an_arrow_key_slides_a_walker_along_a_slanting_corridor(player):
    zone = Zone.from_names({"cell_1_0_0_2_0": (0, 0), "cell_2_0_0_0_0": (24, 12)}, (8, 4))
    world = World(default_systems(zone))
    hero = agent(world, 0, 0, target=(-1, 0), speed=8)
    player.open(world)
    player.click((0, 0), height=0.8)
    player.do("keydown", "Right")
    player.wait(1.6)
    player.do("keyup", "Right")
    x, y = stopped = place(world, hero)
    assert x > 9 and y > 2.5
    player.wait(0.4)
    assert (place(world, hero) == stopped).all()


@on_desktop
def test_digits_switch_layers_and_a_question_mark_lists_the_keys(player):
    world = field()
    world.spawn(Obstacle(box(14, 3, 18, 7)))
    viewer = player.open(world)
    built = player.colour_at((16.1, 5.4))
    player.key("3")
    assert built != player.colour_at((16.1, 5.4))
    status = player.reads(viewer.hud.status)
    assert status["obstacles"] == "1" and "PathFollow" in status and status["tick"] == "0"
    before = player.screenshot()
    player.key("question")
    assert player.reads(viewer.hud.help)["Quit"] == "Q"
    assert count_like(player.screenshot(), palette.TEXT) > count_like(before, palette.TEXT)
    player.key("q")
    assert viewer.closed


@on_desktop
def test_looking_at_everything_leaves_the_checksum_alone(player):
    scene = load_scene("rts", parameters={"units": 20})
    watched, alone = scene.build(), scene.build()
    viewer = player.open(watched, show=LAYERS)
    player.key("e", "b", "r", "r", "r", "plus", "plus")
    while watched.time < 7:
        player.do(*player.point((30 + watched.tick % 50, 35)))
        player.wait(0.2)
    assert viewer.painter.graph.dropped
    alone.step(watched.tick)
    assert watched.checksum() == alone.checksum()
    viewer.close()
    watched.step(200), alone.step(200)
    assert watched.checksum() == alone.checksum()


@on_desktop
def test_in_a_great_crowd_only_the_selection_shows_its_path(player):
    world = field()
    for index in range(1001):
        world.spawn(Position(1 + index / 1000, 1), NavAgent(0.01, (19, 1)))
    agent(world, 10, 8.5, (19, 8.5), speed=0.01)
    player.open(world).hud.visible = False
    world.step(10)

    def lines():
        return [not count_like(np.array(player.colour_at((15.5, y))), palette.GROUND, 10) for y in (1, 8.5)]

    assert lines() == [False, False]
    player.click((10, 8.5))
    assert lines() == [False, True]


@on_desktop
def test_users_add_keys_and_drawing(player):
    import pyglet

    world = field()
    viewer = player.open(world)
    viewer.on_key("q", "One more")(lambda: agent(world, 5, 5))
    viewer.on_key("F5")(lambda: agent(world, 6, 5))
    viewer.on_draw(lambda sketch: sketch.discs([(15, 5)], (255, 0, 255), radius=1))
    viewer.on_draw(lambda _: pyglet.shapes.Rectangle(600, 0, 40, 20, (0, 255, 0)).draw())
    player.key("q", "F5")
    assert len(world.rows(NavAgent)) == 2
    assert player.colour_at((15.5, 5)) == (255, 0, 255)
    assert tuple(player.screenshot()[10, 620]) == (0, 255, 0)
    player.key("question")
    assert player.reads(viewer.hud.help)["One more"] == "Q"
    with pytest.raises(ValueError, match="'spcae' is not a key"):
        viewer.on_key("spcae")(print)


@on_desktop
def test_a_sign_that_is_bound_by_its_name_replaces_the_built_in_key(player):
    world, pressed = field(), []
    viewer = player.open(world)
    viewer.on_key("PERIOD")(lambda: pressed.append("."))
    viewer.on_key("EXCLAMATION")(lambda: pressed.append("!"))
    player.key("period", "exclam")
    assert (pressed, world.tick) == ([".", "!"], 0)


@on_desktop
def test_the_window_shows_the_world_before_the_first_tick(player):
    events = []

    class Quit(System):
        def process(self, dt):
            events.append("tick")
            viewer.close()

    world = field()
    world.add_system(Quit())
    viewer = player.open(world)
    viewer.window.push_handlers(on_draw=lambda: True)  # leaves only the frames that reach the screen
    viewer.on_draw(lambda _: events.append("draw"))
    viewer.run()
    assert events[0] == "draw"


@on_desktop
def test_closing_the_viewer_lets_go_of_what_is_being_steered(player):
    world = field()
    puck = world.spawn(Position(5, 5), Velocity(), Body(0.5))
    viewer = player.open(world)
    player.click((5, 5))
    player.do("keydown", "Right")
    player.wait(0.1)
    viewer.close()
    xdotool("keyup", "Right")
    assert place(world, puck)[0] > 5 and tuple(world.get(puck, Velocity)) == (0, 0)


@on_desktop
def test_rendering_to_an_array_does_not_disturb_an_open_window(player):
    world = field()
    agent(world, 5, 5)
    player.open(world)
    before = player.screenshot()
    assert count_like(render(world, (200, 100)), palette.GROUND) > 10_000
    assert (player.screenshot() == before).all()


@on_desktop
def test_a_painter_keeps_to_its_part_of_a_window_and_leaves_the_rest_to_its_owner(player):
    import pyglet

    from wayfold.viewer import Painter

    window = pyglet.window.Window(200, 100)
    painter = Painter(field(), window, show=["ids"], projection="isometric")
    painter.camera.size = (100, 100)
    painter.fit()
    window.clear()
    painter.draw((100, 0, 100, 100))
    pyglet.shapes.Rectangle(0, 0, 50, 100, (0, 255, 0)).draw()
    picture = pixels_of(window)
    window.close()
    assert count_like(picture[:, :50], (0, 255, 0), 0) == count_like(picture[:, 50:100], (0, 0, 0), 0) == 5000
    assert count_like(picture[:, 100:], palette.GROUND, 10) > 1000


@on_desktop
def test_an_error_in_a_system_closes_the_window_and_is_raised(player):
    class Broken(System):
        def process(self, dt):
            raise ZeroDivisionError

    world = field()
    world.add_system(Broken())
    viewer = player.open(world)
    with pytest.raises(ZeroDivisionError):
        viewer.run()
    assert viewer.closed and viewer.window.context is None


def press_until_it_ends(program, title, name, display):
    """The exit status of a program, once a key has been pressed in its window."""
    window = int(xdotool("search", "--sync", "--onlyvisible", "--name", title, display=display))
    xdotool("windowfocus", "--sync", window, "key", name, display=display)
    return program.wait(60)


def test_the_view_command_opens_a_window_and_q_ends_it(desktop, monkeypatch):
    monkeypatch.setenv("DISPLAY", desktop.display)
    command = [sys.executable, "-c", "from wayfold.cli import main; main()", "view", "corridors"]
    with subprocess.Popen([*command, "--size", "320", "200"]) as program:
        try:
            assert press_until_it_ends(program, "corridors - Wayfold", "q", desktop.display) == 0
        finally:
            program.kill()


def test_the_example_draws_in_a_window_of_its_own(desktop, monkeypatch):
    monkeypatch.setenv("DISPLAY", desktop.display)
    example = Path(__file__).resolve().parents[2] / "examples" / "viewer" / "own_window.py"
    with subprocess.Popen([sys.executable, example], stdout=subprocess.PIPE, text=True) as program:
        try:
            assert program.stdout.readline().startswith("arrived")
            assert press_until_it_ends(program, "My game", "Escape", desktop.display) == 0
        finally:
            program.kill()


def test_the_example_game_opens_and_saves(desktop, monkeypatch, tmp_path):
    monkeypatch.setenv("DISPLAY", desktop.display)
    game = Path(__file__).resolve().parents[2] / "examples" / "heist" / "play.py"
    with subprocess.Popen([sys.executable, game], cwd=tmp_path) as program:
        try:
            window = int(
                xdotool("search", "--sync", "--onlyvisible", "--name", "Heist", display=desktop.display)
            )
            xdotool("windowfocus", "--sync", window, "key", "F5", "F9", display=desktop.display)
            assert press_until_it_ends(program, "Heist", "Escape", desktop.display) == 0
        finally:
            program.kill()
    assert (tmp_path / "heist.save").exists()
