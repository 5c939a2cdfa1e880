"""Where the names of entities are written."""

import numpy as np

from ..components import Area, Body, Link, Obstacle, Position, Region, Terrain
from ..ecs import Name, World
from .camera import Camera
from .floors import Stage
from .sketch import Sketch
from .watch import Watch, outline

_SHAPES = (Obstacle, Area, Region, Terrain, Link)
_MOST_NAMES = 150
_DROP = 12  # pixels from a body's edge down to its name


class Names:
    """Writes a name in the middle of its entity's shape or roof, or else just below its body."""

    def __init__(self, world: World, stage: Stage) -> None:
        self._world, self._stage = world, stage
        self._watches = [Watch(world, kind) for kind in _SHAPES]
        self._middles: dict[int, tuple[float, ...]] = {}  # x, y and height

    def sketch(self, sketch: Sketch, camera: Camera) -> None:
        """Add the names that are in view, those of shapes first."""
        world = self._world
        self._catch_up()
        rows = world.rows(Name)
        rows = rows[~self._stage.unseen()[rows]]
        shaped = np.any([world.mask(kind)[rows] for kind in _SHAPES], axis=0)
        shapes, bodies = rows[shaped], rows[~shaped & world.mask(Position)[rows]]
        middles = np.reshape([self._middles[entity] for entity in world.ids[shapes].tolist()], (-1, 3))
        pixels = camera.to_screen(world.interpolated(Position)[bodies])
        pixels[:, 1] -= _DROP + world.column(Body)[bodies] * camera.zoom
        places = np.concatenate([middles, np.pad(camera.to_ground(pixels), ((0, 0), (0, 1)))])
        entities = world.ids[np.concatenate([shapes, bodies])].tolist()
        for index in np.flatnonzero(camera.sees(places[:, :2]))[:_MOST_NAMES]:
            sketch.text(places[index], world.get(entities[index], Name).text)

    def close(self) -> None:
        """Stop listening to the world."""
        for watch in self._watches:
            watch.close()

    def _catch_up(self) -> None:
        world = self._world
        for entity in {entity for watch in self._watches for entity in watch.changes()}:
            self._middles.pop(entity, None)
            if kind := next((kind for kind in _SHAPES if world.has(entity, kind)), None):
                height = getattr(world.get(entity, kind), "height", 0.0)
                self._middles[entity] = (*outline(world, entity, kind).mean(axis=0).tolist(), height)
