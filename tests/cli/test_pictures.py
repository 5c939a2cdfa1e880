"""`wayfold render`, `wayfold path -o`, and what `wayfold view` says when it cannot start."""

import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageSequence
from viewer_kit import count_like

from wayfold.cli import main, pictures
from wayfold.scenes import load_scene
from wayfold.viewer import LAYERS, palette, render


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wayfold(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def in_new_process(line, before=""):
    code = f"import os, sys; os.environ.pop('DISPLAY', None); {before}\nfrom wayfold.cli import main; main()"
    return subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True, text=True)


def test_the_commands_offer_every_layer():
    assert pictures.LAYERS == LAYERS


def test_render_writes_the_world_after_so_many_ticks(gl):
    assert wayfold("render corridors --ticks 90 --size 300 200 --hide cells -o out.PNG").exit_code == 0
    world = load_scene("corridors").build()
    world.step(90)
    assert (np.array(Image.open("out.PNG")) == render(world, (300, 200), hide=["cells"])).all()


def test_a_gif_plays_at_the_asked_pace_in_true_colours(gl):
    assert wayfold("render corridors --ticks 120 --speed 2 --fps 10 --size 300 200 -o out.gif").exit_code == 0
    with Image.open("out.gif") as gif:
        frames = [
            (np.array(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(gif)
        ]
    assert [duration for _, duration in frames] == [100] * 11
    world = load_scene("corridors").build()
    world.step(120)
    assert np.abs(frames[-1][0].astype(int) - render(world, (300, 200))).mean() < 3
    assert (frames[0][0] != frames[-1][0]).any()


def test_a_gif_keeps_its_pace_when_a_tick_is_shorter_than_a_frame_can_be(gl):
    assert wayfold("render corridors --ticks 30 --fps 50 --size 120 80 -o out.gif").exit_code == 0
    with Image.open("out.gif") as gif:
        durations = [each.info["duration"] for each in ImageSequence.Iterator(gif)]
    assert sum(durations[:-1]) == 500


def test_path_draws_its_answer_and_still_prints_it(gl):
    result = wayfold("path rts --from 2 20 --to 118 50 -o way.png --json")
    assert json.loads(result.stdout)["reached"]
    picture = np.array(Image.open("way.png"))
    assert count_like(picture, palette.WARNING, 5) > 500 and count_like(picture, palette.GOOD, 5) > 10


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("render rts -o out.jpg", "must end in .png or .gif"),
        ("render rts -o nowhere/out.png", "no folder"),
        ("render rts -o out.gif --ticks 1000000", "frames of this size are too many"),
        ("render rts -o out.png --show grpah", "grpah"),
        ("render rts -o out.png --radius nan", "not a finite number"),
        ("path rts --from 2 20 --to 9 20 -o out.gif", "must end in .png"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(line, message, tmp_path):
    result = wayfold(line)
    assert result.exit_code == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_view_points_to_render_which_works(gl):
    refused = in_new_process("view corridors")
    assert refused.returncode == 2 and "wayfold render" in refused.stderr
    assert in_new_process("render corridors --size 80 50 -o out.png").returncode == 0
    assert Image.open("out.png").size == (80, 50)


def test_without_pyglet_projecting_works_and_drawing_says_what_to_install():
    before = (
        "sys.modules['pyglet'] = None; from wayfold import scenes, viewer;"
        "viewer.Camera(scenes.View(projection='isometric'), (8, 8)).to_ground((1, 2))"
    )
    refused = in_new_process("render corridors -o out.png", before)
    assert refused.returncode == 2 and "pip install 'wayfold[viewer]'" in refused.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the advice is for Linux")
def test_without_opengl_the_message_names_the_packages():
    refused = in_new_process("render corridors -o out.png", before="sys.modules['pyglet.gl'] = None")
    assert refused.returncode == 2 and "apt install libegl1" in refused.stderr
