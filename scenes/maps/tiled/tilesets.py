"""Tilesets and templates: what a global tile id stands for, and where its collision shapes fall."""

import bisect
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import SceneError
from ..conventions import declared_blocking
from ..report import Place, Report
from ..shapes import IDENTITY, Array, Shape, flipping, moved, rotation, scaling, translation, union
from ..tables import Table
from .classes import Classes
from .documents import class_of, open_document, property_list
from .grid import Grid, isometric
from .outlines import outline_of

_HORIZONTAL, _VERTICAL, _DIAGONAL, _HEXAGONAL_120 = (1 << bit for bit in (31, 30, 29, 28))
_ANCHORS = {
    row + column or "center": (x, y)
    for row, y in (("top", 0.0), ("", 0.5), ("bottom", 1.0))
    for column, x in (("left", 0.0), ("", 0.5), ("right", 1.0))
}


@dataclass
class Tile:
    """One tile of a tileset, with the `flips` of one use of it."""

    table: Table
    tileset: Table
    flips: int
    library: "Library"
    number: int
    listed: dict[int, Table]

    def sibling(self, number: int) -> "Tile":
        """Another tile of the same tileset."""
        table = self.listed.get(number) or Table({}, self.tileset.place.within(f"tile {number}"))
        return replace(self, table=table, number=number)

    @property
    def kind(self) -> str:
        """The tile's class."""
        return class_of(self.table)

    @cached_property
    def size(self) -> Array:
        """The size of the tile's picture."""
        sides = [
            self.table.number(side, 0)
            or self.table.number(f"image{side}", 0)
            or self.tileset.number(f"tile{side}")
            for side in ("width", "height")
        ]
        if min(sides) <= 0:
            raise self.table.place.error(f"a tile cannot be {sides[0]:g} x {sides[1]:g} pixels")
        return np.array(sides)

    @property
    def has_shapes(self) -> bool:
        """Whether anything that blocks was drawn for the tile in the collision editor."""
        return bool(self._solid_objects)

    @cached_property
    def _solid_objects(self) -> list[Table]:
        """What was drawn in the collision editor, less points and shapes that say they do not block."""
        items = (self.library.expand(item)[0] for item in self.table.table("objectgroup").tables("objects"))
        return [
            item
            for item in items
            if not item.flag("point")
            and declared_blocking(self.library.classes.properties(item, class_of(item))) is not False
        ]

    def anchor(self, grid: Grid) -> Array:
        """Where in a tile object its position is, as a share of its width and height."""
        name = self.tileset.choice("objectalignment", (*_ANCHORS, "unspecified"), "unspecified")
        return np.array(
            _ANCHORS.get(name, _ANCHORS["bottom" if grid.orientation == "isometric" else "bottomleft"])
        )

    def in_cell(self, grid: Grid) -> Shape:
        """The collision shapes from a cell's origin."""
        return moved(self.cell_transform(grid), self._shapes())

    def drawn(self, size: Array, grid: Grid) -> Shape:
        """The collision shapes when the picture is drawn at `size`, from its top left corner."""
        return moved(self.transform(size, grid), self._shapes())

    def cell_transform(self, grid: Grid) -> Array:
        """From the picture's pixels to a cell's origin. A picture stands on the cell's bottom left corner."""
        fitted = self.tileset.choice("tilerendersize", ("tile", "grid"), "tile") == "grid"
        size = grid.size if fitted else self.size
        return translation(0, grid.size[1] - size[1]) @ self.transform(size, grid)

    def transform(self, size: Array, grid: Grid) -> Array:
        """From the picture's pixels to the top left corner of the box of `size` that it is drawn in."""
        scale = size / self.size
        if self.tileset.text("fillmode", "") == "preserve-aspect-fit":
            scale = np.full(2, scale.min())
        offset = self.tileset.table("tileoffset")
        centre = size / 2 + scale * (offset.number("x", 0), offset.number("y", 0))
        diagonal = self.flips & _DIAGONAL
        if grid.orientation == "hexagonal":
            sixths = bool(diagonal) + 2 * bool(self.flips & _HEXAGONAL_120)
            turn = rotation(sixths * math.tau / 6) @ flipping(
                self.flips & _HORIZONTAL, self.flips & _VERTICAL, 0
            )
        else:
            turn = flipping(self.flips & _HORIZONTAL, self.flips & _VERTICAL, diagonal)
            if diagonal:  # With its sides swapped, the picture keeps its bottom left corner.
                centre += (size[1] - size[0]) / 2
        return translation(*centre) @ turn @ scaling(*scale) @ translation(*-self.size / 2)

    def _shapes(self) -> Shape:
        to_picture, grid = IDENTITY, self.tileset.table("grid")
        if grid.text("orientation", "") == "isometric":
            width, height = grid.integer("width", least=1), grid.integer("height", least=1)
            to_picture = translation(0, self.size[1] - height) @ isometric(width, height, 1)
        return union(outline_of(item, to_picture, self.library.report) for item in self._solid_objects)


class Tilesets:
    """The tilesets of a map or template. One in another file is opened when a tile first needs it."""

    def __init__(self, entries: list[Table], library: "Library") -> None:
        self._entries = sorted(entries, key=lambda entry: entry.integer("firstgid", least=1))
        self._firsts = [entry.integer("firstgid") for entry in self._entries]
        self._library = library
        self._opened: dict[int, tuple[Table, dict[int, Table]] | None] = {}

    def tile(self, gid: int, place: Place) -> Tile | None:
        """The tile with a global id; None, with a warning, if nothing is known of it."""
        number = gid % _HEXAGONAL_120
        index = bisect.bisect_right(self._firsts, number) - 1
        if index >= 0:
            if index not in self._opened:
                self._opened[index] = self._open(self._entries[index])
            if (opened := self._opened[index]) is None:
                return None
            (tileset, tiles), local = opened, number - self._firsts[index]
            if local in tiles or local < tileset.integer("tilecount", local + 1):
                table = tiles.get(local) or Table({}, tileset.place.within(f"tile {local}"))
                return Tile(table, tileset, gid - number, self._library, local, tiles)
        self._library.report.warn(
            "tiles that are in no tileset have no collision shapes or properties", place
        )
        return None

    def _open(self, entry: Table) -> tuple[Table, dict[int, Table]] | None:
        if "source" in entry:
            tileset = self._library.tileset(entry)
        else:
            tileset = Table(entry.values, Place(entry.place.file, f"tileset {entry.text('name', '')!r}"))
        if tileset is None:
            return None
        tiles = {tile.integer("id"): tile.values for tile in _listed_tiles(tileset)}
        return tileset, {n: Table(values, tileset.place.within(f"tile {n}")) for n, values in tiles.items()}


class Library:
    """The tilesets and templates that a map refers to, each read once."""

    def __init__(self, report: Report, tilesets_optional: bool) -> None:
        self.report = report
        self.classes = Classes(report)
        self._tilesets_optional = tilesets_optional
        self._documents: dict[tuple[Path, str], Table] = {}
        self._template_tilesets: dict[Path, Tilesets] = {}

    def lenient(self) -> "Library":
        """A library of the same files that can do without a tileset, and has a report of its own."""
        other = Library(Report(self.report.file), tilesets_optional=True)
        other._documents, other.report.files = self._documents, self.report.files
        return other

    def tileset(self, entry: Table) -> Table | None:
        """The tileset that an entry refers to; None if it cannot be used and the map can do without."""
        try:
            return self._open(entry, "source", "tileset")
        except SceneError:
            if not self._tilesets_optional:
                raise
        source = entry.text("source")
        self.report.warn(f"the tileset {source!r} is missing or unreadable, so its shapes are unknown")
        return None

    def expand(self, item: Table) -> tuple[Table, Tilesets | None]:
        """An object laid over its template, and the template's tilesets if its tile comes from there."""
        if "template" not in item:
            return item, None
        template = self._open(item, "template", "template")
        base = Table(template.get("object"), template.place)
        own = {entry.text("name", ""): entry.values for entry in property_list(item)}
        inherited = [entry.values for entry in property_list(base) if entry.text("name", "") not in own]
        values = base.values | item.values | {"properties": [*own.values(), *inherited]}
        values["class"] = class_of(item) or class_of(base)
        if "gid" in item or "tileset" not in template:
            return Table(values, item.place), None
        if template.place.file not in self._template_tilesets:
            self._template_tilesets[template.place.file] = Tilesets([template.table("tileset")], self)
        return Table(values, item.place), self._template_tilesets[template.place.file]

    def _open(self, entry: Table, key: str, kind: str) -> Table:
        path = entry.place.file.parent / entry.text(key).replace("\\", "/")
        if (path, kind) not in self._documents:
            try:
                self._documents[path, kind] = open_document(path, kind)
            except SceneError as error:
                raise entry.place.error(f"the {kind} {entry.text(key)!r} cannot be used: {error}") from None
            self.report.files.append(path)
        return self._documents[path, kind]


def _listed_tiles(tileset: Table) -> list[Table]:
    """Before Tiled 1.2, JSON held tiles and their properties in two objects keyed by id."""
    if isinstance(tileset.values.get("tiles"), list):
        return tileset.tables("tiles")
    tiles, properties = tileset.table("tiles"), tileset.table("tileproperties")
    return [
        Table({"id": key, "properties": properties.get(key, {})} | tiles.table(key).values, tiles.place)
        for key in tiles.values | properties.values
    ]
