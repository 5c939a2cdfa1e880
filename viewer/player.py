"""Turns the window's events into calls of a game's own functions."""

from collections.abc import Callable
from typing import Any

import pyglet
from pyglet.window import key, mouse

from ..components import Vector
from ..nav.geometry import Point
from .camera import unproject
from .events import Mouse
from .keymap import Keymap
from .painter import Painter
from .picking import entity_at

_BUTTONS = {mouse.LEFT: "left", mouse.RIGHT: "right", mouse.MIDDLE: "middle"}


class Player:
    """The window's first event handlers. Mouse events go on to the viewer's own controls."""

    def __init__(self, painter: Callable[[], Painter], keys: Keymap, cursor: Point) -> None:
        self._painter, self._keys, self._cursor = painter, keys, cursor
        self.mouse_handlers: list[Callable[[Mouse], object]] = []
        self.direction_handlers: list[Callable[[Vector], object]] = []
        self._direction = Vector(0.0, 0.0)

    @property
    def point(self) -> Vector:
        """The ground under the cursor."""
        return Vector(*self._painter().camera.to_ground(self._cursor).tolist())

    def tell_direction(self, *, again: bool = False) -> None:
        """Say where the arrows and W A S D point on the ground, if that has changed."""
        held = self._keys.down
        left, right, down, up = (
            not held.isdisjoint(names)
            for names in (("LEFT", "A"), ("RIGHT", "D"), ("DOWN", "S"), ("UP", "W"))
        )
        on_ground = unproject((right - left, up - down), self._painter().camera.view) + 0.0
        direction = Vector(*on_ground.tolist()).normalized()
        if again or direction != self._direction:
            self._direction = direction
            for handler in self.direction_handlers:
                handler(direction)

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._keys.press(symbol, act=not modifiers & (key.MOD_CTRL | key.MOD_ALT | key.MOD_COMMAND))
        self.tell_direction()
        return pyglet.event.EVENT_HANDLED  # or Escape would close the window

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._keys.release(symbol)
        self.tell_direction()

    def on_text(self, text: str) -> None:
        self._keys.type(text)

    def on_deactivate(self) -> None:
        self._keys.release_all()  # Their release will go to another window.
        self.tell_direction()

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self._tell("move", (x, y))

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self._tell("move", (x, y), buttons)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._tell("press", (x, y), button)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._tell("release", (x, y), button)

    def on_mouse_scroll(self, x: int, y: int, across: float, up: float) -> None:
        self._tell("scroll", (x, y), scroll=up)

    def _tell(self, action: Any, pixel: Point, buttons: int = 0, scroll: float = 0.0) -> None:
        self._cursor = pixel
        if self.mouse_handlers:
            button = next((name for bit, name in _BUTTONS.items() if bit & buttons), "")
            entity = entity_at(self._painter(), pixel) if action in ("press", "release") else None
            event = Mouse(action, self.point, button, entity, scroll)
            for handler in self.mouse_handlers:
                handler(event)
