"""From the ground to the screen and back. Nothing here needs pyglet."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..nav.geometry import Floats
from ..scenes import View

# The ground is turned by 45 degrees and seen from 30 degrees above, so a square becomes a 2:1 diamond.
_ISOMETRIC = math.sqrt(0.5) * np.array([[1.0, -1.0], [0.5, 0.5]])
_MARGIN = 0.04  # of the shorter side, round a fitted map
_FARTHEST, _NEAREST = 1 / 8, 4096  # how far from the fitted zoom one can go

RISE = math.cos(math.radians(30))
"""How far up the screen a unit of height goes."""


def basis(view: View) -> Floats:
    """The matrix that takes a ground vector to a screen vector."""
    if view.projection not in ("flat", "isometric"):
        raise ValueError(f"the projection must be 'flat' or 'isometric', not {view.projection!r}")
    upright = np.diag([1.0, 1.0 if view.y_up else -1.0])
    return upright @ _ISOMETRIC if view.projection == "isometric" else upright


def project(points: ArrayLike, view: View, height: ArrayLike = 0.0) -> Floats:
    """Where ground points of shape (..., 2) are drawn, in ground units, with x to the right and y up.

    >>> project([(3, 4)], View(y_up=False)).tolist()
    [[3.0, -4.0]]
    """
    projected = np.asarray(points, float) @ basis(view).T
    projected[..., 1] += RISE * np.asarray(height, float)
    return projected


def unproject(points: ArrayLike, view: View) -> Floats:
    """The ground points that `project` takes to these."""
    return np.asarray(points, float) @ np.linalg.inv(basis(view)).T.astype(float)


class Camera:
    """Which ground shows in which pixel. Pixels count from the bottom left, as pyglet's do.

    `centre` is the ground point in the middle, and `zoom` the pixels to a ground unit.
    """

    def __init__(self, view: View, size: tuple[int, int]) -> None:
        self.view, self.size = view, size
        self.basis = basis(view)
        self.centre: Floats = np.zeros(2)
        self.zoom = 1.0
        self._fitted_zoom = 1.0

    def to_screen(self, points: ArrayLike, height: ArrayLike = 0.0) -> Floats:
        """The pixels of ground points, or of points at a height above them."""
        offsets = np.asarray(points, float) - self.centre
        return project(offsets, self.view, height) * self.zoom + np.divide(self.size, 2)

    def to_ground(self, pixels: ArrayLike) -> Floats:
        """The ground points under pixels."""
        return self.centre + unproject((pixels - np.divide(self.size, 2)) / self.zoom, self.view)

    def sees(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether each ground point is in the picture."""
        pixels = self.to_screen(points)
        return np.asarray(((pixels >= 0) & (pixels <= self.size)).all(axis=-1))

    def fit(self, points: ArrayLike, heights: ArrayLike = 0.0, left: float = 0.0) -> None:
        """Show all of some (n, 2) points as large as they go, leaving `left` pixels free at the left."""
        projected = project(points, self.view, heights)
        low, high = projected.min(axis=0), projected.max(axis=0)
        room = np.maximum(np.subtract(self.size, (left, 0)) - 2 * _MARGIN * min(self.size), 1)
        self.zoom = self._fitted_zoom = 1 / (float(((high - low) / room).max()) or 0.1)
        self.centre = unproject((low + high) / 2 - (left / 2 / self.zoom, 0), self.view)

    def pan(self, dx: float, dy: float) -> None:
        """Drag the map by so many pixels."""
        self.centre = self.centre - unproject((dx / self.zoom, dy / self.zoom), self.view)

    def zoom_at(self, pixel: ArrayLike, factor: float) -> None:
        """Magnify by a factor, keeping the ground under a pixel where it is."""
        anchor = self.to_ground(pixel)
        self.zoom = min(max(self.zoom * factor, self._fitted_zoom * _FARTHEST), self._fitted_zoom * _NEAREST)
        self.centre = self.centre + anchor - self.to_ground(pixel)
