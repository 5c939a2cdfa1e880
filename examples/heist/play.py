"""Heist, in a window: `python play.py`. This file only draws, and turns input into commands."""

from pathlib import Path

import numpy as np
import pyglet
import shapely
from rules import CONE, EYESIGHT, LANTERN, Gem, Guard, Thief, Throw, Walk, new_game, setup

from wayfold.ai import field_of_view
from wayfold.components import Position, Script
from wayfold.scenes import SceneError, load_world, save_world, send_command
from wayfold.viewer import Viewer

SAVE = Path("heist.save")
NIGHT, MAP_SIZE = (12, 12, 40), (640, 480)
LAMPLIGHT = {"patrol": (255, 226, 140), "search": (255, 170, 70), "chase": (255, 80, 70)}
ENDINGS = {"caught": "Caught!", "free": "You got away!"}

viewer = Viewer(new_game(), (1280, 800), tools=False)
viewer.window.set_caption("Heist")
viewer.hud.say("Arrows walk, a click throws a pebble, F5 saves, F9 loads")
viewer.on_direction(lambda way: send_command(viewer.world, Walk(*way)))
viewer.on_key("Escape")(viewer.close)


@viewer.on_mouse
def throw(mouse):
    if mouse.action == "press":
        send_command(viewer.world, Throw(*mouse.point))


@viewer.on_key("F5")
def save():
    try:
        save_world(viewer.world, SAVE)
        viewer.hud.say("Saved")
    except (SceneError, OSError) as error:
        viewer.hud.say(f"Not saved: {error}")


@viewer.on_key("F9")
def load():
    try:
        viewer.world = load_world(SAVE, setup)
        viewer.hud.say("Loaded")
    except SceneError as error:
        viewer.hud.say(f"Not loaded: {error}" if SAVE.exists() else "Nothing is saved yet")


@viewer.on_key("R")
def restart():
    viewer.world = new_game()


@viewer.on_frame
def follow_the_thief(seconds):
    """At a whole zoom, and never past the map's edge."""
    world, camera = viewer.world, viewer.painter.camera
    camera.zoom = max(camera.size[1] // 260, *np.ceil(np.divide(camera.size, MAP_SIZE)))
    thief = world.interpolated(Position)[world.row(world.find("Thief"))]
    half = np.divide(camera.size, 2 * camera.zoom)
    camera.centre = np.clip(thief, half, MAP_SIZE - half)


def glow(sketch, eye, outline, colour, radius, near, far):
    """Fill what is seen from an eye with a colour whose opacity goes from `near` there to `far` at a
    radius."""
    rim = np.stack([outline, np.roll(outline, 1, axis=0), np.broadcast_to(eye, outline.shape)], axis=1)
    alpha = np.interp(np.linalg.norm(rim - eye, axis=2, keepdims=True), (0, radius), (near, far))
    sketch.triangles(rim, np.concatenate([np.broadcast_to(colour, (len(rim), 3, 3)), alpha], axis=2))


@viewer.on_draw_under
def lanterns(sketch):
    for guard, _, place, script in viewer.world.query(Guard, Position, Script):
        cone = field_of_view(viewer.world, guard, LANTERN, CONE)
        glow(sketch, tuple(place), cone, LAMPLIGHT[script.behaviour.state], LANTERN, near=190, far=45)


@viewer.on_draw
def fog(sketch):
    """It grows dark with distance, and behind walls. The thief sees a little way in, so their faces are
    lit."""
    thief = viewer.world.find("Thief")
    eye = np.array(viewer.world.get(thief, Position))
    everywhere, near = shapely.box(*eye - 2000, *eye + 2000), shapely.Point(eye).buffer(EYESIGHT)
    glow(sketch, eye, shapely.get_coordinates(near), NIGHT, EYESIGHT, near=0, far=115)
    sketch.polygon(everywhere - near, (*NIGHT, 115))
    view = shapely.Polygon(field_of_view(viewer.world, thief))
    for depth in (4, 10):
        sketch.polygon(everywhere - view.buffer(depth, quad_segs=3), (*NIGHT, 70))


@viewer.on_draw
def words(sketch):
    thief, left = viewer.world.get(viewer.world.find("Thief"), Thief), len(viewer.world.rows(Gem))
    width, height = viewer.window.size
    aim = f"Gems  {thief.gems} / {thief.gems + left}" if left else "To the gate!"
    write(score, aim, 100, height - 40)
    write(ending, ENDINGS.get(thief.fate, ""), width / 2, height * 0.72)
    write(advice, "R starts again, F9 loads" if thief.fate else "", width / 2, height * 0.72 - 44)


def write(label, text, x, y):
    if (label.text, label.x, label.y) != (text, x, y):
        label.text, label.position = text, (x, y, 0)
    label.draw()


score, ending, advice = (
    pyglet.text.Label(font_size=size, weight="bold", color=(255, 232, 176), anchor_x="center")
    for size in (16, 40, 16)
)
viewer.run()
