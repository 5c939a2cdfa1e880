"""A map's layers of tiles and images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ecs import World
from ...nav.geometry import Floats
from ...scenes import art_of
from ...scenes.maps.art import ArtLayer, Tile
from ..camera import Camera
from .atlas import Atlas
from .owners import Owners
from .quads import QUAD, QuadMesh

_MOST_REPEATS = 128  # of an image, each way from the middle of the view


class Layer:
    """The QUADs of one layer's pictures, as they stand at some time."""

    def __init__(self, world: World, layer: ArtLayer, atlas: Atlas, origin: Floats) -> None:
        self.art, self._atlas, self._origin = layer, atlas, origin
        self._animated = [index for index, tile in enumerate(layer.tiles) if tile.frames]
        self._steps = dict.fromkeys(self._animated, 0)
        self.complete = True
        """Whether all of its images were found."""
        shapes = [self._shape(tile) for tile in layer.tiles]
        pictured = np.array([shape is not None for shape in shapes], bool)[layer.indices]
        self.indices = layer.indices[pictured]
        table = np.array([np.zeros((), QUAD) if shape is None else shape for shape in shapes], QUAD)
        self.quads = table[self.indices]
        places = layer.lattice.positions(layer.cells[pictured]) - origin
        starts = np.array([tile.corners[0] for tile in layer.tiles], float).reshape(-1, 2)
        self.quads["start"] = places + starts[self.indices]
        self.quads["foot"] = self.quads["start"] + self.quads["down"] + self.quads["across"] / 2
        self.owners = Owners(
            world, [layer.tiles[index] for index in self.indices] if layer.kind == "objects" else []
        )
        self._mesh, self._stale = QuadMesh(atlas), True

    def animate(self, time: float) -> None:
        """Show each animated tile's frame for a time."""
        for index in self._animated:
            tile = self.art.tiles[index]
            ends = np.cumsum([frame.seconds for frame in tile.frames])
            step = int(np.searchsorted(ends, time % ends[-1], "right")) if ends[-1] > 0 else 0
            if step != self._steps[index]:
                self._steps[index], frame = step, tile.frames[step]
                if found := self._source(frame.image, frame.source, tile):
                    chosen, self._stale = self.indices == index, True
                    self.quads["page"][chosen], self.quads["source"][chosen] = found

    def draw(self, uniforms: dict[str, Any], camera: Camera, time: float, places: Floats) -> None:
        """Draw it, shifted for its parallax."""
        self.animate(time)
        shift = camera.centre * np.subtract(1, self.art.parallax)
        if any(self.art.repeat) and len(self.quads):
            self._mesh.upload(self._repeated(camera, shift))
        elif self._stale or self.owners.entities.any():
            self._mesh.upload(self.owners.placed(self.quads, places)[0])
        self._stale = False
        pixel = camera.to_screen(self._origin + shift).tolist()
        self._mesh.draw(uniforms | {"screen": [*pixel, *camera.size]})

    def _shape(self, tile: Tile) -> NDArray[Any] | None:
        picture = tile.frames[0] if tile.frames else tile
        found = self._source(picture.image, picture.source, tile) if picture.image else None
        if found is None:
            self.complete &= not picture.image
            return None
        (page, source), (start, right, _, below) = found, np.array(tile.corners)
        width, height = (1, 1) if tile.source[2] else source[2:]  # or else the corners are one pixel's
        colour = np.clip([*self.art.tint[:3], self.art.opacity * tile.opacity], 0, 1) * 255
        sides = (right - start) * width, (below - start) * height
        return np.array((start, start, *sides, source, colour.round(), page), QUAD)

    def _source(
        self, image: str, source: tuple[float, ...], tile: Tile
    ) -> tuple[int, tuple[float, ...]] | None:
        patch = self._atlas.patch(image, tile.transparent)
        if patch is None:
            return None
        x, y, width, height = source if source[2] else (0, 0, patch.width, patch.height)
        if min(x, y) < 0 or x + width > patch.width or y + height > patch.height:
            return None
        return patch.page, (patch.x + x, patch.y + y, width, height)

    def _repeated(self, camera: Camera, shift: Floats) -> NDArray[Any]:
        """Copies of an image layer's one picture, enough to fill the view."""
        quad, (width, height) = self.quads[0], camera.size
        sides = np.array([quad["across"], quad["down"]], float)
        view = camera.to_ground([(0, 0), (width, 0), (0, height), (width, height)]) - self._origin - shift
        reach = np.floor((view - quad["start"]) @ np.linalg.pinv(sides))
        middle = reach.mean(axis=0).round()
        reach = reach.clip(middle - _MOST_REPEATS, middle + _MOST_REPEATS) * self.art.repeat
        spans = (np.arange(low, high + 1) for low, high in zip(reach.min(0), reach.max(0), strict=True))
        offsets = np.stack(np.meshgrid(*spans), axis=-1).reshape(-1, 2) @ sides
        copies = np.repeat(self.quads[:1], len(offsets))
        copies["start"] += offsets
        return copies


class MapLayers:
    """A map's art, by when it is drawn: `below` the entities, `among` them by depth, and `above` them.

    Tile objects are among them. A layer with the custom property `above` is above, and so are all after it.
    """

    def __init__(self, world: World, atlas: Atlas, origin: Floats) -> None:
        art = art_of(world)
        self.below: list[Layer] = []
        self.among: list[Layer] = []
        self.above: list[Layer] = []
        layers = [Layer(world, each, atlas, origin) for each in art.layers if each.visible]
        flat = [index for index, each in enumerate(layers) if each.art.kind != "objects"]
        roof = next(
            (index for index, each in enumerate(layers) if each.art.properties.get("above")), len(layers)
        )
        floor = max((index for index in flat if index < roof), default=-1)
        for index, layer in enumerate(layers):
            standing = index > floor and tuple(layer.art.parallax) == (1, 1)
            (self.above if index >= roof else self.among if standing else self.below).append(layer)
        self.covers = all(each.complete for each in layers) and any(
            len(layers[index].quads) for index in flat
        )
        """Whether it shows the ground and the walls, so that their shapes need not be drawn."""
        self.background = tuple(bytes.fromhex(art.background[1:])[-3:])
