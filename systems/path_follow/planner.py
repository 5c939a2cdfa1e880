"""Finds paths for the agents whose turn it is."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import shapely

from ...components import Obstacle, Position
from ...components.targets import Target, places_in
from ...ecs import World
from ...nav.follow import TO_POINT, Bypass, PathFollower
from ...nav.geometry import LARGEST, Floats, Ints, as_point
from ...nav.patched_graph import PatchedGraph
from ...nav.search import Router, Routes
from ..nav_graph import NavGraphSystem
from ..shared.blockers import Blockers
from ..shared.body_classes import BodyClasses
from ..shared.destinations import Destination, by_order, destinations_of, places_of, touching
from ..shared.floors import WorldFloors
from ..shared.hulls import Hulls
from .repeats import digest_of

AnyRouter = Router | Bypass


class Planner:
    """One tick's searches. Afterwards `changed` has the rows that got a new path, `lost` the rows whose
    target is gone, and `targets` those that were more than a point."""

    def __init__(self, world: World, follower: PathFollower, threads: int = 1) -> None:
        self.changed: list[int] = []
        self.lost: list[int] = []
        self.targets: list[Any] = []
        self._world, self._follower, self._hulls = world, follower, world.resource(Hulls)
        self._floors, self._threads = world.resource(WorldFloors), threads
        self._bodies, self._settings = follower.agents.bodies, follower.agents.settings

    def plan(self, rows: Ints) -> None:
        """Search for these rows, in as few batches as their bodies and targets allow."""
        for body_class, group in self._world.resource(BodyClasses).among(rows).items():
            graph = self._world.system(NavGraphSystem)._graph_of(body_class)
            for party, barriers, links in self._world.resource(Blockers).shunned_by(self._follower, group):
                with graph.trying(put=barriers, shut=links) if barriers or links else nullcontext():
                    self._plan_class(graph, party)

    def _plan_class(self, graph: PatchedGraph, group: Ints) -> None:
        solid, blocked = self._bodies.solid[group], self._follower.trips["blockers"][group] != 0
        if len(carriers := self._hulls.carriers()):
            solid |= np.isin(group, carriers)
        blocked &= ~solid
        self._plan_batch(graph, graph.router, group[~solid & ~blocked])
        with Bypass(graph) as bypass:
            for party, ids, polygons in self._world.resource(Blockers).in_the_way_of(group[blocked]):
                bypass.avoid(ids, polygons)
                self._plan_batch(graph, bypass, party)
        for row in group[solid]:  # An agent's own obstacles never block it.
            with graph.trying(take=self._hulls.of(row)):
                self._plan_batch(graph, graph.router, np.array([row]))

    def _plan_batch(self, graph: PatchedGraph, router: AnyRouter, rows: Ints) -> None:
        has_point = self._settings["has_point"][rows]
        if has_point.any():
            self._to_points(graph, router, rows[has_point])
        for (target, _), party in by_order(self._world, rows[~has_point]).items():
            self.targets.append(target)
            self._to_target(graph, router, party, target)

    def _to_points(self, graph: PatchedGraph, router: AnyRouter, rows: Ints) -> None:
        goals = np.column_stack([self._settings["target_x"][rows], self._settings["target_y"][rows]])
        if not np.abs(goals).max() < LARGEST:  # A column takes what an attribute would refuse.
            for entity, goal in zip(self._bodies.ids[rows].tolist(), goals.tolist(), strict=True):
                as_point(goal, f"the target of entity {entity}")
        places = self._floors.targets(rows)
        floors = self._floors.floor_at(places)
        self._to_goals(graph, router, rows, places, 0.0, goals)
        nothing = np.zeros_like(rows)
        self._follower.set_targets(rows, nothing, nothing, False, np.where(floors, -floors, TO_POINT))

    def _to_target(self, graph: PatchedGraph, router: AnyRouter, rows: Ints, target: Target) -> None:
        """Plan for rows that share an arrive distance and a target which is, or may include, an entity."""
        destinations = destinations_of(self._world, graph, places_in(target), self._hulls.of(rows[0]))
        if not destinations:
            self.lost += rows.tolist()
            return
        if not all(np.abs(each.outline).max() < LARGEST for each in destinations):
            return  # They wait until the zone's constraint has put their target back.
        homing = len(destinations) == 1 and destinations[0].kind is Position
        if homing:
            chosen = np.zeros(len(rows), np.int64)
            goals = destinations[0].outline[chosen]
            reach = touching(self._bodies.radius[rows], destinations[0].radius)
            self._to_goals(graph, router, rows, goals, reach, self._floors.in_plan(goals))
        else:
            chosen = self._to_nearest(graph, router, rows, destinations)
        targets = np.array([each.entity for each in destinations])
        target_rows = np.array([each.entity and self._world.row(each.entity) for each in destinations])
        order = digest_of(self._world, target, self._settings["arrive_distance"].item(rows[0]))
        self._follower.set_targets(rows, targets[chosen], target_rows[chosen], homing, order)

    def _to_goals(
        self, graph: PatchedGraph, router: AnyRouter, rows: Ints, goals: Floats, reach: Any, hubs: Floats
    ) -> None:
        """Plan for each row's way to its own point of the sheet, which it has reached when within `reach`.
        `hubs` are the same points in plan."""
        routes = router.to_points(self._floors.positions(rows), goals, self._threads)
        short = np.hypot(*(routes.ends - goals).T)
        self._adopt(graph, rows, routes, reach - short, hubs, short)

    def _to_nearest(
        self, graph: PatchedGraph, router: AnyRouter, rows: Ints, destinations: list[Destination]
    ) -> Ints:
        """Plan for the way to the nearest of some destinations, and return which that is for each row."""
        radii, arrive_distance = self._bodies.radius[rows], self._settings["arrive_distance"][rows[0]]
        places, starts = places_of(destinations, arrive_distance, radii.min()), self._floors.positions(rows)
        routes, ranged = router.to_places(starts, places), [each.ranged for each in destinations]
        if all(ranged) and len(shut_out := np.flatnonzero(~routes.reached)):
            middles = np.array([each.middle for each in destinations])
            nearest = np.linalg.norm(starts[shut_out, None] - middles, axis=2).argmin(axis=1)
            routes.update(shut_out, router.to_points(starts[shut_out], middles[nearest]))
        ends = np.asarray(shapely.points(routes.ends))
        # A body is at a building when it stands on the margin that its graph keeps round it.
        margins = [1.05 * graph.radius * (each.kind is Obstacle) for each in destinations]
        gaps = np.maximum(shapely.distance(ends[:, None], [each.shape for each in destinations]) - margins, 0)
        spares = touching(radii[:, None], np.array([each.radius for each in destinations])) - gaps
        spares -= arrive_distance * np.array(ranged)  # To stop short would be to stop out of range.
        chosen = spares.argmax(axis=1)
        corners = self._floors.in_plan(np.concatenate([each.extent for each in destinations]))
        hub = (corners.min(axis=0) + corners.max(axis=0)) / 2
        span = np.hypot(*(corners - hub).T).max() + 1.05 * graph.radius
        self._adopt(graph, rows, routes, spares.max(axis=1), hub, span + gaps[np.arange(len(rows)), chosen])
        return chosen

    def _adopt(
        self, graph: PatchedGraph, rows: Ints, routes: Routes, spare: Floats, hubs: Floats, spans: Floats
    ) -> None:
        self.changed += self._follower.adopt(graph, rows, routes, spare, self._world.tick).tolist()
        self._follower.set_goal_circle(rows, hubs, spans)
