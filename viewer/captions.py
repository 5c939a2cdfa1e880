"""Text on the map."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain

import numpy as np
import pyglet
from pyglet.math import Mat4

from . import meshes, palette
from .camera import Camera
from .sketch import Caption

_FONTS = ("Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans")
_SLOT = (8, 14)  # about a letter's width and a line's height, in pixels


@cache
def font() -> str | None:
    """The best font that this machine has."""
    return next((name for name in _FONTS if pyglet.font.have_font(name)), None)


@contextmanager
def in_pixels(window: pyglet.window.BaseWindow, size: tuple[int, int]) -> Iterator[None]:
    """Have pyglet's own shapes and text count in the pixels of the viewport."""
    before = window.projection, window.view
    window.projection = Mat4.orthogonal_projection(0, size[0], 0, size[1], -8192, 8192)
    window.view = Mat4()
    try:
        yield
    finally:
        window.projection, window.view = before
        meshes.blend()  # which they switch off


class Captions:
    """Labels that are kept from frame to frame, since laying text out is slow."""

    def __init__(self) -> None:
        self._batch = pyglet.graphics.Batch()
        self._labels: dict[tuple[str, palette.Colour], list[pyglet.text.Label]] = {}

    def draw(self, captions: Sequence[Caption], camera: Camera, raised: bool) -> None:
        """Draw each caption that is in view and does not cover an earlier one."""
        spare, self._labels = self._labels, {}
        places = np.array([caption[:3] for caption in captions])
        pixels = camera.to_screen(places[:, :2], places[:, 2] * raised)
        taken: set[tuple[int, int]] = set()
        for caption, (x, y) in zip(captions, pixels.round().tolist(), strict=True):
            if 0 <= x <= camera.size[0] and 0 <= y <= camera.size[1] and _claim(taken, caption.text, x, y):
                key = caption.text, caption.colour
                label = spare[key].pop() if spare.get(key) else self._make(*key)
                if label.position != (x, y, 0):
                    label.position = x, y, 0
                self._labels.setdefault(key, []).append(label)
        for label in chain.from_iterable(spare.values()):
            label.delete()
        self._batch.draw()

    def _make(self, text: str, colour: palette.Colour) -> pyglet.text.Label:
        """A caption on a dark plate, so that it can be read on a bright roof."""
        label = pyglet.text.Label(
            f" {text} ", font_name=font(), font_size=9, color=colour, anchor_x="center", anchor_y="center"
        )
        label.set_style("background_color", palette.PLATE)
        label.batch = self._batch
        return label


def _claim(taken: set[tuple[int, int]], text: str, x: float, y: float) -> bool:
    """Take the slots of the screen that a caption covers, if they are all free."""
    first = round(x / _SLOT[0] - len(text) / 2)
    rows = {int((y - 4) // _SLOT[1]), int((y + 4) // _SLOT[1])}
    slots = {(column, row) for column in range(first, first + len(text) + 2) for row in rows}
    free = taken.isdisjoint(slots)
    if free:
        taken |= slots
    return free
