"""A window in which a world runs and can be played with."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import pyglet

from ..ecs import World
from ..scenes.origin import Origin
from . import backend, meshes, palette, readouts
from .controls import Controls
from .hud import Hud
from .painter import Overlay, Painter
from .rendering import check_world, checked_size

Action = TypeVar("Action", bound=Callable[[], object])

_LONGEST_FRAME = 0.25  # seconds; after a longer stall, the simulation does not try to catch up


class Viewer:
    """Opens a window on a world. The options after `paused` are those of `Painter`.

    The world keeps its fixed step whatever the frame rate, and changes only by your input.
    """

    def __init__(
        self,
        world: World,
        size: tuple[int, int] = (1280, 800),
        *,
        paused: bool = False,
        show: Iterable[str] = (),
        hide: Iterable[str] = (),
        projection: str | None = None,
        y_up: bool | None = None,
        radius: float | None = None,
    ) -> None:
        check_world(world)
        self.world, self.paused = world, paused
        self.speed = 1.0
        """Simulated seconds to a real one."""
        self.step_budget = 0.05
        """About the most real seconds that a frame spends on ticks, so that a heavy world still answers."""
        self._title = world.resource(Origin).name or "World"
        self._frame_seconds = 1 / 60
        self.window = _open(checked_size(size), f"{self._title} - Wayfold")
        try:
            self.painter = Painter(
                world, self.window, show=show, hide=hide, projection=projection, y_up=y_up, radius=radius
            )
        except BaseException:
            self.window.close()
            raise
        self.hud = Hud(self.painter, self._status, lambda: self._controls.help())
        self._controls = Controls(
            self, self.painter, self.hud, (self.window.width / 2, self.window.height / 2)
        )
        self.painter.overlays.append(self._controls.sketch)
        self.window.push_handlers(self._controls)
        self.window.push_handlers(on_draw=self._draw, on_resize=self._resized, on_close=self.close)
        self.closed = self._running = False
        self.fit()
        self.window.set_visible()  # only now, since a large map takes seconds to prepare

    def on_key(self, name: str, description: str = "") -> Callable[[Action], Action]:
        """A decorator that has a key call a function. With a description it is listed under `?`.

        The name is a character, or one of pyglet's such as "F5". It replaces a built-in key.
        """

        def bind(action: Action) -> Action:
            self._controls.keys.bind(name, action, description)
            return action

        return bind

    def on_draw(self, overlay: Overlay) -> Overlay:
        """A decorator that has a function add to a `Sketch` on each frame."""
        self.painter.overlays.append(overlay)
        return overlay

    def fit(self) -> None:
        """Show the whole map."""
        camera = self.painter.camera
        camera.size = self.window.size
        self.painter.fit(self.hud.margin)
        self._fitted = camera.zoom, *camera.centre

    def run(self) -> None:
        """Run until the window is closed. An error in a system closes it and is raised."""
        if self.closed:
            raise RuntimeError("this viewer has been closed; make a new one")
        pyglet.clock.schedule_interval(self.frame, 1 / 60)
        self._running = True
        try:
            self._show()  # the first tick can be slow: it loads kernels and builds the graph
            if not self.closed:
                pyglet.app.run(None)
        finally:
            self._running = False
            pyglet.clock.unschedule(self.frame)
            self._release()

    def frame(self, seconds: float) -> None:
        """Let some real time pass, and draw. In a loop of your own, call `window.dispatch_events` first."""
        if self.closed:
            return
        self._frame_seconds += (seconds - self._frame_seconds) * min(4 * seconds, 1)
        seconds = min(seconds, _LONGEST_FRAME)
        self._controls.update(seconds)
        if not self.paused:
            tick_seconds = max(sum(self.world.timings.values()), 1e-5)
            self.world.advance(seconds * self.speed, max(1, int(self.step_budget / tick_seconds)))
        if not self.closed:  # by a handler, in one of those ticks
            self._show()

    def close(self) -> bool:
        """End `run`. The world can go on without the viewer."""
        self.closed = True
        if self._running:
            pyglet.app.exit()
        else:
            self._release()
        return pyglet.event.EVENT_HANDLED

    def _release(self) -> None:
        self.closed = True
        self._controls.let_go()
        self.painter.close()
        self.window.close()

    def _show(self) -> None:
        self.window.switch_to()
        self._draw()
        self.window.flip()

    def _draw(self) -> None:
        meshes.clear(palette.VOID)
        self.painter.draw()
        self.hud.draw()

    def _resized(self, width: int, height: int) -> None:
        camera = self.painter.camera
        if self._fitted == (camera.zoom, *camera.centre):
            self.fit()
        self.hud.invalidate()

    def _status(self) -> list[readouts.Row]:
        pace = "paused" if self.paused else f"{self.speed:g}\N{MULTIPLICATION SIGN}"
        return readouts.status(self.painter, self._title, pace, 1 / max(self._frame_seconds, 1e-6))


def _open(size: tuple[int, int], caption: str) -> pyglet.window.BaseWindow:
    """A hidden window; multisampled, unless the driver has none or would draw it slowly in software."""
    backend.start(window=True)
    smooth = pyglet.gl.Config(
        major_version=3, minor_version=3, double_buffer=True, depth_size=24, sample_buffers=1, samples=4
    )
    with backend.explained():
        if "llvmpipe" not in pyglet.gl.gl_info.get_renderer():
            with suppress(pyglet.window.NoSuchConfigException):
                return pyglet.window.Window(*size, caption, resizable=True, visible=False, config=smooth)
        return pyglet.window.Window(*size, caption, resizable=True, visible=False)
