"""The example game's window, when things go wrong round it."""

import subprocess
import sys
from pathlib import Path

HEIST = Path(__file__).resolve().parents[2] / "examples" / "heist"
PLAYER = """
import runpy
import numpy as np
from wayfold.viewer import Viewer

Viewer.run = lambda viewer: None
game = runpy.run_module("play")
viewer, file, news = game["viewer"], game["SAVE"], []
viewer.hud.say, world = news.append, viewer.world

game["load"]()
file.write_text("damaged")
game["load"]()
file.unlink()
file.mkdir()
game["save"]()
assert [line.partition(":")[0] for line in news] == ["Nothing is saved yet", "Not loaded", "Not saved"], news
assert viewer.world is world

camera = viewer.painter.camera
for size in [(1280, 800), (1280, 500), (300, 500), (3440, 1200), (200, 100)]:
    camera.size = size
    game["follow_the_thief"](0)
    corners = camera.to_ground([(0, 0), size])
    assert np.allclose(corners, corners.clip(0, game["MAP_SIZE"])), (size, corners)
"""


def test_the_game_outlives_a_bad_save_and_fills_any_window(desktop, monkeypatch, tmp_path):
    """In a process of its own, since it registers templates."""
    monkeypatch.setenv("DISPLAY", desktop.display)
    program = f"import sys; sys.path.insert(0, {str(HEIST)!r}){PLAYER}"
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
