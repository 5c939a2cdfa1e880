"""Text on the map."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import pyglet
from pyglet.math import Mat4

from ..components import Area, Link, Obstacle, Position, Region
from ..ecs import Name, World
from . import meshes, palette
from .camera import Camera
from .sketch import Caption, Sketch
from .watch import outline

_FONTS = ("Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans")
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
    """The names of the entities in view: in the middle of a shape, or just under a point."""
    rows = world.rows(Name)
    shaped = world.mask(Obstacle) | world.mask(Area) | world.mask(Region) | world.mask(Link)
    placed = world.mask(Position)[rows] & camera.sees(world.column(Position)[rows])
    rows = np.concatenate(
        [rows[shaped[rows] & (placed | ~world.mask(Position)[rows])], rows[placed & ~shaped[rows]]]
    )
    below = camera.to_ground((0, 0)) - camera.to_ground((0, 14))
    for entity in world.ids[rows[:_MOST_NAMES]].tolist():
        kind = next((kind for kind in (Obstacle, Area, Region, Link) if world.has(entity, kind)), None)
        x, y = (
            outline(world, entity, kind).mean(axis=0) if kind else below + tuple(world.get(entity, Position))
        )
        height = world.get(entity, Obstacle).height if kind is Obstacle else 0
        sketch.text((x, y, height), world.get(entity, Name).text)


def _claim(taken: set[tuple[int, int]], text: str, x: float, y: float) -> bool:
    """Take the slots of the screen that a caption covers, if they are all free."""
    first = round(x / _SLOT[0] - len(text) / 2)
    rows = {int((y - 4) // _SLOT[1]), int((y + 4) // _SLOT[1])}
    slots = {(column, row) for column in range(first, first + len(text) + 2) for row in rows}
    free = taken.isdisjoint(slots)
    if free:
        taken |= slots
    return free
