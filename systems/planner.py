"""Finds paths for the agents whose turn it is."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import shapely

from ..components import AnyOf, NavAgent, Obstacle, Position
from ..ecs import World
from ..nav import NOTHING, NavGraph
from ..nav.geometry import LARGEST, Floats, Point, as_point
from ..nav.kernels.jit import Array
from ..nav.kernels.lists import PoolFull, with_room
from ..nav.kernels.space import TOUCH
from ..nav.kernels.trips import ANSWER, Fleet, adopt
from ..nav.router import Router, ends_of
from ..nav.searcher import Routes
from .cohorts import profiles_among
from .ground import Ground
from .spots import Spot, places_of, spots_of, touching


class Planner:
    """One tick's searches. Afterwards `fleet` has the paths, `changed` the rows that got a new one,
    `lost` the rows whose target is gone, and `targets` those that were more than a point."""

    def __init__(self, world: World, fleet: Fleet) -> None:
        self.fleet = fleet
        self.changed: list[int] = []
        self.lost: list[int] = []
        self.targets: list[Any] = []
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
        sharing: dict[tuple[Any, float], list[int]] = {}
        for row in rows[~has_point].tolist():
            agent = self._world.get(int(self.fleet.bodies.ids[row]), NavAgent)
            sharing.setdefault((agent.target, agent.arrive_distance), []).append(row)
        for (target, _), group in sharing.items():
            self.targets.append(target)
            self._to_target(graph, np.array(group), target if isinstance(target, AnyOf) else [target])

    def _to_points(self, graph: NavGraph, rows: Array) -> None:
        agents = self.fleet.agents
        goals = np.column_stack([agents["target_x"][rows], agents["target_y"][rows]])
        if not np.abs(goals).max() < LARGEST:  # A column takes what an attribute would refuse.
            for entity, goal in zip(self.fleet.bodies.ids[rows].tolist(), goals.tolist(), strict=True):
                as_point(goal, f"the target of entity {entity}")
        self._to_goals(graph, rows, goals, 0.0)
        self.fleet.trips["quarry"][rows] = 0

    def _to_target(self, graph: NavGraph, rows: Array, wanted: Iterable[Point | int | None]) -> None:
        """Plan for rows that share an arrive distance and a target which is, or may include, an entity."""
        spots = spots_of(self._world, graph, wanted)
        if not spots:
            self.lost += rows.tolist()
            return
        if not all(np.abs(spot.outline).max() < LARGEST for spot in spots):
            return  # They wait until the zone's constraint has put their target back.
        homing = len(spots) == 1 and spots[0].kind is Position
        if homing:
            chosen = np.zeros(len(rows), np.int64)
            reach = touching(self.fleet.bodies.radius[rows], spots[0].radius)
            self._to_goals(graph, rows, spots[0].outline[chosen], reach)
        else:
            chosen = self._to_nearest(graph, rows, spots)
        quarries = np.array([spot.entity for spot in spots])[chosen]
        quarry_rows = np.array([spot.entity and self._world.row(spot.entity) for spot in spots])[chosen]
        trips, places = self.fleet.trips, np.where(quarries > 0, self.fleet.bodies.position[quarry_rows].T, 0)
        trips["quarry"][rows], trips["quarry_row"][rows], trips["homing"][rows] = (
            quarries,
            quarry_rows,
            homing,
        )
        trips["quarry_x"][rows], trips["quarry_y"][rows] = places

    def _to_goals(self, graph: NavGraph, rows: Array, goals: Floats, reach: Any) -> None:
        """Plan for each row's way to its own point, which it has reached when within `reach`."""
        routes = Router(graph.space, graph.searcher).to_points(self.fleet.bodies.position[rows], goals)
        short = np.hypot(*(ends_of(routes) - goals).T)
        self._adopt(graph, rows, routes, reach - short, goals, short)

    def _to_nearest(self, graph: NavGraph, rows: Array, spots: list[Spot]) -> Array:
        """Plan for the way to the nearest of some spots, and return which that is for each row."""
        radii = self.fleet.bodies.radius[rows]
        places = places_of(spots, self.fleet.agents["arrive_distance"][rows[0]], radii.min())
        routes = Router(graph.space, graph.searcher).to_places(self.fleet.bodies.position[rows], places)
        ends = np.asarray(shapely.points(ends_of(routes)))
        # A body is at a building when it stands on the margin that its graph keeps round it.
        margins = [1.05 * graph.radius * (spot.kind is Obstacle) for spot in spots]
        gaps = np.maximum(shapely.distance(ends[:, None], [spot.shape for spot in spots]) - margins, 0)
        spares = touching(radii[:, None], np.array([spot.radius for spot in spots])) - gaps
        chosen = spares.argmax(axis=1)
        corners = np.concatenate([spot.outline for spot in spots])
        hub = (corners.min(axis=0) + corners.max(axis=0)) / 2
        span = np.hypot(*(corners - hub).T).max() + 1.05 * graph.radius
        self._adopt(graph, rows, routes, spares.max(axis=1), hub, span + gaps[np.arange(len(rows)), chosen])
        return chosen

    def _adopt(
        self, graph: NavGraph, rows: Array, routes: Routes, spare: Floats, hubs: Floats, spans: Floats
    ) -> None:
        """Give rows their routes. `spare` is how far before its end a route is at its target: negative if it
        ends short, which still reaches the target if it is within the distance to arrive at."""
        answers = np.zeros(len(rows), ANSWER)
        answers["row"], answers["first"], answers["count"] = rows, routes.first, routes.count
        answers["reaches"] = self.fleet.agents["arrive_distance"][rows] + spare >= -TOUCH * graph.space.eps
        answers["spare"] = spare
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
