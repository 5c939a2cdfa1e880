"""The container of saved worlds and replays.

A file is one line, such as `wayfold saved world 2`, and then JSON compressed with zlib, whose own
checksum catches damage. An array is a table in that JSON with its type, shape and bytes in base64.
"""

import base64
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SceneError
from ..files import MAX_FILE_BYTES, read_bytes
from ..output import write_atomically
from .migrations import VERSION

SAVE = "saved world"
REPLAY = "replay"
MAX_UNPACKED_BYTES = 2**30

_HEADER = re.compile(rb"wayfold (saved world|replay) ([1-9]\d{0,8})\n")
_ARRAY = "$array"
_RECORDS = "$records"


def kind_of(path: str | os.PathLike[str]) -> str | None:
    """`SAVE` or `REPLAY`, going by the file's first line; None for any other file."""
    try:
        if not Path(path).is_file():
            return None
        with Path(path).open("rb") as file:
            header = _HEADER.match(file.read(64))
    except (OSError, ValueError):
        return None
    return header[1].decode() if header else None


def as_json(content: Any) -> bytes:
    """JSON values and arrays as JSON."""
    return json.dumps(content, default=_pack, separators=(",", ":")).encode()


def write_archive(path: str | os.PathLike[str], kind: str, content: dict[str, Any]) -> None:
    """Write `content`, which holds JSON values and arrays, unless it would be too large to read back."""
    text = as_json(content)
    data = f"wayfold {kind} {VERSION}\n".encode() + zlib.compress(text, 3)
    if len(text) > MAX_UNPACKED_BYTES or len(data) > MAX_FILE_BYTES:
        limits = f"{MAX_FILE_BYTES:,} bytes, and {MAX_UNPACKED_BYTES:,} unpacked"
        raise SceneError(path, "", f"the {kind} is too large: the limits are {limits}")
    with write_atomically(path) as file:
        file.write(data)


def read_archive(path: str | os.PathLike[str], kind: str) -> tuple[dict[str, Any], int]:
    """The content of a file of this kind as it was written, and its format version."""
    data = read_bytes(Path(path))
    header = _HEADER.match(data)
    if not header:
        cut = f"wayfold {kind} ".encode().startswith(data.rstrip(b"0123456789"))
        raise SceneError(path, "", "the file is cut off" if cut else f"this is not a Wayfold {kind}")
    if header[1].decode() != kind:
        raise SceneError(path, "", f"this is a {header[1].decode()}, not a {kind}")
    if (version := int(header[2])) > VERSION:
        cause = f"this {kind} has version {version} and this Wayfold reads up to {VERSION}; upgrade Wayfold"
        raise SceneError(path, "", cause)
    with reading(path):
        content = json.loads(_inflate(data[header.end() :], path), object_hook=_unpack)
        if not isinstance(content, dict):
            raise TypeError("it holds no table")
    return content, version


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Blame the file for whatever goes wrong while its content is taken apart."""
    try:
        yield
    except SceneError:
        raise
    except ValueError as error:
        raise SceneError(path, "", f"cannot be loaded: {error}") from error
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, MemoryError) as error:
        raise SceneError(path, "", f"the content is damaged ({type(error).__name__}: {error})") from error


def _inflate(data: bytes, path: str | os.PathLike[str]) -> bytes:
    stream = zlib.decompressobj()
    try:
        text = stream.decompress(data, MAX_UNPACKED_BYTES + 1)
    except zlib.error:
        raise SceneError(path, "", "the file is damaged: its checksum or compression is wrong") from None
    if len(text) > MAX_UNPACKED_BYTES:
        raise SceneError(path, "", f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
    if not stream.eof:
        raise SceneError(path, "", "the file is cut off")
    return text


def _pack(value: Any) -> Any:
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {_RECORDS: {name: value[name] for name in value.dtype.names}, "shape": value.shape}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        data = base64.b64encode(value.tobytes()).decode()
        return {_ARRAY: data, "type": value.dtype.str, "shape": value.shape}
    what = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
    raise ValueError(f"{what} cannot be saved")


def _unpack(table: dict[str, Any]) -> Any:
    if table.keys() == {_ARRAY, "type", "shape"}:
        if not re.fullmatch(r"[<>|][biufc]\d{1,2}", table["type"]):
            raise ValueError(f"{table['type']!r} is not a type of number")
        return np.frombuffer(base64.b64decode(table[_ARRAY]), table["type"]).reshape(table["shape"]).copy()
    if table.keys() == {_RECORDS, "shape"}:
        return _join_fields(table[_RECORDS], tuple(table["shape"]))
    return table


def _join_fields(fields: dict[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    if not fields or any(array.shape[: len(shape)] != shape for array in fields.values()):
        raise ValueError("the fields of an array differ in length")
    layout = [(name, array.dtype, array.shape[len(shape) :]) for name, array in fields.items()]
    records = np.zeros(shape, np.dtype(layout, align=True))
    for name, array in fields.items():
        records[name] = array
    return records
