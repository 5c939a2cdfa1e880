"""Finds paths for the agents whose turn it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..components import AnyOf, Area, Body, NavAgent, Obstacle, Position
from ..ecs import World
from ..nav import NOTHING, NavGraph
from ..nav.geometry import Floats, Point
from ..nav.kernels.jit import Array
from ..nav.kernels.lists import PoolFull, with_room
from ..nav.kernels.space import TOUCH
from ..nav.kernels.trips import ANSWER, Fleet, adopt
from ..nav.router import Places, Router
from ..nav.searcher import Routes
from .cohorts import profiles_among
from .ground import Ground


class Planner:
    """One tick's searches. Afterwards `fleet` has the paths, `changed` the rows that got a new one, and
    `lost` the rows whose target is gone."""

    def __init__(self, world: World, fleet: Fleet) -> None:
        self.fleet = fleet
        self.changed: list[int] = []
        self.lost: list[int] = []
        self._world, self._ground = world, world.resource(Ground)

    def plan(self, rows: Array) -> None:
        """Search for these rows, in as few batches as their bodies and targets allow."""
        for profile, group in profiles_among(self._ground, self.fleet.bodies, rows).items():
            graph, solid = self._ground.graph_of(profile), self.fleet.bodies.solid[group]
            self._plan_batch(graph, group[~solid])
            for row in group[solid]:
                with _without(graph, int(self.fleet.bodies.ids[row])):
                    self._plan_batch(graph, np.array([row]))

    def _plan_batch(self, graph: NavGraph, rows: Array) -> None:
        has_point = self.fleet.agents["has_point"][rows]
        if has_point.any():
            self._to_points(graph, rows[has_point])
        by_target: dict[int | AnyOf, list[int]] = {}
        for row in rows[~has_point].tolist():
            target = self._world.get(int(self.fleet.bodies.ids[row]), NavAgent).target
            assert isinstance(target, int | AnyOf)
            by_target.setdefault(target, []).append(row)
        for target, sharing in by_target.items():
            self._to_target(graph, np.array(sharing), list(target) if isinstance(target, AnyOf) else [target])

    def _to_points(self, graph: NavGraph, rows: Array) -> None:
        agents = self.fleet.agents
        goals = np.column_stack([agents["target_x"][rows], agents["target_y"][rows]])
        routes = Router(graph.space, graph.searcher).to_points(self.fleet.bodies.position[rows], goals)
        self.fleet.trips["quarry"][rows] = 0
        self._adopt_for_points(graph, rows, routes, goals, 0.0)

    def _to_target(self, graph: NavGraph, rows: Array, wanted: list[Point | int]) -> None:
        """Plan for rows that share a target which is, or may include, an entity."""
        spots = [spot for place in wanted if (spot := self._spot(graph, place))]
        if not spots:
            self.lost += rows.tolist()
            return
        bodies, router = self.fleet.bodies, Router(graph.space, graph.searcher)
        middles = np.array([spot.outline.mean(axis=0) for spot in spots])
        if len(spots) == 1 and spots[0].kind is Position:
            goals, chosen = np.repeat(middles, len(rows), axis=0), np.zeros(len(rows), np.int64)
            touching = np.where(spots[0].radius > 0, spots[0].radius + bodies.radius[rows], 0.0)
            self._adopt_for_points(
                graph, rows, router.to_points(bodies.position[rows], goals), goals, touching
            )
        else:
            outlines = {
                kind: [spot.outline for spot in spots if spot.kind is kind]
                for kind in (Position, Obstacle, Area)
            }
            places = Places(np.reshape(outlines[Position], (-1, 2)), outlines[Obstacle], outlines[Area])
            routes = router.to_places(bodies.position[rows], places)
            ends = shapely.points(routes.points[routes.first + routes.count - 1])
            chosen = shapely.distance(ends[:, None], [spot.shape for spot in spots]).argmin(axis=1)
            radii = np.array([spot.radius for spot in spots])[chosen]
            touching = np.where(radii > 0, radii + bodies.radius[rows], 0.0)
            corners = np.concatenate([spot.outline for spot in spots])
            hub = (corners.min(axis=0) + corners.max(axis=0)) / 2
            span = np.hypot(*(corners - hub).T).max() + 1.05 * graph.radius
            beyond = np.where(routes.reached, 0.0, shapely.distance(ends, shapely.points(middles[chosen])))
            self._adopt(graph, rows, routes, routes.reached, touching, hub, span + beyond)
        trips, quarry = self.fleet.trips, np.array([spot.entity for spot in spots])[chosen]
        trips["quarry"][rows], trips["homing"][rows] = quarry, len(spots) == 1 and spots[0].kind is Position
        trips["quarry_row"][rows] = np.array(
            [spot.entity and self._world.row(spot.entity) for spot in spots]
        )[chosen]
        trips["quarry_x"][rows], trips["quarry_y"][rows] = bodies.position[trips["quarry_row"][rows]].T

    def _spot(self, graph: NavGraph, place: Point | int) -> "_Spot | None":
        """Where a place is, if it is anywhere."""
        world = self._world
        if not isinstance(place, int):
            return _Spot(Position, np.array([place]))
        if not world.alive(place):
            return None
        at = world.column(Position)[world.row(place)]
        if place in graph.space.obstacles:
            return _Spot(Obstacle, graph.space.obstacles[place], place)
        for kind in (Area, Obstacle):  # An obstacle that does not block this agent is walked into.
            if shaped := world.try_get(place, kind):
                return _Spot(Area, shaped.polygon + at, place)
        if world.has(place, Position):
            return _Spot(Position, at[None].copy(), place, world.column(Body)[world.row(place)])
        return None

    def _adopt_for_points(
        self, graph: NavGraph, rows: Array, routes: Routes, goals: Floats, touching: Any
    ) -> None:
        """A path that ends short of its point still reaches it, if it ends within the distance to arrive at."""
        short = np.hypot(*(routes.points[routes.first + routes.count - 1] - goals).T)
        reaches = short <= self.fleet.agents["arrive_distance"][rows] + touching + TOUCH * graph.space.eps
        self._adopt(graph, rows, routes, reaches, touching - short, goals, short)

    def _adopt(
        self,
        graph: NavGraph,
        rows: Array,
        routes: Routes,
        reaches: Array,
        spare: Any,
        hubs: Floats,
        spans: Any,
    ) -> None:
        answers = np.zeros(len(rows), ANSWER)
        answers["row"], answers["first"], answers["count"] = rows, routes.first, routes.count
        answers["reaches"], answers["spare"] = reaches, spare
        tolls, crossed = np.zeros(len(routes.links)), routes.links != NOTHING
        tolls[crossed] = [graph.links.given[link].cost for link in routes.links[crossed].tolist()]
        while True:
            try:
                adopt(
                    self.fleet,
                    answers,
                    routes.points,
                    routes.links,
                    tolls,
                    routes.cost,
                    graph.space.eps,
                    self._world.tick,
                )
                break
            except PoolFull:
                self.fleet = self.fleet._replace(paths=with_room(self.fleet.paths))
        trips = self.fleet.trips
        trips["hub_x"][rows], trips["hub_y"][rows], trips["hub_radius"][rows] = *hubs.T, spans
        self.changed += rows[answers["changed"]].tolist()


@dataclass
class _Spot:
    """A place as a point to reach (Position), an outline to walk up to (Obstacle) or one to enter (Area)."""

    kind: type
    outline: Floats
    entity: int = 0
    radius: float = 0.0

    @property
    def shape(self) -> Any:
        return shapely.points(self.outline[0]) if self.kind is Position else shapely.polygons(self.outline)


@contextmanager
def _without(graph: NavGraph, entity: int) -> Iterator[None]:
    """An agent's own obstacle never blocks it."""
    polygon = graph.space.obstacles.get(entity)
    if polygon is not None:
        graph.take(entity)
    try:
        yield
    finally:
        if polygon is not None:
            graph.put(entity, polygon)
