"""A map as the readers see it, in shapes and absolute positions, and its conversion to a scene document."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from .art import Lattice, MapArt
from .art_table import art_as_table, as_tuples
from .conventions import Selection
from .model import ImportedMap, MapOptions
from .repair import require_finite
from .report import Place, Report, printable
from .shapes import EMPTY, IDENTITY, Array, Shape, apply, corners, moved, polygons, simple_pieces, union

_CELL_NAME = re.compile(r"cell(_[0-9]{1,9}){5}")
_NEARLY_CELL_NAME = re.compile(r"\s*cell[_ -]*\d+[_ -]\d", re.IGNORECASE)


@dataclass(eq=False)
class Entity:
    """Something on the map. Its position and shapes are absolute; `components` are in their final form."""

    place: Place
    name: str = ""
    position: Array | None = None
    parent: "Entity | None" = None
    groups: list[str] = field(default_factory=list)
    obstacle: Shape = EMPTY
    enabled: bool = True
    area: Shape = EMPTY
    components: dict[str, Any] = field(default_factory=dict)


class Draft:
    """What has been read so far. The zone will be the `cells` if any, else the `ground` less the `walls`.

    Coordinates are rounded to `decimals` places, which takes the noise of rotations out of pixels.
    """

    def __init__(self, path: Path, options: MapOptions, decimals: int | None = 6) -> None:
        self.place = Place(path)
        self.report = Report(path)
        self.walkable = Selection("walkable", options.walkable)
        self.blocked = Selection("blocked", options.blocked)
        self.ground: list[Shape] = []
        self.walls: list[Shape] = []
        self.entities: list[Entity] = []
        self.cells: dict[str, Array] = {}
        self.art: MapArt | None = None
        self._cell_size = options.cell_size
        self.decimals = decimals

    def take_cell(self, name: str, position: Array, place: Place) -> bool:
        """Make a corridor cell of a point if its name is that of one, and say whether it was."""
        if not _CELL_NAME.fullmatch(name):
            if _NEARLY_CELL_NAME.match(name):
                self.report.warn("not a corridor cell, which is named cell_ID_LEFT_UP_RIGHT_DOWN", place)
            return False
        if name in self.cells:
            raise place.error(f"there are two cells named {name!r}")
        self.cells[name] = position
        return True

    def require_selections_found(self, kind: str) -> None:
        """Refuse a name in the options that matched nothing of this `kind`."""
        self.walkable.require_all_found(self.place, kind)
        self.blocked.require_all_found(self.place, kind)

    def finish(
        self, view: dict[str, Any], cell_size: tuple[float, float] | None = None, to_scene: Array = IDENTITY
    ) -> ImportedMap:
        """The scene, with everything put through `to_scene`. The options' cell size wins over the map's."""
        if self.cells:
            zone = self._corridors(self._cell_size or cell_size)
        else:
            zone = {"polygons": [self._polygon(part) for part in self._open_ground(to_scene)]}
            if self._cell_size:
                self.report.warn("--cell-size has no effect, because no point is named like cell_1_0_0_2_0")
        writer = _EntityWriter(self.report, to_scene, self.decimals)
        for entity in self.entities:
            writer.write(entity)
        art = {"art": art_as_table(_moved_art(self.art, to_scene))} if self.art else {}
        return self.report.deliver(view=view, zone=zone, entity=writer.tables, **art)

    def _corridors(self, size: tuple[float, float] | None) -> dict[str, Any]:
        if size is None:
            raise self.place.error("the map has corridor cells but no cell size; give --cell-size W H")
        if not all(0 < side < math.inf for side in size):
            raise self.place.error(f"the cell size must be positive, not {size}")
        self.report.note(f"walkable: {len(self.cells)} corridor cells of {size[0]:g} x {size[1]:g}")
        if self.ground:
            self.report.warn("the corridor cells are the zone, so the map's other ground is not walkable")
        # Nothing can be cut out of a corridor zone, so the walls stand on it.
        self.entities += [Entity(self.place, obstacle=part) for part in polygons(union(self.walls))]
        cells = {name: _listed(point, self.decimals) for name, point in self.cells.items()}
        return {"cells": cells, "cell_size": list(size)}

    def _open_ground(self, to_scene: Array) -> list[shapely.Polygon]:
        ground = union(self.ground)
        if ground.is_empty:
            raise self.place.error("nothing in the map is walkable: what was taken as ground has no area")
        if self.walls:
            ground = ground.difference(union(self.walls))
        if self.decimals is not None:
            ground = moved(to_scene, ground)
            require_finite(shapely.get_coordinates(ground), self.place)
            ground = shapely.set_precision(ground, 10.0**-self.decimals)
        if ground.is_empty:
            raise self.place.error("walls cover all of the ground; name the ones that block with --blocked")
        return polygons(ground)

    def _polygon(self, polygon: shapely.Polygon) -> Any:
        outline, *holes = (_listed(corners(ring), self.decimals) for ring in shapely.get_rings(polygon))
        return {"outline": outline, "holes": holes} if holes else outline


class _EntityWriter:
    """Writes entities as the tables of a scene document: relative, uniquely named, one ring a shape."""

    def __init__(self, report: Report, to_scene: Array, decimals: int | None) -> None:
        self.tables: list[dict[str, Any]] = []
        self._report = report
        self._to_scene = to_scene
        self._decimals = decimals
        self._written: dict[Entity | None, tuple[str, Array]] = {None: ("", np.zeros(2))}
        self._uses: dict[tuple[str, str], int] = {}

    def write(self, entity: Entity) -> None:
        """Write an entity, after those of its ancestors that are not written yet."""
        if entity in self._written:
            return
        if entity.parent is not None:
            self.write(entity.parent)
        parent, parent_origin = self._written[entity.parent]
        origin = parent_origin
        if entity.position is not None:
            origin = require_finite(apply(self._to_scene, entity.position), entity.place)
            origin = np.array(_listed(origin, self._decimals))
        name = self._unique(parent, entity)
        path = f"{parent}/{name}" if parent else name
        self._written[entity] = (path, origin)
        groups = [group for group in dict.fromkeys(printable(g).strip() for g in entity.groups) if group]
        shared = {"groups": groups} if groups else {}
        table: dict[str, Any] = {key: text for key, text in (("name", name), ("parent", parent)) if text}
        table |= shared
        if entity.position is not None or parent:
            table["Position"] = _listed(origin - parent_origin, self._decimals)
        shapes = self._shapes(entity, origin)
        if len(shapes) <= 1:
            self.tables.append(table | entity.components | (shapes[0] if shapes else {}))
        elif name:
            self.tables.append(table | entity.components)
            self.tables += [{"parent": path, "Position": [0.0, 0.0]} | shape for shape in shapes]
        else:
            self.tables += [table | shape for shape in shapes]

    def _unique(self, parent: str, entity: Entity) -> str:
        wanted = printable(entity.name).replace("/", "_").strip()
        name = wanted = wanted.replace(".", "_") if wanted in (".", "..") else wanted
        while name and (parent, name) in self._uses:
            self._uses[parent, wanted] += 1
            name = f"{wanted} {self._uses[parent, wanted]}"
        self._uses[parent, name] = 1
        if name != wanted:
            self._report.note("numbered, because the name is taken", entity.place)
        return name

    def _shapes(self, entity: Entity, origin: Array) -> list[dict[str, Any]]:
        switch = {} if entity.enabled else {"enabled": False}
        obstacles = self._rings(entity.obstacle, origin, entity.place)
        areas = self._rings(entity.area, origin, entity.place)
        if len(areas) > 1:
            self._report.warn("an area with holes or separate parts became several areas", entity.place)
        return [{"Obstacle": {"polygon": ring} | switch} for ring in obstacles] + [
            {"Area": {"polygon": ring}} for ring in areas
        ]

    def _rings(self, shape: Shape, origin: Array, place: Place) -> list[Any]:
        if shape.is_empty:
            return []
        to_local = self._to_scene.copy()
        to_local[:2, 2] -= origin
        shape = moved(to_local, shape)
        require_finite(shapely.get_coordinates(shape), place)
        if self._decimals is not None:
            shape = shapely.set_precision(shape, 10.0**-self._decimals)
        if shape.is_empty:
            self._report.warn("skipped, because it has no area", place)
        return [_listed(corners(piece.exterior), self._decimals) for piece in simple_pieces(shape)]


def _moved_art(art: MapArt, transform: Array) -> MapArt:
    def turned(vectors: Any) -> Any:
        return as_tuples(np.reshape(vectors, (-1, 2)) @ transform[:2, :2].T)

    if np.array_equal(transform, IDENTITY):
        return art
    layers = []
    for layer in art.layers:
        old = layer.lattice
        origin = as_tuples(apply(transform, old.origin))
        lattice = Lattice(origin, turned(old.steps), turned(old.stagger), turned(old.outline))
        tiles = tuple(replace(tile, corners=turned(tile.corners)) for tile in layer.tiles)
        layers.append(replace(layer, lattice=lattice, tiles=tiles))
    return replace(art, layers=tuple(layers))


def _listed(points: Array, decimals: int | None) -> Any:
    """Points as plain lists. Adding zero turns -0.0 into 0.0."""
    return ((points if decimals is None else points.round(decimals)) + 0.0).tolist()
