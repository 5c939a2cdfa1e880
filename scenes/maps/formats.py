"""Choosing the reader for a file."""

from pathlib import Path

from ..errors import SceneError
from .model import ImportedMap, MapOptions
from .moving_ai import read_moving_ai
from .wkt import read_wkt

_READERS = {".map": read_moving_ai, ".wkt": read_wkt}

SUFFIXES = tuple(_READERS)


def read_map(path: str | Path, options: MapOptions | None = None) -> ImportedMap:
    """Read a map whose name ends, in any case, in one of `SUFFIXES`. Raises `SceneError` for a bad one."""
    path = Path(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise SceneError(path, "", f"a map's name must end in one of {', '.join(SUFFIXES)}")
    return reader(path, options or MapOptions())
