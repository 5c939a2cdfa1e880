"""A map's art as the plain table that scene files, saves and replays hold, and back."""

import base64
import dataclasses
import zlib
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .art import ArtLayer, Frame, Lattice, MapArt, Tile
from .limits import MAX_COORDINATE, MAX_TILES
from .report import Place
from .tables import Table

_ROW_BYTES = 12  # a tile's index, column and row
_tables: WeakKeyDictionary[MapArt, dict[str, Any]] = WeakKeyDictionary()  # so that each save need not pack it


def art_as_table(art: MapArt) -> dict[str, Any]:
    """The art as JSON values, without what is at its default."""
    if art not in _tables:
        _tables[art] = _plain(art)
    return _tables[art]


def art_from_table(values: Any, place: Place, folder: Path = Path()) -> MapArt:
    """The art in a table, whose own folder starts from `folder`. A faulty one is refused."""
    table, layers, room = Table(values, place), [], MAX_TILES
    for entry in table.tables("layers"):
        layers.append(_layer(entry, room))
        room -= len(layers[-1].indices)
    return MapArt(
        tuple(layers),
        (folder / table.text("folder", "")).absolute(),
        table.text("orientation", "orthogonal"),
        table.text("background", ""),
        table.table("properties").values,
    )


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Path):
        return value.as_posix()
    if not dataclasses.is_dataclass(value):
        return value
    fields = [item for item in dataclasses.fields(value) if item.name not in ("indices", "cells")]
    table = {
        item.name: _plain(held)
        for item in fields
        if (held := getattr(value, item.name)) not in (item.default, {})
    }
    if isinstance(value, ArtLayer):
        # The steps from one cell to the next are nearly all alike, so they pack to almost nothing.
        steps = np.diff(value.cells, axis=0, prepend=0)
        data = np.vstack([value.indices, steps.T]).astype("<i4").tobytes()
        table["data"] = base64.b64encode(zlib.compress(data, 3)).decode()
    return table


def _layer(table: Table, room: int) -> ArtLayer:
    tiles = tuple(map(_tile, table.tables("tiles")))
    text = table.text("data")
    try:
        stream = zlib.decompressobj()
        data = stream.decompress(base64.b64decode(text), _ROW_BYTES * room + 1)
        indices, *steps = np.frombuffer(data, "<i4").reshape(3, -1)
    except (ValueError, zlib.error):
        raise table.place.error(f"the data is damaged, or has more than {MAX_TILES:,} tiles") from None
    if not stream.eof or ((indices < 0) | (indices >= len(tiles))).any():
        raise table.place.error("the data is cut short, or names a tile that the layer does not have")
    grid = table.table("lattice")
    outline = _numbers(grid, "outline", (max(3, len(grid.items("outline"))), 2), ())
    lattice = Lattice(
        _numbers(grid, "origin", (2,), Lattice.origin),
        _numbers(grid, "steps", (2, 2), Lattice.steps),
        _numbers(grid, "stagger", (2, 2), Lattice.stagger),
        outline,
    )
    return ArtLayer(
        table.text("name"),
        table.choice("kind", ("tiles", "objects", "image")),
        tiles,
        indices.astype(np.int32),
        np.cumsum(np.column_stack(steps), axis=0, dtype=np.int32),
        lattice,
        table.flag("visible", True),
        table.size("opacity", 1),
        _numbers(table, "tint", (3,), ArtLayer.tint),
        _numbers(table, "parallax", (2,), ArtLayer.parallax),
        tuple(map(bool, _numbers(table, "repeat", (2,), ArtLayer.repeat))),
        table.table("properties").values,
    )


def _tile(table: Table) -> Tile:
    frames = (
        Frame(frame.text("image"), _numbers(frame, "source", (4,), Tile.source), frame.size("seconds"))
        for frame in table.tables("frames")
    )
    return Tile(
        table.text("image", ""),
        _numbers(table, "source", (4,), Tile.source),
        _numbers(table, "corners", (4, 2), Tile.corners),
        table.text("kind", ""),
        table.table("properties").values,
        tuple(frames),
        table.size("opacity", 1),
        table.text("transparent", ""),
        table.text("object") if isinstance(table.get("object", 0), str) else table.integer("object", 0),
        table.text("map", ""),
        _numbers(table, "home", (2,), None),
    )


def _numbers(table: Table, key: str, shape: tuple[int, ...], default: Any) -> Any:
    if key not in table:
        return default
    try:
        array = np.array(table.get(key), float)
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    if array.shape != shape or not (np.abs(array) <= MAX_COORDINATE).all():
        raise table.wrong(key, " x ".join(map(str, shape)) + " finite numbers")
    return as_tuples(array)


def as_tuples(array: Any) -> Any:
    """Numbers, or rows of them, as the tuples that art is made of."""
    values = (np.asarray(array, float) + 0.0).tolist()
    return tuple(tuple(item) if isinstance(item, list) else item for item in values)
