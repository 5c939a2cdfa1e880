"""The grid maps of the Moving AI benchmarks."""

import re
from pathlib import Path

from ..files import read_text
from .limits import MAX_TILES
from .model import ImportedMap, MapOptions
from .options import check_options
from .report import Place, Report, brief
from .tables import Table

_GROUND = ".GS"
_TERRAIN = _GROUND + "@OTW"
_END_OF_HEADER = re.compile(r"^[ \t]*map[ \t]*$", re.MULTILINE | re.IGNORECASE)


def read_moving_ai(path: Path, options: MapOptions) -> ImportedMap:
    """Read a `.map` file: a header that gives the size, then one character a tile."""
    text, place, report = read_text(path), Place(path), Report(path)
    check_options(options, (), report)
    end = _END_OF_HEADER.search(text)
    if end is None:
        raise place.error("not a Moving AI map: no line 'map' ends a header of type, height and width")
    width, height = _size(text[: end.start()], place)
    ground = _ground(options, place)
    lines = enumerate(text[end.end() :].split("\n"), text.count("\n", 0, end.end()) + 1)
    rows = {number: row for number, line in lines if (row := line.strip())}
    for number, row in rows.items():
        if strange := row.lstrip(_TERRAIN):
            where = place.within(f"line {number}, column {len(row) - len(strange) + 1}")
            raise where.error(f"{strange[0]!r} is not a kind of tile; they are {' '.join(_TERRAIN)}")
        if len(row) != width:
            raise place.within(f"line {number}").error(
                f"the row has {len(row)} tiles, but the width is {width}"
            )
    if len(rows) != height:
        raise place.error(f"the map has {len(rows)} rows, but the height is {height}")
    present = [tile for tile in _TERRAIN if text.find(tile, end.end()) >= 0]
    if not set(present) & set(ground):
        raise place.error("no tile is walkable")
    report.note("walkable: the tiles " + " ".join(repr(tile) for tile in present if tile in ground))
    if walls := [repr(tile) for tile in present if tile not in ground]:
        report.note("blocked: the tiles " + " ".join(walls))
    if "W" in present and not options.walkable and not options.blocked:
        report.warn("water ('W') was taken as blocked; --walkable .GSW opens it")
    to_grid = str.maketrans({tile: "." if tile in ground else "#" for tile in _TERRAIN})
    grid = [row.translate(to_grid) for row in rows.values()]
    return report.deliver(view={"y_up": False}, zone={"grid": grid, "cell_size": 1})


def _size(header: str, place: Place) -> tuple[int, int]:
    pairs = (line.lower().split(maxsplit=1) for line in header.split("\n"))
    table = Table(dict(pair for pair in pairs if len(pair) == 2), place.within("header"))
    width, height = table.integer("width", least=1), table.integer("height", least=1)
    if width * height > MAX_TILES:
        raise table.place.error(f"{width} x {height} tiles is more than the limit of {MAX_TILES:,}")
    return width, height


def _ground(options: MapOptions, place: Place) -> str:
    """The walkable kinds of tile. The options name kinds by their characters."""
    for name in (*options.walkable, *options.blocked):
        if name.strip(_TERRAIN):
            raise place.error(f"a Moving AI map has no layer {brief(name)}, only the tiles {_TERRAIN}")
    ground = "".join(options.walkable) or (_TERRAIN if options.blocked else _GROUND)
    return "".join(tile for tile in ground if tile not in "".join(options.blocked))
