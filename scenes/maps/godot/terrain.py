"""The ground of a Godot scene: its navigation regions and tiles, or the best that can be made of the rest."""

import numpy as np

from ..draft import Draft
from ..mosaic import Mason
from ..report import Place
from ..shapes import EMPTY, Array, Shape, filled, moved, polygons, surroundings, union
from .outlines import seams
from .tiles import TileLayer


class Terrain:
    """Gathers ground while the tree is read, and settles the zone at the end."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._report = draft, draft.report
        self._mason = Mason()
        self._layers: list[tuple[TileLayer, Array]] = []

    @property
    def tile_size(self) -> tuple[float, float] | None:
        """The size of the first tile map's cells, as they stand in the scene."""
        if not self._layers:
            return None
        layer, transform = self._layers[0]
        width, height = (layer.size * np.hypot(*transform[:2, :2])).round(6).tolist()
        return width, height

    def add_ground(self, area: Shape, what: str, place: Place) -> None:
        """Make an area walkable."""
        if not area.is_empty:
            self._draft.ground.append(area)
            self._report.note(f"walkable ({what})", place)

    def add_tiles(self, layer: TileLayer, transform: Array, walkable: bool, blocked: bool) -> None:
        """Take a layer's shapes. One that was chosen by name and has no such shapes counts cell by cell."""
        self._layers.append((layer, transform))
        if walkable or (layer.navigates and not self._draft.walkable and not blocked):
            area, what = self._lay(layer, [stamp.navigation for stamp in layer.stamps], walkable)
            self.add_ground(moved(transform, area), what, layer.place)
        shapes = [stamp.collision for stamp in layer.stamps]
        if blocked or (layer.collides and not self._draft.blocked):
            area, what = self._lay(layer, shapes, blocked)
            if not area.is_empty:
                self._draft.walls.append(moved(transform, area))
                self._report.note(f"blocked ({what})", layer.place)
        elif not all(shape.is_empty for shape in shapes):
            cause = "--blocked does not list it" if layer.collides else "its collisions are switched off"
            self._report.warn(f"left open, because {cause}", layer.place)

    def settle(self, has_3d: bool) -> None:
        """Join the regions or, if there are none, find other ground."""
        draft = self._draft
        if strips := seams(draft.ground, draft.place):
            draft.ground += strips
            self._report.warn("gaps of up to a pixel between regions were closed, as Godot does")
        if draft.ground or draft.cells or draft.walkable:
            return
        solid = [shape for shape in draft.walls + [e.obstacle for e in draft.entities] if not shape.is_empty]
        if floor := self._painted_floor():
            draft.ground += floor
            self._fall_back("the painted tiles and what they enclose")
        elif solid:
            draft.ground.append(surroundings(solid))
            self._fall_back("the bounding box of what blocks, with a margin of a tenth")
        elif has_3d:
            raise draft.place.error("this is a 3D scene, and only 2D nodes are read")
        else:
            raise draft.place.error(
                "there is no ground: the scene has no navigation region, tile map, static body or "
                "corridor cell; open a level that has one, or name a Polygon2D or Area2D with --walkable"
            )

    def _painted_floor(self) -> list[Shape]:
        """The painted tiles and what they enclose, less the scraps that lie behind the walls' shapes."""
        painted, floor = [], []
        for layer, transform in self._layers:
            cells = [layer.cell if s.collision.is_empty and not s.scene else EMPTY for s in layer.stamps]
            floor.append(moved(transform, self._lay(layer, cells, False)[0]))
            painted.append(moved(transform, self._lay(layer, [EMPTY] * len(cells), True)[0]))
        rooms, open_tiles = filled(union(painted)).difference(union(self._draft.walls)), union(floor)
        return [room for room in polygons(rooms) if room.relate_pattern(open_tiles, "2********")]

    def _fall_back(self, ground: str) -> None:
        self._report.note(f"walkable: {ground}")
        self._report.warn("there is no navigation polygon, so the ground is a guess; --walkable names it")

    def _lay(self, layer: TileLayer, shapes: list[Shape], or_cells: bool) -> tuple[Shape, str]:
        what = "tile shapes"
        if or_cells and all(shape.is_empty for shape in shapes):
            shapes, what = [layer.cell] * len(layer.stamps), "tiles"
        stamps = [(shape, stamp.origins) for shape, stamp in zip(shapes, layer.stamps, strict=True)]
        return self._mason.lay(stamps, layer.place), what
