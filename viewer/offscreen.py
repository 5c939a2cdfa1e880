"""A framebuffer with no window on show, which all worlds in a process share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pyglet
from numpy.typing import NDArray
from pyglet import gl
from pyglet.image.buffer import Framebuffer, Renderbuffer

from . import meshes, palette
from .backend import ViewerError, explained

_SAMPLES = 4


class Offscreen:
    """A hidden window for its OpenGL context, and buffers of the size last asked for."""

    def __init__(self) -> None:
        before = gl.current_context
        with explained():
            self.window = pyglet.window.Window(1, 1, visible=False)
        pyglet.app.windows.remove(self.window)  # or it would keep an application from ending
        self._process = os.getpid()
        self._format = (0, 0), 0
        self._samples = min(_SAMPLES, _limit(gl.GL_MAX_SAMPLES))
        self._largest = _limit(gl.GL_MAX_RENDERBUFFER_SIZE)
        if before:
            before.set_current()

    @contextmanager
    def current(self) -> Iterator[None]:
        """Use this context, and then give the application its own back."""
        if os.getpid() != self._process:
            raise ViewerError("OpenGL does not survive a fork: start processes that render with 'spawn'")
        before = gl.current_context
        if before is not self.window.context:
            self.window.switch_to()
        try:
            yield
        finally:
            if before and before is not self.window.context:
                before.set_current()

    def capture(
        self, size: tuple[int, int], multisample: bool, draw: Callable[[], None]
    ) -> NDArray[np.uint8]:
        """What a function draws, as rows of RGB from the top down."""
        wanted = size, self._samples if multisample else 0
        if wanted != self._format:
            self._allocate(*wanted)
        width, height = size
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._canvas.id)
        meshes.clear(palette.VOID)
        draw()
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._resolved.id)
        gl.glBlitFramebuffer(0, 0, *size, 0, 0, *size, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._resolved.id)
        pixels = np.empty((height, width, 3), np.uint8)
        gl.glPixelStorei(gl.GL_PACK_ALIGNMENT, 1)
        gl.glReadPixels(0, 0, width, height, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return pixels[::-1].copy()

    def _allocate(self, size: tuple[int, int], samples: int) -> None:
        if max(size) > self._largest:
            raise ValueError(f"a picture can be at most {self._largest} pixels a side here, not {max(size)}")
        self._format = (0, 0), 0
        self._canvas, self._resolved = Framebuffer(), Framebuffer()
        self._buffers = [
            Renderbuffer(*size, gl.GL_RGBA8, samples),
            Renderbuffer(*size, gl.GL_DEPTH_COMPONENT24, samples),
            Renderbuffer(*size, gl.GL_RGBA8),
        ]
        self._canvas.attach_renderbuffer(self._buffers[0])
        self._canvas.attach_renderbuffer(self._buffers[1], attachment=gl.GL_DEPTH_ATTACHMENT)
        self._resolved.attach_renderbuffer(self._buffers[2])
        self._format = size, samples


def _limit(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, value)
    return value.value
