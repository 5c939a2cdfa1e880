"""Deciding what in a Tiled map is ground, what blocks, and what becomes an entity."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...errors import SceneError
from ..conventions import BLOCKING, WALKABLE, declared_blocking, says, vocabulary, words
from ..draft import Draft, Entity
from ..model import ImportedMap, MapOptions
from ..mosaic import Cells, Mason, by_kind
from ..report import Place, some
from ..shapes import EMPTY, Array, Shape, moved, translation
from ..tables import Table
from .documents import class_of, open_document, properties_of
from .grid import Grid
from .layers import Layer, layers_of
from .outlines import WALL_WIDTH, is_line, outline_of, placement_of, position_of
from .tile_data import Gids, declared_tiles, painted_tiles, require_few_enough
from .tilesets import Library, Tile, Tilesets

_ABOUT_MOVEMENT = BLOCKING | WALKABLE | vocabulary("cost enter exit oneway speed surfable swim water way")


def read_tiled(path: Path, options: MapOptions) -> ImportedMap:
    """Read a Tiled map, in the pixels that the editor shows for its objects."""
    return _Reader(path, options).read()


class _Reader:
    """Works in screen pixels throughout; an isometric map goes back to object coordinates at the end."""

    def __init__(self, path: Path, options: MapOptions) -> None:
        self.document = open_document(path, "map")
        self.grid = Grid(self.document)
        self.draft = Draft(path, options)
        self.report = self.draft.report
        self.library = Library(self.report, tilesets_optional=bool(options.blocked))
        self.tilesets = Tilesets(self.document.tables("tilesets"), self.library)
        self.mason = Mason()
        self.infinite = self.document.flag("infinite")
        self.painted: list[Cells] = []
        self.blocking_layers: set[str] = set()

    def read(self) -> ImportedMap:
        layers = layers_of(self.document)
        tiles = sum(declared_tiles(layer.table) for layer in layers if layer.kind == "tilelayer")
        require_few_enough(tiles, self.draft.place)
        chosen = [(self.draft.walkable.takes(x.labels), self.draft.blocked.takes(x.labels)) for x in layers]
        self.draft.require_selections_found("layer")
        for layer, (walkable, blocked) in zip(layers, chosen, strict=True):
            self._read_layer(layer, walkable, blocked)
        if not self.draft.walkable and not self.draft.cells:
            self.draft.ground.append(self._extent())
        if idle := [repr(layer.path) for layer in layers if layer.path not in self.blocking_layers]:
            if self.blocking_layers or self.draft.walkable or self.draft.cells:
                self.report.note(f"nothing blocks in the layers {some(idle, 20)}")
            else:
                self.report.warn(f"nothing was found to block; --blocked takes the layers {some(idle, 20)}")
        return self._finish()

    def _finish(self) -> ImportedMap:
        settings = Table(properties_of(self.document), self.draft.place.within("map properties"))
        cell_size = (
            settings.number("cell_width", self.grid.size[0]),
            settings.number("cell_height", self.grid.size[1]),
        )
        if self.grid.orientation != "isometric":
            return self.draft.finish({"y_up": False}, cell_size)
        if self.draft.cells:
            self.report.warn(
                "cells are diamonds on the screen, so coordinates are the picture's, not the objects'"
            )
            return self.draft.finish({"y_up": False}, cell_size)
        self.report.note(f"coordinates are those of objects: along the grid, {self.grid.size[1]:g} to a tile")
        view = {"y_up": False, "projection": "isometric"}
        return self.draft.finish(view, to_scene=np.linalg.inv(self.grid.to_screen).astype(float))

    def _extent(self) -> Shape:
        if self.infinite and self.painted:
            first, last = np.min(self.painted, axis=0), np.max(self.painted, axis=0)
            self.report.note(
                f"walkable: the painted extent, tiles {tuple(first.tolist())} to {tuple(last.tolist())}"
            )
        else:
            first, last = np.array([0, 0]), np.array([self.grid.columns - 1, self.grid.rows - 1])
            self.report.note(f"walkable: the map's extent, {self.grid.columns} x {self.grid.rows} tiles")
        return self.grid.extent(first, last, self.mason, self.draft.place) if (first <= last).all() else EMPTY

    def _read_layer(self, layer: Layer, walkable: bool, blocked: bool) -> None:
        if walkable and blocked:
            raise layer.place.error("it is given as both --walkable and --blocked")
        if walkable:
            self.report.note("walkable", layer.place)
        elif not self.draft.walkable and not blocked and any(says(label, WALKABLE) for label in layer.labels):
            self.report.warn("named like ground, but only --walkable makes a layer the zone", layer.place)
        if self.draft.blocked and layer.blocks and not blocked and not walkable:
            self.report.warn(
                "named like a wall, but left open because --blocked does not list it", layer.place
            )
        if layer.kind == "tilelayer":
            self._read_tiles(layer, walkable, blocked)
        elif layer.kind == "objectgroup":
            for item in layer.table.tables("objects"):
                self._read_object(item, layer, walkable, blocked)
        elif layer.kind != "imagelayer":
            self.report.warn(f"skipped, because the type {layer.kind!r} is unknown", layer.place)
        elif walkable or blocked or layer.blocks:
            self.report.warn("skipped, because pictures are not read", layer.place)
        if layer.scrolls and (walkable or layer.path in self.blocking_layers):
            self.report.warn("parallax is ignored, so shapes stay where they were drawn", layer.place)

    def _read_tiles(self, layer: Layer, walkable: bool, blocked: bool) -> None:
        gids, cells = painted_tiles(layer.table, self.infinite)
        if len(cells):
            self.painted += [cells.min(axis=0), cells.max(axis=0)]
        whole = [(self.grid.cell(), self.grid.origins(cells))] if len(cells) and (walkable or blocked) else []
        shift = translation(*layer.offset)
        if walkable:
            self.draft.ground.append(moved(shift, self.mason.lay(whole, layer.place)))
        if not self.draft.blocked:
            stamps = self._blocking_tiles(layer, walkable, gids, cells)
        elif stamps := whole if blocked else []:
            self._note_blocking(layer, "whole tiles, as given")
        if stamps:
            self.draft.walls.append(moved(shift, self.mason.lay(stamps, layer.place)))

    def _blocking_tiles(
        self, layer: Layer, walkable: bool, gids: Gids, cells: Cells
    ) -> list[tuple[Shape, Array]]:
        """The shape of each kind of tile that blocks by convention, and where it stands."""
        stamps = []
        for gid, where in by_kind(gids, cells):
            tile = self.tilesets.tile(gid, layer.place)
            if reason := self._why_blocking(layer, walkable, False, tile):
                shaped = tile is not None and tile.has_shapes
                shape = tile.in_cell(self.grid) if tile and shaped else self.grid.cell()
                stamps.append((shape, self.grid.origins(where)))
                self._note_blocking(layer, f"{'tile shapes' if shaped else 'whole tiles'}, {reason}")
        return stamps

    def _read_object(self, entry: Table, layer: Layer, walkable: bool, blocked: bool) -> None:
        number = f"object {entry.integer('id')}" if "id" in entry else entry.place.text.rpartition(", ")[2]
        item, tilesets = self.library.expand(Table(entry.values, layer.place.within(number)))
        name = item.text("name", "")
        item.place = layer.place.within(f"{number} {name!r}" if name else number)
        tile = (
            (tilesets or self.tilesets).tile(item.integer("gid", least=0), item.place)
            if "gid" in item
            else None
        )
        to_screen = translation(*layer.offset) @ self.grid.to_screen
        kind = class_of(item) or (tile.kind if tile else "")
        entity = Entity(
            item.place, name, position_of(item, to_screen), groups=[layer.table.text("name", ""), kind]
        )
        if self.draft.take_cell(name, self._centre(item, tile, to_screen, name), item.place):
            return
        if reason := self._why_blocking(layer, walkable, blocked, tile, item):
            entity.obstacle = self._outline(item, tile, to_screen, solid=True)
            if entity.obstacle.is_empty:
                self.report.warn("skipped, because it has no area", item.place)
            else:
                what = (
                    f"lines {WALL_WIDTH:g} pixel wide" if "gid" not in item and is_line(item) else "objects"
                )
                self._note_blocking(layer, f"{what}, {reason}")
        elif is_line(item) and "gid" not in item:
            self.report.warn("lines outside the blocking layers are not walls", item.place)
        elif walkable:
            entity.area = self._outline(item, tile, to_screen)
            self.draft.ground.append(entity.area)
        elif (name or kind) and "gid" not in item:
            try:
                entity.area = outline_of(item, to_screen, self.report)
            except SceneError as error:
                self.report.warn(f"has no area, because {error.cause}", item.place)
        if name or kind or not entity.obstacle.is_empty:
            self.draft.entities.append(entity)

    def _centre(self, item: Table, tile: Tile | None, to_screen: Array, name: str) -> Array:
        """The middle of a cell that was marked with a shape and not with a point."""
        outline = self._outline(item, tile, to_screen) if name.startswith("cell_") else EMPTY
        return position_of(item, to_screen) if outline.is_empty else np.array(outline.centroid.coords[0])

    def _outline(self, item: Table, tile: Tile | None, to_screen: Array, solid: bool = False) -> Shape:
        """An object's shape. That of a tile is its picture's box or, when `solid`, any collision shapes."""
        if "gid" not in item:
            return outline_of(item, to_screen, self.report)
        size = np.array([item.size("width", 0), item.size("height", 0)])
        size = np.where(size > 0, size, tile.size if tile else self.grid.size)
        anchor = (
            tile.anchor(self.grid) if tile else np.array([0.5 * (self.grid.orientation == "isometric"), 1])
        )
        shape = (
            tile.drawn(size, self.grid) if solid and tile and tile.has_shapes else shapely.box(0, 0, *size)
        )
        return moved(placement_of(item, to_screen) @ translation(*-anchor * size), shape)

    def _why_blocking(
        self, layer: Layer, walkable: bool, blocked: bool, tile: Tile | None, item: Table | None = None
    ) -> str:
        """Why a tile or an object blocks; empty if it does not. The most particular word wins."""
        if self.draft.blocked:
            return "as given" if blocked else ""
        for table in (item, tile.table if tile else None):
            if table is None:
                continue
            properties = properties_of(table)
            if (declared := declared_blocking(properties)) is not None:
                return "by their properties" if declared else ""
            self._warn_of_unread(properties, layer.place)
            if says(class_of(table), BLOCKING) or properties.get("bodyType") == "static":
                return "by their class or body type"
        if item is not None and "".join(words(item.text("name", ""))) in BLOCKING:
            return "by their name"
        if layer.blocks and not walkable:
            return "by the layer's name, class or properties"
        return "as drawn in the tileset" if tile and tile.has_shapes and layer.blocks is not False else ""

    def _warn_of_unread(self, properties: dict[str, Any], place: Place) -> None:
        for key, value in properties.items():
            if _ABOUT_MOVEMENT.intersection(words(key)) or (key == "bodyType" and value != "static"):
                self.report.warn(f"the property {key!r} is not understood", place)

    def _note_blocking(self, layer: Layer, what: str) -> None:
        self.blocking_layers.add(layer.path)
        self.report.note(f"blocked ({what})", layer.place)
