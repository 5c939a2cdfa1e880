"""The visibility graph on show. It is the viewer's own copy, so that looking cannot change a run."""

from typing import Any, NamedTuple

import numpy as np

from ..components import Link, Obstacle
from ..ecs import World
from ..nav import NavGraph, Zone
from ..nav.geometry import Floats
from ..systems.shared.floors import WorldFloors
from . import palette
from .meshes import Drawing
from .sketch import Sketch
from .watch import Watch, outline

_FLASH_SECONDS = 1.5
_MOST_FLASHES = 8
_MIXER = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93], np.uint64)


class Flash(NamedTuple):
    """The edges that one patch added and dropped."""

    drawing: Drawing
    time: float


class GraphView:
    """The graph for one radius and set of layers, patched as the world is edited."""

    def __init__(
        self, world: World, zone: Zone, radius: float, layers: int, origin: Floats, floor: int = 0
    ) -> None:
        self._world, self._origin, self._layers, self._floor = world, origin, layers, floor
        self.key = (zone, radius, layers)
        self._watches = Watch(world, Obstacle), Watch(world, Link)
        standing = [entity for entity in sorted(self._watches[0].changes()) if self._counts(entity, Obstacle)]
        self._graph = NavGraph(zone, [outline(world, entity, Obstacle) for entity in standing], radius)
        self._obstacles = {entity: index for index, entity in enumerate(standing)}
        self._links: dict[int, int] = {}
        self._flashes: list[Flash] = []
        self._lines, self._nodes = Drawing(), Drawing()
        self.added = self.dropped = 0
        self._patch()
        self._show(self._graph.edges())

    def draw(self, uniforms: dict[str, Any], zoom: float, now: float) -> None:
        """Draw the edges, and over them those that have lately been added or dropped."""
        if self._patch():
            self._flash(self._graph.edges(), now)
        # The more edges cross each pixel, the fainter they are, so that they never become a solid patch.
        crossings = self._length / (self._graph.zone.area * zoom)
        opacity = min(max(0.3 / (crossings + 0.6), 0.01), 0.42)
        self._lines.draw(uniforms | {"opacity": opacity})
        self._nodes.draw(uniforms | {"opacity": min(3 * opacity, 1)})
        self._flashes = [each for each in self._flashes[-_MOST_FLASHES:] if now - each.time < _FLASH_SECONDS]
        for flash in self._flashes:
            flash.drawing.draw(uniforms | {"opacity": 1 - ((now - flash.time) / _FLASH_SECONDS) ** 2})

    def close(self) -> None:
        """Stop listening to the world."""
        for watch in self._watches:
            watch.close()

    def _counts(self, entity: int, kind: type[Obstacle | Link]) -> bool:
        part = self._world.try_get(entity, kind)
        floors = self._world.resource(WorldFloors)
        if part is None or not (part.enabled and part.layers & self._layers):
            return False
        own, ends = floors.of(entity), (part.start, part.end) if isinstance(part, Link) else [(0, 0)]
        return all((floors.number(end[2]) if len(end) == 3 else own) == self._floor for end in ends)

    def _patch(self) -> bool:
        world, graph = self._world, self._graph
        obstacles, links = (sorted(watch.changes()) for watch in self._watches)
        for entity in obstacles:
            if entity in self._obstacles:
                graph.remove_obstacle(self._obstacles.pop(entity))
            if self._counts(entity, Obstacle):
                self._obstacles[entity] = graph.add_obstacle(outline(world, entity, Obstacle))
        for entity in links:
            if entity in self._links:
                graph.remove_link(self._links.pop(entity))
            if self._counts(entity, Link):
                (start, end), link = outline(world, entity, Link), world.get(entity, Link)
                self._links[entity] = graph.add_link(start, end, link.cost, link.two_way)
        return bool(obstacles or links)

    def _flash(self, edges: Floats, now: float) -> None:
        old, new = _fingerprints(self.edges), _fingerprints(edges)
        added, dropped = edges[~np.isin(new, old)], self.edges[~np.isin(old, new)]
        self.added, self.dropped = len(added), len(dropped)
        sketch = Sketch(self._origin)
        for changed, colour in ((dropped, palette.BAD), (added, palette.GOOD)):
            sketch.lines(changed, palette.faded(colour, min(9 / np.sqrt(len(changed) + 1), 0.95)), 1.4)
        self._flashes.append(Flash(Drawing(sketch), now))
        self._show(edges)

    def _show(self, edges: Floats) -> None:
        self.edges, self._length = edges, float(np.hypot(*(edges[:, 1] - edges[:, 0]).T).sum())
        lines, nodes = Sketch(self._origin), Sketch(self._origin)
        lines.lines(edges, palette.GRAPH, 1)
        corners = np.unique(edges.reshape(-1, 2).view(complex)).view(float).reshape(-1, 2)
        nodes.discs(corners, palette.GRAPH, pixels=1.4)
        self._lines.upload(lines)
        self._nodes.upload(nodes)


def _fingerprints(edges: Floats) -> Any:
    """One number for each edge, since numbers are much quicker to match up than rows."""
    bits = edges.reshape(-1, 4).view(np.uint64)
    return (bits ^ bits >> np.uint64(31)) @ _MIXER
