"""The shortest paths from agents that wander off them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.lib.recfunctions import structured_to_unstructured

from ...components import Area, Body, NavAgent, NavLayers, Position
from ...ecs import World
from ...nav import NOTHING, NavGraph
from ...nav.geometry import Floats
from ...nav.kernels.jit import Array
from ...nav.kernels.learners import read_ways, same_builds
from ...nav.kernels.routes import QUERY
from ...nav.kernels.shore import SEGMENT
from ...nav.kernels.space import TOUCH
from ...nav.router import Places, Router, ends_of
from ...nav.searcher import point_goals
from ...systems.cohorts import bodies_of, profiles_among
from ...systems.ground import Ground
from ...systems.spots import Spot, places_of, spots_of, touching
from .learners import Flags, Ids

_WATCHED = ("arrive_distance", "target_x", "target_y")  # A write to their columns sends no signal.


@dataclass(slots=True)
class Ways:
    """The shortest path from each of n places."""

    directions: Floats
    lengths: Floats
    spare: Floats
    """How long a path may be when one has arrived; minus infinity if it does not reach the target."""
    links: list[tuple[int, float, Floats]]
    """For each whose first leg ends at a link: its index, how far the link is, and where it leads."""


class Guide:
    """Finds the ways of some agents to their targets, from wherever they stand.

    Where those ways may end is worked out once, so that each step costs one search kernel for each size of
    body. A guide must be replaced when an agent is given a target, or when it no longer `serves`.
    """

    def __init__(self, world: World, rows: Ids) -> None:
        self._world, self._ground = world, world.resource(Ground)
        self._ground.catch_up()
        self._parties: list[_Party] = []
        self.spaces = []
        indices = np.zeros(world.capacity, np.int64)
        indices[rows] = np.arange(len(rows))
        for profile, group in profiles_among(self._ground, bodies_of(world), rows).items():
            graph = self._ground.graph_of(profile)
            self.spaces.append((graph.space, indices[group]))
            self._parties.append(_Party(world, graph, group, indices[group]))
        quarries = sorted({entity for party in self._parties for entity in party.quarries})
        self._quarries = np.array([world.row(entity) for entity in quarries], np.int64)
        self._position = world.column(Position)
        self._spots = self._position[self._quarries]
        self._outlines = [
            (area, area.polygon) for entity in quarries if (area := world.try_get(entity, Area))
        ]
        self._revisions = world.revision, self._ground.revision
        agents, radius, layers = world.column(NavAgent), world.column(Body), world.column(NavLayers)
        builds = np.column_stack([*(agents[name][rows] for name in _WATCHED), radius[rows], layers[rows]])
        self._builds = agents, radius, layers, rows, builds

    def serves(self) -> bool:
        """Whether the ground, the bodies and their targets are as they were."""
        self._ground.catch_up()
        if self._revisions != (self._world.revision, self._ground.revision) or not same_builds(*self._builds):
            return False
        return not len(self._quarries) or (
            np.array_equal(self._position[self._quarries], self._spots)
            and all(area.polygon is polygon for area, polygon in self._outlines)
        )

    def ways(self, positions: Floats) -> Ways:
        """The ways from a position for each agent."""
        count = len(positions)
        if len(self._parties) == 1 and len(self._parties[0].members) == count:
            return self._parties[0].ways(positions)
        ways = Ways(np.zeros((count, 2)), np.zeros(count), np.full(count, -np.inf), [])
        for party in self._parties:
            members = party.members
            found = party.ways(positions[members])
            ways.directions[members], ways.lengths[members] = found.directions, found.lengths
            ways.spare[members] = found.spare
            ways.links.extend((members[index], away, end) for index, away, end in found.links)
        return ways


class _Party:
    """The agents that share a graph and have somewhere to go, each with a standing query for its way."""

    def __init__(self, world: World, graph: NavGraph, rows: Ids, indices: Ids) -> None:
        self._graph, self._router = graph, Router(graph.space, graph.searcher)
        targets = list(_targets_of(world, graph, rows))
        self.quarries = {spot.entity for _, spots in targets for spot in spots if spot.entity}
        """The entities that are targets."""
        bound = world.column(NavAgent)["has_point"][rows]
        for sharing, _ in targets:
            bound[sharing] = True
        self.members, rows, member_of = indices[bound], rows[bound], np.cumsum(bound) - 1
        agents = world.column(NavAgent)[rows]
        self._points = np.column_stack([agents["target_x"], agents["target_y"]])
        self._margins = agents["arrive_distance"] + TOUCH * graph.space.eps
        self._places: list[tuple[Ids, Places]] = []
        for sharing, spots in targets:
            members = member_of[sharing]
            radii = world.column(Body)[rows[members]]
            self._margins[members] += touching(radii, min(spot.radius for spot in spots))
            if len(spots) == 1 and spots[0].kind is Position:
                self._points[members] = spots[0].outline
            else:
                places = places_of(spots, agents["arrive_distance"][members].min(), radii.min())
                self._places.append((members, places))
        self._areas = [
            (members, shapely.polygons(area)) for members, places in self._places for area in places.areas
        ]
        self._goals, self._spare = np.zeros(0, SEGMENT), self._margins.copy()
        self._queries = np.zeros(len(rows), QUERY)
        self._starts = structured_to_unstructured(self._queries[["x", "y"]])  # a view
        self._aim(world.column(Position)[rows], np.ones(len(rows), bool))

    def ways(self, positions: Floats) -> Ways:
        """The ways from a position for each member."""
        ways, unanswered = self._search(positions)
        if unanswered:  # Someone stands outside free space, or a teleport or a link has cut it off.
            starts = self._graph.space.settle(positions).points
            ways, unanswered = self._search(starts)
            if unanswered:
                self._aim(starts, self._queries["count"] < 1)
                ways, _ = self._search(starts)
                self._spare[self._queries["count"] < 1] = -np.inf
        for members, area in self._areas:  # A search would lead out to the edge.
            inside = members[shapely.contains_xy(area, *positions[members].T)]
            ways.directions[inside], ways.lengths[inside], ways.spare[inside] = 0, 0, self._margins[inside]
        return ways

    def _search(self, starts: Floats) -> tuple[Ways, int]:
        graph, queries, count = self._graph, self._queries, len(starts)
        self._starts[:] = starts
        points, links = graph.searcher.again(queries, self._goals)
        ahead = _links_ahead(queries, points, links) if graph.links.given else []
        ways = Ways(np.empty((count, 2)), np.empty(count), self._spare, ahead)
        return ways, read_ways(queries, points, ways.directions, ways.lengths)

    def _aim(self, starts: Floats, asking: Flags) -> None:
        """Give some members their goals: the target's own, or with no way there the nearest point."""
        to_point = asking.copy()
        for members, places in self._places:
            to_point[members] = False
            if asking[members].any():
                self._aim_at_places(starts, members[asking[members]], places)
        if to_point.any():
            ends = ends_of(self._router.to_points(starts[to_point], self._points[to_point]))
            spare = self._margins[to_point] - np.hypot(*(ends - self._points[to_point]).T)
            self._spare[to_point] = np.where(spare >= 0, spare, -np.inf)
            self._give_each(to_point, ends)

    def _aim_at_places(self, starts: Floats, group: Ids, places: Places) -> None:
        routes, goals = self._router.to_places(starts[group], places), self._router.goals_of(places)
        led = routes.reached & (len(goals) > 0)
        self._give_all(group[led], goals)
        self._give_each(group[~led], ends_of(routes)[~led])
        self._spare[group] = np.where(routes.reached, self._margins[group], -np.inf)

    def _give_each(self, members: Array, points: Floats) -> None:
        self._give_all(members, point_goals(points))
        self._queries["first_goal"][members] += np.arange(len(points))
        self._queries["goal_count"][members] = 1

    def _give_all(self, members: Array, goals: Array) -> None:
        self._queries["first_goal"][members] = len(self._goals)
        self._queries["goal_count"][members] = len(goals)
        self._goals = np.concatenate([self._goals, goals])


def _targets_of(world: World, graph: NavGraph, rows: Ids) -> Iterator[tuple[Ids, list[Spot]]]:
    """Each target of some rows that is no plain point and is still there, with those who share it."""
    agents = world.column(NavAgent)[rows]
    quarry = agents["target_entity"]
    sharing: dict[Any, Any] = {
        (entity,): np.flatnonzero(quarry == entity) for entity in np.unique(quarry[quarry > 0]).tolist()
    }
    for index in np.flatnonzero(~agents["has_point"] & (quarry == 0)).tolist():
        if target := world.get(int(world.ids[rows[index]]), NavAgent).target:
            sharing.setdefault(target, []).append(index)
    for wanted, indices in sharing.items():
        if spots := spots_of(world, graph, wanted):
            yield np.asarray(indices), spots


def _links_ahead(queries: Array, points: Floats, links: Array) -> list[tuple[int, float, Floats]]:
    """The answers whose first leg is a link, or ends at one."""
    answered = np.flatnonzero(queries["count"] > 1)
    first = queries["first"][answered]
    start = first + ((links[first + 1] == NOTHING) & (queries["count"][answered] > 2))
    ahead = links[start + 1] != NOTHING
    away = np.hypot(*(points[start] - points[first]).T)
    return list(zip(answered[ahead].tolist(), away[ahead].tolist(), points[start[ahead] + 1], strict=True))
