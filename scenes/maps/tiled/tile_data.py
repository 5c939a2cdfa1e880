"""Unpacking a tile layer."""

import base64
import zlib

import numpy as np
import zstandard
from numpy.typing import NDArray

from ..limits import MAX_TILES
from ..mosaic import Cells
from ..report import Place, brief
from ..tables import Table

Gids = NDArray[np.uint32]


def declared_tiles(layer: Table) -> int:
    """How many cells a tile layer says that it has, known before any is unpacked."""
    return sum(_width(block) * _height(block) for block in _blocks(layer))


def require_few_enough(tiles: int, place: Place) -> None:
    """Refuse a map of more tiles than the limit."""
    if tiles > MAX_TILES:
        raise place.error(f"the map has {tiles:,} tiles, and the limit is {MAX_TILES:,}")


def painted_tiles(layer: Table, infinite: bool) -> tuple[Gids, Cells]:
    """The global ids, with their flip bits, and the (column, row) of every cell that holds a tile."""
    gids, cells = [np.empty(0, np.uint32)], [np.empty((0, 2), np.int64)]
    for block in _blocks(layer):
        if infinite and block is layer and not str(layer.get("data", "") or "").strip():
            continue
        grid = _unpack(block, layer).reshape(_height(block), _width(block))
        gids.append(grid[grid != 0])
        cells.append(np.argwhere(grid)[:, ::-1] + (block.integer("x", 0), block.integer("y", 0)))
    return np.concatenate(gids), np.concatenate(cells)


def _blocks(layer: Table) -> list[Table]:
    return layer.tables("chunks") if "chunks" in layer else [layer]


def _width(block: Table) -> int:
    return block.integer("width", least=0)


def _height(block: Table) -> int:
    return block.integer("height", least=0)


def _unpack(block: Table, layer: Table) -> Gids:
    count = _width(block) * _height(block)
    if layer.choice("encoding", ("csv", "base64", ""), "") == "base64":
        compression = layer.choice("compression", ("gzip", "zlib", "zstd", ""), "")
        data = _decompress(_from_base64(block), compression, 4 * count, block.place)
        gids = np.frombuffer(data[: len(data) // 4 * 4], "<u4")
    else:
        gids = _from_numbers(block)
    if len(gids) != count:
        size = f"{_width(block)} x {_height(block)} needs {count:,}"
        raise block.place.error(f"the data has {len(gids):,} tiles, but {size}")
    return gids


def _from_base64(block: Table) -> bytes:
    text = "".join(block.text("data").split())
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise block.place.error("the tile data is not valid base64") from None


def _decompress(data: bytes, compression: str, size: int, place: Place) -> bytes:
    """Unpacks one byte more than the expected `size` at most, so a small file cannot fill the memory."""
    try:
        if compression == "zstd":
            data = zstandard.ZstdDecompressor().stream_reader(data).read(size + 1)
        elif compression:
            stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Either header, gzip's or zlib's.
            data = stream.decompress(data, size + 1)
            if len(data) <= size and not stream.eof:
                raise place.error(f"the {compression} tile data is cut short")
    except (zlib.error, zstandard.ZstdError) as error:
        raise place.error(f"the tile data is not valid {compression} ({error})") from None
    if len(data) > size:
        raise place.error(f"the data unpacks to more than the {size // 4:,} tiles that its size allows")
    return data


def _from_numbers(block: Table) -> Gids:
    data = block.get("data")
    items = data.replace(",", " ").split() if isinstance(data, str) else block.items("data")
    for item in set(items) if isinstance(data, str) else items:
        digits = isinstance(item, str) and item.isascii() and item.isdigit() and len(item) <= 10
        whole = type(item) is int or (type(item) is float and item.is_integer())
        if not (digits or whole) or not 0 <= int(item) < 2**32:
            raise block.place.error(f"{brief(item)} in the tile data is not a tile id")
    return np.fromiter(map(int, items), np.uint32, len(items))
