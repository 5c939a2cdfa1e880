"""A box of text in two columns."""

from collections.abc import Sequence

import pyglet
from pyglet.shapes import Circle, RoundedRectangle

from . import palette
from .captions import font
from .readouts import Row

_PADDING, _LINE, _HEADING_GAP, _BULLET, _GUTTER = 12, 16, 9, 13, 6


class Panel:
    """Shows rows. Laying text out is slow, so a label is touched only when it changes."""

    def __init__(self, width: int) -> None:
        self.width, self.height = width, 0
        self.rows: Sequence[Row] = ()
        self._batch, self._front = pyglet.graphics.Batch(), pyglet.graphics.Group(1)
        self._back = RoundedRectangle(
            0, 0, width, 40, 8, color=palette.PANEL, batch=self._batch, group=pyglet.graphics.Group(0)
        )
        self._lines: list[_Line] = []

    def show(self, rows: Sequence[Row], room: float) -> None:
        """Hold these rows, or as many as fit in a height. The panel hangs down from its origin."""
        depth, shown = _PADDING - _HEADING_GAP * bool(rows and rows[0].heading), 0
        for row in rows:
            foot = depth + _LINE + _HEADING_GAP * row.heading
            if foot + _PADDING > room:
                break
            if shown == len(self._lines):
                self._lines.append(_Line(self.width, self._batch, self._front))
            self._lines[shown].show(row, 4 - foot)
            depth, shown = foot, shown + 1
        while len(self._lines) > shown:
            self._lines.pop().delete()
        self.rows = rows[:shown]
        if self.height != depth + _PADDING:
            self.height = depth + _PADDING
            self._back.height, self._back.y = self.height, -self.height

    def draw(self, window: pyglet.window.BaseWindow, left: float, top: float) -> None:
        """Draw with the top left corner at a pixel."""
        if self.rows:
            window.view = pyglet.math.Mat4.from_translation(pyglet.math.Vec3(round(left), round(top), 0))
            self._batch.draw()


class _Line:
    """The bullet and the two labels of a row."""

    def __init__(self, width: int, batch: pyglet.graphics.Batch, group: pyglet.graphics.Group) -> None:
        style = {"font_name": font(), "font_size": 9, "batch": batch, "group": group}
        self._left = pyglet.text.Label(x=_PADDING, **style)
        self._right = pyglet.text.Label(x=width - _PADDING, anchor_x="right", color=palette.FIGURE, **style)
        self._dot = Circle(_PADDING + 3.5, 0, 3.5, segments=16, batch=batch, group=group)
        self._shown: tuple[Row, int] | None = None

    def show(self, row: Row, y: int) -> None:
        if (row, y) == self._shown:
            return
        self._shown = row, y
        indent, weight = _PADDING + _BULLET * bool(row.dot), "bold" if row.heading else "normal"
        _edit(self._left, text=row.left, color=row.colour, weight=weight, position=(indent, y, 0))
        _edit(self._right, text=row.right, y=y)
        room = self._right.x - indent - _GUTTER * bool(row.right)
        _shrink(self._right, max(room - self._left.content_width, room / 2))
        _shrink(self._left, room - self._right.content_width)
        self._dot.color, self._dot.y = row.dot or (0, 0, 0, 0), y + 4

    def delete(self) -> None:
        for part in (self._left, self._right, self._dot):
            part.delete()


def _shrink(label: pyglet.text.Label, room: float) -> None:
    """Cut a label's text short until it fits in so many pixels."""
    while label.content_width > room and len(label.text) > 1:
        kept = min(int(len(label.text) * room / label.content_width), len(label.text) - 1)
        label.text = label.text[: max(kept - 1, 0)] + "…"


def _edit(label: pyglet.text.Label, **values: object) -> None:
    """Set what differs, and lay the label out once for all of it."""
    if changes := {name: value for name, value in values.items() if getattr(label, name) != value}:
        label.begin_update()
        for name, value in changes.items():
            setattr(label, name, value)
        label.end_update()
