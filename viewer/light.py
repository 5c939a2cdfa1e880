"""The sun. It stands at the upper left of the screen, whichever way the map lies."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..nav.geometry import Floats
from .camera import Camera, unproject

_SHADE = np.array([0.44, 0.45, 0.58, 1.0])  # what is left of a colour out of the sun: dim and blue


def facing(normals: Floats, camera: Camera) -> NDArray[np.bool_]:
    """Whether upright faces with these normals are turned towards the eye."""
    return _turned(normals, camera)[:, 1] < 0


def wall_shades(colours: ArrayLike, normals: Floats, camera: Camera) -> Floats:
    """The colour of each upright face."""
    return _lit(colours, 0.5 - 0.5 * _turned(normals, camera)[:, 0])


def slope_shades(colours: ArrayLike, normals: Floats, camera: Camera) -> Floats:
    """The colour of each face of a roof."""
    return _lit(colours, 0.76 + _turned(normals, camera) @ (-0.38, 0.2))


def shadow_cast(camera: Camera) -> Floats:
    """The shadow of a unit of height, as a ground vector."""
    return unproject((0.42, -0.2 * float(np.hypot(*camera.basis[1]))), camera.view)


def _turned(normals: Floats, camera: Camera) -> Floats:
    """Ground directions as seen from straight above, with the screen's x to the right."""
    return normals @ (camera.basis / np.hypot(*camera.basis.T)[:, None]).T


def _lit(colours: ArrayLike, sun: Floats) -> Floats:
    return np.asarray(colours, float) * (_SHADE + (1 - _SHADE) * sun[:, None])
