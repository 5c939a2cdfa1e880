"""Writing pictures and animations to files."""

import os
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..scenes.output import write_atomically
from .backend import require

_PALETTE_FRAMES = 12  # how many frames have a say in an animation's colours


def save_png(picture: NDArray[np.uint8], path: str | os.PathLike[str]) -> None:
    """Write an RGB array."""
    image = pillow().fromarray(picture)
    with write_atomically(path) as file:
        image.save(file, "PNG")


def save_gif(frames: Iterable[NDArray[np.uint8]], path: str | os.PathLike[str], seconds: float) -> None:
    """Write RGB arrays of one size as a loop that shows each for so many seconds.

    All frames share one palette and none is dithered, so what stands still does not flicker and is
    stored once.
    """
    packed = [(frame.shape, zlib.compress(frame.data, 1)) for frame in frames]
    colours = _palette([_unpack(*frame) for frame in packed[:: len(packed) // _PALETTE_FRAMES + 1]])
    images = (
        pillow().fromarray(_unpack(*frame)).quantize(palette=colours, dither=pillow().Dither.NONE)
        for frame in packed
    )
    # A GIF counts in hundredths of a second; rounding the running total keeps the pace true.
    durations = np.diff(np.round(np.arange(len(packed) + 1) * seconds * 100) * 10).clip(20, 655_350)
    with write_atomically(path) as file:
        next(images).save(file, "GIF", save_all=True, append_images=images, duration=list(durations), loop=0)


def pillow() -> Any:
    """Pillow's Image module."""
    require("PIL")
    from PIL import Image

    return Image


def _unpack(shape: tuple[int, ...], data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(zlib.decompress(data), np.uint8).reshape(shape)


def _palette(frames: list[NDArray[np.uint8]]) -> Any:
    """255 colours, which leaves one for "unchanged". Rare colours count for more than their area."""
    codes = np.concatenate([frame.reshape(-1, 3) @ np.array([1, 1 << 8, 1 << 16], "<u4") for frame in frames])
    distinct, counts = np.unique(codes, return_counts=True)
    sample = np.repeat(distinct, np.sqrt(counts).astype(int)).astype("<u4").view(np.uint8).reshape(1, -1, 4)
    return pillow().fromarray(np.ascontiguousarray(sample[..., :3])).quantize(255, kmeans=2)
