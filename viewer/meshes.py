"""Arrays on the graphics card, and the calls that draw them."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyglet import gl, shapes
from pyglet.graphics.shader import Shader, ShaderProgram
from pyglet.graphics.vertexarray import VertexArray
from pyglet.graphics.vertexbuffer import BufferObject
from pyglet.text import layout

from .camera import RISE, Camera
from .shaders import sources
from .sketch import CORNER, DISC, LINE, Sketch

_GRID_PIXELS = 18  # the least distance between the lines on the ground
_programs: weakref.WeakKeyDictionary[Any, dict[str, ShaderProgram]] = weakref.WeakKeyDictionary()


def _program(name: str) -> ShaderProgram:
    """A shader program, compiled once for all the contexts that can share it."""
    assert gl.current_context
    compiled = _programs.setdefault(gl.current_context.object_space, {})
    if name not in compiled:
        vertex, fragment = sources(name)
        compiled[name] = ShaderProgram(Shader(vertex, "vertex"), Shader(fragment, "fragment"))
    return compiled[name]


def keep_pyglets_programs() -> None:
    """Hold on to the shaders of text and shapes. pyglet would delete them with the last label, whenever that
    is collected, and Mesa's software driver crashes in the next draw if it had used them last."""
    assert gl.current_context
    kept = _programs.setdefault(gl.current_context.object_space, {})
    for make in (
        layout.get_default_layout_shader,
        layout.get_default_decoration_shader,
        shapes.get_default_shader,
    ):
        program = make()
        kept[f"pyglet {program.id}"] = program


def uniforms(camera: Camera, origin: NDArray[np.float64], raised: bool) -> dict[str, Any]:
    """What the shaders need to know of a camera."""
    zoom = camera.zoom
    grid_step = 5.0 ** np.ceil(np.log(_GRID_PIXELS / zoom) / np.log(5))
    return {
        "basis": (camera.basis * zoom).ravel().tolist(),
        "screen": [*camera.to_screen(origin).tolist(), *camera.size],
        "scale": [zoom, zoom * float(np.hypot(*camera.basis[1])), zoom * RISE * raised, grid_step],
        "opacity": 1.0,
    }


class Mesh:
    """An array of records whose fields are a shader's inputs. It is drawn in one call."""

    def __init__(self, shader: str, record: np.dtype[Any]) -> None:
        self._program, self._instanced = _program(shader), shader != "fill"
        self._uniforms = set(self._program.uniforms)
        self._vertices, self._buffer = VertexArray(), BufferObject(record.itemsize)
        self._count = 0
        with self._vertices:
            self._buffer.bind()
            for name, attribute in self._program.attributes.items():
                if name in (record.names or ()):
                    self._describe(attribute["location"], record, name)

    def upload(self, records: NDArray[Any]) -> None:
        """Replace the records."""
        self._count = len(records)
        if self._count:
            self._buffer.bind()
            size = gl.GLsizeiptr(records.nbytes)
            gl.glBufferData(gl.GL_ARRAY_BUFFER, size, records.ctypes.data, gl.GL_DYNAMIC_DRAW)

    def draw(self, values: dict[str, Any]) -> None:
        """Draw with these uniforms."""
        if not self._count:
            return
        with self._program, self._vertices:
            for name in self._uniforms:
                self._program[name] = values[name]
            if self._instanced:
                gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, self._count)
            else:
                gl.glDrawArrays(gl.GL_TRIANGLES, 0, self._count)

    def _describe(self, location: int, record: np.dtype[Any], name: str) -> None:
        fields: Any = record.fields
        field, offset = fields[name]
        is_colour = field.base == np.uint8
        kind, count = gl.GL_UNSIGNED_BYTE if is_colour else gl.GL_FLOAT, field.itemsize // field.base.itemsize
        gl.glEnableVertexAttribArray(location)
        gl.glVertexAttribPointer(location, count, kind, is_colour, record.itemsize, offset)
        gl.glVertexAttribDivisor(location, self._instanced)


class Drawing:
    """Sketches on the graphics card. They stay there until others replace them."""

    def __init__(self, *sketches: Sketch) -> None:
        self._meshes: dict[str, Mesh] = {}
        self.upload(*sketches)

    def upload(self, *sketches: Sketch) -> None:
        """Replace what is drawn."""
        for shader, record in (("fill", CORNER), ("line", LINE), ("disc", DISC)):
            parts = [part.view(np.uint8) for sketch in sketches for part in sketch.parts(record)]
            if parts and shader not in self._meshes:
                self._meshes[shader] = Mesh(shader, record)
            if shader in self._meshes:
                self._meshes[shader].upload(np.concatenate([np.zeros(0, np.uint8), *parts]).view(record))

    def draw(self, values: dict[str, Any]) -> None:
        """Draw the fills, then the lines, then the discs."""
        for shader in ("fill", "line", "disc"):
            if shader in self._meshes:
                self._meshes[shader].draw(values)


@contextmanager
def painting(viewport: tuple[int, int, int, int]) -> Iterator[None]:
    """Set OpenGL up for flat, blended drawing in part of the framebuffer, and put its switches back after."""
    wanted = {gl.GL_BLEND: True, gl.GL_DEPTH_CLAMP: True, gl.GL_DEPTH_TEST: False, gl.GL_CULL_FACE: False}
    found = {switch: bool(gl.glIsEnabled(switch)) for switch in wanted}
    before = (gl.GLint * 4)()
    gl.glGetIntegerv(gl.GL_VIEWPORT, before)
    gl.glViewport(*viewport)
    _switch(wanted)
    blend()
    try:
        yield
    finally:
        _switch(found)
        gl.glViewport(*before)


def blend() -> None:
    """Lay colours over what is there, and keep the framebuffer opaque."""
    gl.glEnable(gl.GL_BLEND)
    gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)


@contextmanager
def darkening() -> Iterator[None]:
    """Keep the darker of two colours, so that shadows neither add up nor show on the void."""
    gl.glBlendEquation(gl.GL_MIN)
    try:
        yield
    finally:
        gl.glBlendEquation(gl.GL_FUNC_ADD)


@contextmanager
def depth_test(passes: int, *, write: bool) -> Iterator[None]:
    """Draw only what compares in this way with the depths so far. A pass that writes starts afresh."""
    gl.glEnable(gl.GL_DEPTH_TEST)
    gl.glDepthFunc(passes)
    gl.glDepthMask(write)
    if write:
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
    try:
        yield
    finally:
        gl.glDepthMask(True)
        gl.glDepthFunc(gl.GL_LESS)
        gl.glDisable(gl.GL_DEPTH_TEST)


def clear(colour: tuple[int, ...]) -> None:
    """Fill the framebuffer."""
    gl.glClearColor(*(channel / 255 for channel in colour))
    gl.glClear(gl.GL_COLOR_BUFFER_BIT)


def fill_viewport(colour: tuple[int, ...]) -> None:
    """Fill the part of the framebuffer that is being painted."""
    viewport, usual = (gl.GLint * 4)(), (gl.GLfloat * 4)()
    gl.glGetIntegerv(gl.GL_VIEWPORT, viewport)
    gl.glGetFloatv(gl.GL_COLOR_CLEAR_VALUE, usual)
    gl.glScissor(*viewport)
    gl.glEnable(gl.GL_SCISSOR_TEST)
    clear(colour)
    gl.glDisable(gl.GL_SCISSOR_TEST)
    gl.glClearColor(*usual)


def _switch(states: dict[int, bool]) -> None:
    for switch, on in states.items():
        (gl.glEnable if on else gl.glDisable)(switch)
