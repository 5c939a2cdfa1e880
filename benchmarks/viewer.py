"""The cost of a frame: the viewer's own Python work, and the whole with the OpenGL driver's."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np

from wayfold import viewer
from wayfold.components import Body, NavAgent, Position, Sheet, Sprite
from wayfold.ecs import Groups, World
from wayfold.nav import Zone
from wayfold.scenes import load_scene
from wayfold.systems import default_systems

AURORA = Path(__file__).resolve().parents[2] / "shared" / "data" / "maps" / "Aurora.map"
SIZE = (1280, 800)


def army(count):
    side = 2 * count**0.5 + 4
    world = World(default_systems(Zone.from_polygons([[(0, 0), (side, 0), (side, side), (0, side)]])))
    for index, (x, y, *goal) in enumerate(world.rng.uniform(1, side - 1, (count, 4)).tolist()):
        world.spawn(Position(x, y), Body(0.5), NavAgent(2, goal), Groups("red" if index % 2 else "blue"))
    world.step(count // 256 + 1)
    return world


def dressed(world, folder):
    """Give each agent an animated sprite, from one of two sheets and at one of two depths."""
    from PIL import Image

    sheets = []
    for colour in ("red", "blue"):
        Image.new("RGBA", (64, 48), colour).save(image := Path(folder) / f"{colour}.png")
        clips = {"idle": [0], "walk": [1, 2, 3]}
        sheets.append(Sheet(image, (16, 16), clips, facings=("down", "right", "up"), scale=0.1))
    for entity, _ in world.query(NavAgent):
        world.add(entity, Sprite(sheets[entity % 2], depth=int(entity % 7 == 0)))
    return world


@contextmanager
def without_drawing():
    """Leave out the draw calls, in which a software driver does the graphics card's work. Uploads stay in."""
    from pyglet import gl
    from pyglet.graphics import vertexdomain

    def nothing(*_):
        pass

    with (
        mock.patch.multiple(gl, glDrawArrays=nothing, glDrawArraysInstanced=nothing, glClear=nothing),
        mock.patch.multiple(
            vertexdomain,
            glDrawArrays=nothing,
            glDrawElements=nothing,
            glMultiDrawArrays=nothing,
            glMultiDrawElements=nothing,
        ),
    ):
        yield


def frame_cost(draw, between, frames):
    """The mean CPU time of `draw` on this thread, in words."""
    spent = []
    for _ in range(frames + 2):
        between()
        start = time.thread_time()
        draw()
        spent.append(time.thread_time() - start)
    return f"{np.mean(spent[2:]) * 1e3:.2f} ms"


def own_work(world, frames, *, between=None, **options):
    """A frame of the map and the panels, as a window draws it at 60 frames a second."""
    import pyglet

    from wayfold.viewer import hud, readouts

    window = pyglet.window.Window(*SIZE, visible=False)
    painter = viewer.Painter(world, window, **options)
    painter.clock = lambda: world.time + 1
    panels = hud.Hud(painter, lambda: readouts.status(painter, "benchmark", "", 60), list)

    def draw():
        painter.draw()
        panels.draw()

    with without_drawing():
        cost = frame_cost(draw, lambda: (world.advance(world.dt), between and between(painter)), frames)
    painter.close()
    window.close()
    return cost


def render_cost(world, size, frames, **options):
    viewer.render(world, size, **options)
    start = time.perf_counter()
    for _ in range(frames):
        viewer.render(world, size, **options)
    return f"{(time.perf_counter() - start) / frames * 1e3:.1f} ms"


def run(tiny):
    try:
        viewer.render(World(), (1, 1))
    except viewer.ViewerError as error:
        raise ImportError(error) from error
    count, frames = (50, 1) if tiny else (10_000, 90)
    crowd, corridors = army(count), load_scene("corridors").build()
    rows = [
        (f"own work a frame, {count:,} agents", own_work(crowd, frames)),
        ("the same, isometric and sorted by depth", own_work(crowd, frames, projection="isometric")),
        ("render of corridors at 128 x 128, driver included", render_cost(corridors, (128, 128), frames)),
    ]
    with tempfile.TemporaryDirectory() as folder:
        rows.insert(2, (f"the same, {count:,} animated sprites", own_work(dressed(crowd, folder), frames)))
    if not tiny:
        rows.append(("the same at 960 x 600", render_cost(corridors, (960, 600), 20)))
        rows.append(("and without multisampling", render_cost(corridors, (960, 600), 20, multisample=False)))
    if not tiny and AURORA.exists():
        panning = own_work(
            load_scene(AURORA).build(), frames, between=lambda painter: painter.camera.pan(3, 1)
        )
        rows.append(("own work a frame, panning over Aurora", panning))
    return rows


if __name__ == "__main__":
    for label, figure in run(tiny=False):
        print(f"{label:<56}{figure}")
