"""Text on the map."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import pyglet
from numpy.typing import ArrayLike
from pyglet.math import Mat4

from ..components import Area, Body, Link, Obstacle, Position, Region
from ..ecs import Name, World
from . import meshes, palette
from .camera import Camera
from .sketch import Caption, Sketch
from .watch import outline

_FONTS = ("Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans")
_SHAPES = (Obstacle, Area, Region, Link)
_MOST_NAMES = 150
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
        self._groups = pyglet.graphics.Group(0), pyglet.graphics.Group(1)
        self._labels: dict[tuple[str, palette.Colour], list[list[pyglet.text.Label]]] = {}

    def draw(self, captions: Sequence[Caption], camera: Camera, raised: bool) -> None:
        """Draw each caption that is in view and does not cover an earlier one."""
        spare, self._labels = self._labels, {}
        places = np.array([caption[:3] for caption in captions])
        pixels = camera.to_screen(places[:, :2], places[:, 2] * raised)
        taken: set[tuple[int, int]] = set()
        for caption, (x, y) in zip(captions, pixels.round().tolist(), strict=True):
            if 0 <= x <= camera.size[0] and 0 <= y <= camera.size[1] and _claim(taken, caption.text, x, y):
                key = caption.text, caption.colour
                pair = spare[key].pop() if spare.get(key) else self._make(*key)
                if pair[1].position != (x, y, 0):
                    pair[0].position, pair[1].position = (x + 1, y - 1, 0), (x, y, 0)
                self._labels.setdefault(key, []).append(pair)
        for label in (label for pairs in spare.values() for pair in pairs for label in pair):
            label.delete()
        self._batch.draw()

    def _make(self, text: str, colour: palette.Colour) -> list[pyglet.text.Label]:
        """A caption's shadow, and the caption."""
        return [
            pyglet.text.Label(
                text,
                font_name=font(),
                font_size=9,
                color=ink,
                anchor_x="center",
                anchor_y="center",
                batch=self._batch,
                group=group,
            )
            for ink, group in zip((palette.VOID, colour), self._groups, strict=True)
        ]


def sketch_names(sketch: Sketch, world: World, camera: Camera) -> None:
    """The names of the entities in view, those of shapes first."""
    rows = world.rows(Name)
    shaped = np.any([world.mask(kind)[rows] for kind in _SHAPES], axis=0)
    seen = np.where(world.mask(Position)[rows], camera.sees(world.column(Position)[rows]), shaped)
    rows = np.concatenate([rows[seen & shaped], rows[seen & ~shaped]])
    for entity in world.ids[rows[:_MOST_NAMES]].tolist():
        sketch.text(_name_place(world, entity, camera), world.get(entity, Name).text)


def _name_place(world: World, entity: int, camera: Camera) -> ArrayLike:
    """The middle of an entity's shape or roof, or else a point just below its body."""
    for kind in _SHAPES:
        if part := world.try_get(entity, kind):
            return *outline(world, entity, kind).mean(axis=0), getattr(part, "height", 0)
    row = world.row(entity)
    drop = 12 + world.column(Body)[row] * camera.zoom
    return camera.to_ground(camera.to_screen(world.column(Position)[row]) - (0, drop))


def _claim(taken: set[tuple[int, int]], text: str, x: float, y: float) -> bool:
    """Take the slots of the screen that a caption covers, if they are all free."""
    first = round(x / _SLOT[0] - len(text) / 2)
    rows = {int((y - 4) // _SLOT[1]), int((y + 4) // _SLOT[1])}
    slots = {(column, row) for column in range(first, first + len(text) + 2) for row in rows}
    free = taken.isdisjoint(slots)
    if free:
        taken |= slots
    return free
