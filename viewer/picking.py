"""Which entity is under a pixel."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import shapely

from ..components import Area, Body, Link, Obstacle, Region
from ..nav.geometry import Point
from .camera import RISE
from .watch import outline

if TYPE_CHECKING:
    from .painter import Painter

_SLACK = 5  # pixels by which a click may miss
_PAWN_HEIGHT = 3.0  # in radii


def entity_at(painter: Painter, pixel: Point) -> int | None:
    """The sprite or the agent under a pixel; or else the obstacle, link, area or region."""
    found = painter.art.entity_at(painter.camera.to_ground(pixel))
    if found is None and "agents" in painter.layers:
        found = _agent_at(painter, pixel)
    for kind, layer in ((Obstacle, "obstacles"), (Link, "links"), (Area, "areas"), (Region, None)):
        if found is None and (layer is None or layer in painter.layers):
            found = shape_at(painter, pixel, kind)
    return found


def agents_within(painter: Painter, corner: Point, opposite: Point) -> list[int]:
    """The agents that stand in a box of pixels."""
    agents = painter.agents
    agents.refresh()
    pixels = painter.camera.to_screen(agents.places[agents.rows])
    inside = (pixels >= np.minimum(corner, opposite)) & (pixels <= np.maximum(corner, opposite))
    return painter.world.ids[agents.rows[inside.all(axis=1)]].tolist()


def shape_at(painter: Painter, pixel: Point, kind: type[Obstacle | Area | Region | Link]) -> int | None:
    """The entity whose component of this kind shows at a pixel. A raised building counts up to its roof."""
    world, camera, hits = painter.world, painter.camera, []
    point, slack = camera.to_ground(pixel), _SLACK / camera.zoom
    nearer = camera.to_ground((pixel[0], pixel[1] - RISE * camera.zoom)) - point  # for each unit of height
    hidden = painter.stage.unseen()
    for entity, part in world.query(kind):
        if hidden[world.row(entity)]:
            continue
        points = outline(world, entity, kind)
        height = part.height if isinstance(part, Obstacle) and part.enabled and painter.raised else 0
        sight = np.array([point, point + nearer * height])
        if (points.min(axis=0) - slack > sight.max(axis=0)).any():
            continue
        shape = shapely.multipoints(points) if kind is Link else shapely.polygons(points)
        miss = shapely.distance(shape, shapely.linestrings(sight) if height else shapely.points(point))
        if miss <= slack:
            hits.append((miss, camera.to_screen(points)[:, 1].min() if height else np.inf, -entity))
    return -min(hits)[2] if hits else None


def _agent_at(painter: Painter, pixel: Point) -> int | None:
    agents, camera = painter.agents, painter.camera
    agents.refresh()
    rows = np.concatenate([agents.rows, agents.markers])
    radii = painter.world.column(Body)[rows] * camera.zoom
    offsets = pixel - camera.to_screen(agents.places[rows])
    if painter.raised:
        offsets[:, 1] -= offsets[:, 1].clip(0, (_PAWN_HEIGHT - 1) * np.maximum(radii, 3))
    misses = np.hypot(*offsets.T) - radii
    return int(painter.world.ids[rows[misses.argmin()]]) if len(rows) and misses.min() <= _SLACK else None
