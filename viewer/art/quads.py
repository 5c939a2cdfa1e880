"""Rectangles of the atlas, drawn as parallelograms on the ground."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

from ..meshes import Mesh
from .atlas import Atlas

QUAD = np.dtype(
    [
        ("foot", "f4", 2),  # where it stands, which decides what it hides
        ("start", "f4", 2),  # its top left corner, and its sides from there
        ("across", "f4", 2),
        ("down", "f4", 2),
        ("source", "f4", 4),  # x, y, width and height on its page
        ("colour", "u1", 4),
        ("page", "f4"),
    ]
)


class QuadMesh:
    """QUADs on the graphics card. They are drawn in order, with one call for each run on one page."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self._runs: list[tuple[int, Mesh]] = []
        self._spare: list[Mesh] = []

    def upload(self, quads: NDArray[Any]) -> None:
        """Replace what is drawn."""
        self._spare += [mesh for _, mesh in self._runs]
        self._runs = []
        breaks = np.flatnonzero(np.diff(quads["page"])) + 1 if len(self._atlas.pages) > 1 else []
        for run in np.split(quads, breaks) if len(quads) else ():
            mesh = self._spare.pop() if self._spare else Mesh("quad", QUAD)
            mesh.upload(run)
            self._runs.append((int(run["page"][0]), mesh))

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Draw with these uniforms."""
        for page, mesh in self._runs:
            gl.glActiveTexture(gl.GL_TEXTURE0)
            gl.glBindTexture(gl.GL_TEXTURE_2D, self._atlas.pages[page].id)
            mesh.draw(uniforms | {"image": 0})
