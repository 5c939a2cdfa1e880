"""Turns any starts and goals into searches between free places, and finds where to go with no way."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from ..geometry import Floats
from ..jit import Array
from ..space.boundary import SEGMENT, TIE
from ..space.free_space import FreeSpace
from ..space.walls import TOUCH
from .reach import first_reachable
from .routes import Routes
from .searcher import Searcher, point_goals

# In buckets. Each look round a goal costs as much as a hundred walls do, so the first is not too small.
_FIRST_REACH = 5


@dataclass
class Places:
    """Goals of which a route takes the nearest: (n, 2) `points`, `solids` to walk up to, `areas` to enter.

    A point that is not free still counts if the nearest free one is within its `leeway`.
    """

    points: Floats
    solids: list[Floats] = field(default_factory=list)
    areas: list[Floats] = field(default_factory=list)
    leeway: Floats | float = 0.0

    def middles(self) -> Floats:
        """One point for each place."""
        return np.vstack([self.points, *(polygon.mean(axis=0) for polygon in self.solids + self.areas)])


class Router:
    """Answers batches of queries by the rules for blocked starts and goals that cannot be reached.

    With `at_corners`, routes bend at the corners themselves; otherwise on the skin, where a body can walk.
    """

    def __init__(self, space: FreeSpace, searcher: Searcher, at_corners: bool = False) -> None:
        self._space, self._searcher, self._at_corners = space, searcher, at_corners

    def to_points(self, starts: Floats, goals: Floats, threads: int = 1) -> Routes:
        """A route from each start to its own goal. Starts that have the same goal share one search."""
        origins, ends = self._space.settle(starts), self._space.settle(goals)
        routes = Routes.standing(origins.points)
        if not np.isfinite(origins.moved + ends.moved).all():
            return routes
        order = np.lexsort(goals.T)
        opens_run = np.append(True, (np.diff(goals[order], axis=0) != 0).any(axis=1))[: len(order)]
        run = np.maximum.accumulate(np.arange(len(order)) * opens_run)
        found = self._searcher.each(
            origins.points[order], point_goals(ends.points[order]), run, self._at_corners, threads
        )
        routes.update(order, found)
        unsure = (found.count == 0) | ends.tied[order]
        for first in np.unique(run[unsure]):
            group, goal = order[unsure & (run == first)], order[first]
            first_try = self._nearest_free(goals[goal], ends.moved.item(goal)) if ends.tied[goal] else None
            routes.update(group, self._as_near_as_can_be(origins.points[group], goals[goal], first_try))
        routes.reached = np.hypot(*(routes.ends - goals).T) <= TOUCH * self._space.eps
        return routes

    def to_places(self, starts: Floats, places: Places) -> Routes:
        """A route from each start to the nearest of some places, in one search."""
        origins = self._space.settle(starts)
        routes = Routes.standing(origins.points)
        if not np.isfinite(origins.moved).all():
            return routes
        for area in places.areas:
            routes.reached |= shapely.contains_xy(shapely.polygons(area), *origins.points.T)
        away, goals = np.flatnonzero(~routes.reached), self.goals_of(places)
        if len(goals):
            found = self._searcher.many(origins.points[away], goals, 0, len(goals), self._at_corners)
            routes.update(away, found)
            away = away[found.count == 0]
        middles = places.middles()
        floors = self._space.zone.floors
        here, there = (floors.in_plan(each) if floors else each for each in (origins.points[away], middles))
        choice = np.linalg.norm(here[:, None] - there, axis=2).argmin(axis=1)
        for place in np.unique(choice):
            group = away[choice == place]
            routes.update(group, self._as_near_as_can_be(origins.points[group], middles[place], None))
        return routes

    def goals_of(self, places: Places) -> Array:
        """The free points and segments at which a route to some places may end, in order of coordinates."""
        space, roadmap = self._space, self._searcher.roadmap
        settled = space.settle(places.points)
        points = [settled.points[settled.moved <= places.leeway + TOUCH * space.eps]]
        outlines = [space.skin_of(space.grow(solid)[0]) for solid in places.solids]
        landings = np.column_stack([roadmap.graph.nodes[axis][roadmap.exits] for axis in "xy"])
        for area in map(shapely.Polygon, places.areas):
            # A route ends a hair inside an area, so that whoever walks it has entered; or where a link lands.
            outlines += _segments_round(area.buffer(-4 * TOUCH * space.eps, join_style="mitre"))
            points.append(landings[shapely.contains_xy(area, *landings.T)])
        parts = space.free_parts(np.concatenate([np.zeros(0, SEGMENT), *outlines]))
        ends = np.vstack([*points, parts.view(float).reshape(-1, 2)])
        return np.unique(np.concatenate([point_goals(ends), parts]))

    def _as_near_as_can_be(self, starts: Floats, goal: Floats, first_try: Floats | None) -> Routes:
        """Routes to the reachable points nearest a goal, which reach nothing themselves."""
        routes, waiting = Routes.standing(starts), np.arange(len(starts))
        if first_try is not None:
            found = self.between(starts, first_try)
            routes.update(waiting[found.count > 0], found.among(found.count > 0))
            waiting = waiting[found.count == 0]
        while len(waiting):
            found = self.between(starts[waiting], self._nearest_on_any_floor(starts[waiting[0]], goal))
            # Those who can walk to a point that the first can are on its island, and can get no nearer.
            alike = found.count > 0
            if alike[0]:
                on_foot = found.among(alike).ends_on_foot
                alike[alike] = (on_foot == on_foot[0]).all(axis=1)
                routes.update(waiting[alike], found.among(alike))
            waiting = waiting[1:][~(alike & alike[0])[1:]]
        routes.reached[:] = False
        return routes

    def between(self, starts: Floats, ends: Floats) -> Routes:
        """Routes from free starts to the nearest of some free points. One with no way has no waypoints."""
        return self._searcher.many(starts, point_goals(ends), 0, len(ends), self._at_corners)

    def connects(self, starts: Floats, goals: Floats) -> Array:
        """Whether there is a way from each free start to its own free goal. It spares the search for where
        to go instead."""
        origins, ends = self._space.settle(starts).points, point_goals(self._space.settle(goals).points)
        return self._searcher.each(origins, ends, np.arange(len(starts)), self._at_corners, 1).count > 0

    def _boundary_near(self, goal: Floats, reach: float) -> tuple[Floats, Floats]:
        """The nearest point of each free stretch of skin near a goal, and its distance; nearest first."""
        space = self._space
        parts = space.free_parts(space.skin_of(space.walls_near(goal[0], goal[1], reach + TIE * space.eps)))
        starts, ends = parts.view(float).reshape(-1, 2, 2).transpose(1, 0, 2)
        steps = ends - starts
        along = ((goal - starts) * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-300)
        points = starts + steps * np.clip(along, 0, 1)[:, None]
        away = np.hypot(*(points - goal).T)
        order = np.lexsort((points[:, 1], points[:, 0], away))
        order = order[away[order] <= reach]
        return points[order], away[order]

    def _nearest_free(self, goal: Floats, away: float) -> Floats | None:
        points, _ = self._boundary_near(goal, away + TIE * self._space.eps)
        return points if len(points) else None

    def _nearest_on_any_floor(self, start: Floats, goal: Floats) -> Floats:
        """Like `_nearest_reachable`, on the goal's floor; or, if none of that can be reached, as seen from
        above."""
        points, floors = self._nearest_reachable(start, goal), self._space.zone.floors
        if not floors or floors.floor_at(points)[0] == floors.floor_at(goal[None])[0]:
            return points
        found, spot = [], floors.in_plan(goal[None])[0]
        for floor in range(len(floors.names)):
            below = floors.on_sheet(spot, floor)
            there = self._space.contains([below])[0] and self.between(start[None], below[None]).reached[0]
            found.append(self._space.nearest([below]) if there else self._nearest_reachable(start, below))
        points = np.vstack(found)
        away = np.hypot(*(floors.in_plan(points) - spot).T)
        return points[away <= away.min() + TIE * self._space.eps]

    def _nearest_reachable(self, start: Floats, goal: Floats) -> Floats:
        """Points that are equally near a goal, among which are all the nearest that a start can reach."""
        roadmap, tie = self._searcher.roadmap, TIE * self._space.eps
        reached, queue = (
            np.zeros(len(roadmap.graph.nodes), bool),
            np.empty(len(roadmap.graph.nodes), np.int64),
        )
        tried, reach, limit = -1.0, _FIRST_REACH * roadmap.space.grid.size, float(np.hypot(*(start - goal)))
        while tried < limit:
            points, away = self._boundary_near(goal, min(reach, limit) + tie)
            new = (away > tried) & (away <= reach)
            scanner = self._searcher.memory.scanner
            index = first_reachable(
                roadmap.space, roadmap.graph, scanner, start[0], start[1], points[new], reached, queue
            )
            if index < new.sum():
                return points[(away >= away[new][index]) & (away <= away[new][index] + tie)]
            tried, reach = reach, 2 * reach
        return start[None]


def _segments_round(shape: shapely.Geometry) -> list[Array]:
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shape)))
    return [np.hstack([corners[:-1], corners[1:]]).view(SEGMENT).ravel() for corners in rings]
