"""Drives a real window with real input.

pyglet settles once a process whether it has a display, so these tests run in a process of their own,
on an X server of their own, to which xdotool sends the keys and clicks.
"""

import functools
import os
import runpy
import subprocess
import time

import numpy as np

SIZE = (640, 480)
_PATIENCE = 60  # seconds to wait for the X server before calling it broken


def on_desktop(body):
    """Make a test of a function that takes a `Player`."""

    def test(desktop):
        desktop.worker.submit(_run, body.__code__.co_filename, body.__name__).result()

    test.body = body
    return test


def xdotool(*words, display=None):
    environment = os.environ | ({"DISPLAY": display} if display else {})
    command = ["xdotool", *map(str, words)]
    return subprocess.run(command, env=environment, check=True, timeout=_PATIENCE, capture_output=True).stdout


def pixels_of(window):
    """What has been drawn in a window, indexed [y, x] from the bottom left."""
    from pyglet import gl

    pixels = np.zeros((window.height, window.width, 4), np.uint8)
    gl.glReadPixels(0, 0, *window.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels[..., :3].astype(int)


def join_display(display):
    os.environ["DISPLAY"] = display


def open_gl():
    from wayfold.viewer import backend

    backend.start(window=True)


_module = functools.cache(runpy.run_path)


def _run(file, name):
    player = Player()
    try:
        _module(file)[name].body(player)
    finally:
        player.leave()


class Player:
    """Sits at a viewer. Time passes only in `wait`, so that what follows from an input is exact."""

    viewer = None

    def open(self, world, **options):
        from wayfold.viewer import Viewer

        self.viewer = viewer = Viewer(world, SIZE, **options)
        self.camera, self._heard, self._now = viewer.painter.camera, False, 1.0
        viewer.painter.clock, viewer.step_budget = lambda: self._now, 1e6
        viewer.window.push_handlers(on_key_release=self._hear)
        self.do("windowmove", "--sync", self._id, 0, 0, "windowfocus", "--sync", self._id, "mousemove", 1, 1)
        return viewer

    def leave(self):
        if self.viewer:
            self.viewer.close()

    def do(self, *words):
        """Send input, and handle events until a spare key that was sent after it has come through."""
        self._heard = False
        xdotool(*words, "sleep", 0, "key", "--delay", 1, "F12")
        deadline = time.monotonic() + _PATIENCE
        while not self._heard and not self.viewer.closed:
            assert time.monotonic() < deadline, f"the window never got {words}"
            self.viewer.window.dispatch_events()

    def key(self, *names):
        self.do("key", "--delay", 1, *names)

    def point(self, place, height=0):
        """The words that move the mouse to a point of the world."""
        x, y = self.camera.to_screen(place, height)
        return "mousemove", round(x), round(self.camera.size[1] - y)

    def click(self, place, button=1, height=0):
        self.do(*self.point(place, height), "mousedown", button, "mouseup", button)

    def drag(self, start, end, button=1):
        self.do(*self.point(start), "mousedown", button, *self.point(end), "mouseup", button)

    def resize(self, width, height):
        self.do("windowsize", "--sync", self._id, width, height)

    def wait(self, seconds, frames=None):
        frames = frames or max(1, round(seconds * 5))
        for _ in range(frames):
            self._now += seconds / frames
            self.viewer.frame(seconds / frames)

    def screenshot(self):
        window = self.viewer.window
        window.switch_to()
        window.dispatch_event("on_draw")
        window.dispatch_events()
        return pixels_of(window)

    def colour_at(self, place):
        x, y = self.camera.to_screen(place).astype(int)
        return tuple(self.screenshot()[y, x].tolist())

    def reads(self, panel):
        """A panel's rows as it shows them, left text to right."""
        self.viewer.hud.invalidate()
        self.wait(0)
        return {row.left.strip(): row.right for row in reversed(panel.rows)}

    @property
    def _id(self):
        return self.viewer.window._window

    def _hear(self, symbol, modifiers):
        from pyglet.window import key

        self._heard |= symbol == key.F12
