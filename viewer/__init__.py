"""Watch, play and render worlds. pyglet is loaded only when something is drawn."""

from typing import TYPE_CHECKING, Any

from . import backend
from .backend import ViewerError
from .camera import Camera, project, unproject
from .events import Mouse
from .layers import LAYERS
from .rendering import render
from .sketch import Sketch

if TYPE_CHECKING:
    from .painter import Painter
    from .window import Viewer

__all__ = [
    "LAYERS",
    "Camera",
    "Mouse",
    "Painter",
    "Sketch",
    "Viewer",
    "ViewerError",
    "project",
    "render",
    "unproject",
]


def __getattr__(name: str) -> Any:
    """Import the classes that need OpenGL when they are first asked for."""
    if name not in ("Painter", "Viewer"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    backend.start(window=False)
    from .painter import Painter
    from .window import Viewer

    return Painter if name == "Painter" else Viewer
