"""Image files, packed into a few large textures so that many are drawn in one call."""

import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyglet import gl
from pyglet.image import Texture
from pyglet.image.atlas import Allocator, AllocatorException

from ..images import pillow

_PAGE = 4096  # pixels a side; a larger image has a page of its own


class Patch(NamedTuple):
    """Where an image lies in the atlas. Rows count from the image's top."""

    page: int
    x: int
    y: int
    width: int
    height: int


class Atlas:
    """Loads each image once. A relative path starts from one of `folders`, the program's own or the current
    one."""

    def __init__(self, folders: list[Path]) -> None:
        program = getattr(sys.modules.get("__main__"), "__file__", None)
        self._folders = [*folders, *([Path(program).parent] if program else []), Path()]
        self.pages: list[Texture] = []
        self._allocators: list[Allocator] = []
        self._patches: dict[tuple[str, str], Patch | None] = {}

    def patch(self, image: str, transparent: str = "") -> Patch | None:
        """An image with the colour `transparent` cut out; None, and one warning, if it cannot be had."""
        if (image, transparent) not in self._patches:
            try:
                patch = self._add(self._read(image, transparent))
            except (OSError, ValueError, SyntaxError, pillow().DecompressionBombError) as error:
                warnings.warn(f"cannot draw {image!r}, so shapes stand in for it: {error}", stacklevel=2)
                patch = None
            self._patches[image, transparent] = patch
        return self._patches[image, transparent]

    def _read(self, image: str, transparent: str) -> NDArray[np.uint8]:
        """RGBA with the colours multiplied by alpha, so that filtering leaves no fringe."""
        paths = list(dict.fromkeys((folder / image).absolute() for folder in self._folders))
        path = next((path for path in paths if path.is_file()), None)
        if path is None:
            raise FileNotFoundError(f"there is no file {' or '.join(map(str, paths))}")
        with pillow().open(path) as opened:
            largest = gl.GLint()
            gl.glGetIntegerv(gl.GL_MAX_TEXTURE_SIZE, largest)
            if max(opened.size) > largest.value:
                raise ValueError(f"an image can be at most {largest.value} pixels a side here")
            pixels = np.array(opened.convert("RGBA").convert("RGBa"))
        if transparent:
            pixels[(pixels[..., :3] == tuple(bytes.fromhex(transparent[1:]))).all(axis=2)] = 0
        return pixels

    def _add(self, pixels: NDArray[np.uint8]) -> Patch:
        height, width, _ = pixels.shape
        patch = self._allocate(width, height)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.pages[patch.page].id)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, *patch[1:], gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        )
        return patch

    def _allocate(self, width: int, height: int) -> Patch:
        for page, allocator in enumerate(self._allocators):
            try:
                return Patch(page, *allocator.alloc(width, height), width, height)
            except AllocatorException:
                continue
        size = (width, height) if max(width, height) > _PAGE else (_PAGE, _PAGE)
        filters = {"min_filter": gl.GL_LINEAR, "mag_filter": gl.GL_LINEAR}
        self.pages.append(Texture.create(*size, internalformat=gl.GL_RGBA8, blank_data=False, **filters))
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)
        self._allocators.append(Allocator(*size))
        return self._allocate(width, height)
