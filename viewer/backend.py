"""Starting pyglet, with a display or without, and saying what is missing when it will not start."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_DEBIAN_PACKAGES = "libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libfontconfig1 fonts-dejavu-core"


class ViewerError(OSError):
    """Nothing can be drawn here: pyglet, OpenGL or a display is missing. The message says what to do."""


def require(package: str) -> None:
    """Raise unless a package of the `viewer` extra is installed."""
    if importlib.util.find_spec(package) is None:
        raise ViewerError(f"drawing needs {package}: install it with `pip install 'wayfold[viewer]'`")


def start(*, window: bool) -> None:
    """Load pyglet's OpenGL. It settles once a process whether it has a display, so use one if it can."""
    require("pyglet")
    import pyglet

    if "pyglet.window" in sys.modules:
        headless = pyglet.options.headless
    else:
        headless = pyglet.options.headless or not _has_display()
        if "PYGLET_DEBUG_GL" not in os.environ:
            pyglet.options.debug_gl = False  # it asks for errors after every call, which triples their cost
    if window and headless:
        raise ViewerError(
            "there is no display to open a window on; `wayfold render FILE -o OUT.png` "
            "and wayfold.viewer.render(world) draw without one"
        )
    pyglet.options.headless = headless
    with explained():
        for module in ("pyglet.window", "pyglet.text"):
            importlib.import_module(module)


@contextmanager
def explained() -> Iterator[None]:
    """Turn whatever pyglet raises while it starts, which has no common base class, into advice."""
    try:
        yield
    except Exception as error:
        advice = f"; on Debian or Ubuntu, `apt install {_DEBIAN_PACKAGES}`" if sys.platform == "linux" else ""
        raise ViewerError(f"drawing needs OpenGL 3.3, which did not start ({error}){advice}") from error


def _has_display() -> bool:
    if sys.platform != "linux":
        return True
    if not os.environ.get("DISPLAY"):
        return False
    try:
        from pyglet.libs.x11 import xlib
    except ImportError:
        return False
    # The connection stays open: a server whose last client leaves resets, and would refuse the next.
    return bool(xlib.XOpenDisplay(None))
