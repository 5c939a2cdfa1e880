"""The visibility graph: shortest paths through a zone that is built on and torn down."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np
import shapely

from .cheapest import Planner
from .geometry import Floats, as_number, as_point, as_points, as_polygon, as_rate, as_size
from .graph.links import Link, Links
from .graph.visibility import VisibilityGraph
from .jit import Array
from .jit.lists import resized
from .path import Path
from .planar import Box, box_of
from .search import Places, Router, Routes, StandingQueries
from .search.landmark_choice import FEWEST_NODES, choose_landmarks, no_landmarks
from .search.landmarks import LANDMARKS, measure_nodes
from .search.searcher import Searcher
from .search.tree import Roadmap
from .space.free_space import FreeSpace, Obstacles
from .space.inflate import NOTHING
from .space.walls import TOUCH
from .terrain import Patch, TerrainMap
from .zone.zone import Zone

_NO_SLOTS = np.zeros(0, np.int64)


class NavGraph:
    """Shortest paths for a body of one radius. Each edit patches the graph in place and counts at once.

    `obstacles` are polygons, which get the ids 0, 1, 2 and so on, or a mapping from ids to polygons.

    >>> graph = NavGraph(Zone.from_polygons([[(0, 0), (10, 0), (10, 10), (0, 10)]]))
    >>> wall = graph.add_obstacle([(4, 0), (5, 0), (5, 5), (4, 5)])
    >>> graph.find_path((1, 1), (8, 1)).points.tolist()
    [[1.0, 1.0], [4.0, 5.0], [5.0, 5.0], [8.0, 1.0]]
    >>> graph.remove_obstacle(wall)
    >>> graph.find_path((1, 1), (8, 1)).length
    7.0
    """

    read_only = False
    """Whether it is a world's graph, which only that world's components may change."""

    def __init__(self, zone: Zone, obstacles: Obstacles = (), radius: float = 0) -> None:
        self.space = FreeSpace(zone, obstacles, radius)
        self._next_obstacle, self._next_link = max(self.space.obstacles, default=-1) + 1, 0
        self.terrain, self._next_terrain = TerrainMap(self.space), 0
        self._visibility = VisibilityGraph(self.space)
        self._landmarks = no_landmarks(self._visibility)
        if shapely.get_num_coordinates(zone.shape) >= FEWEST_NODES:
            empty = FreeSpace(zone, (), radius)
            lines = VisibilityGraph(empty) if self.space.obstacles else self._visibility.copy(empty)
            self._landmarks = choose_landmarks(lines)
        self._levels = np.zeros((0, LANDMARKS), np.int32)
        self._start_searching()
        self._patched(np.flatnonzero(self._visibility.arrays.nodes["cos"]))  # An unused slot is all zeros.

    @property
    def zone(self) -> Zone:
        """The ground under the graph."""
        return self.space.zone

    @property
    def radius(self) -> float:
        """How far paths keep from everything."""
        return self.space.radius

    def find_path(self, start: Any, goal: Any) -> Path:
        """The cheapest path between two points. A blocked start moves to the nearest free point."""
        x, y = as_point(start, "start")
        goal_x, goal_y = as_point(goal, "goal")
        found = self._searcher.one(x, y, goal_x, goal_y, self._at_corners)
        if found is None:
            return self.find_paths([(x, y)], [(goal_x, goal_y)])[0]
        return self._path(*found, True)

    def find_paths(self, starts: Any, goals: Any, *, threads: int = 1) -> list[Path]:
        """A path for each start and its goal. Starts that have the same goal share one search.
        More `threads` give the same paths sooner."""
        if not isinstance(threads, int) or threads < 1:
            raise ValueError(f"threads must be a whole number from 1, not {threads!r}")
        starts, goals = as_points(starts, "starts"), as_points(goals, "goals")
        if len(starts) != len(goals):
            raise ValueError(f"there are {len(starts)} starts but {len(goals)} goals")
        return self._paths(self._corner_router.to_points(starts, goals, threads), starts, goals)

    def find_nearest(self, start: Any, points: Any = (), areas: Iterable[Any] = ()) -> Path:
        """The cheapest path to any of some points or into any of some polygons, in one search."""
        starts = np.array([as_point(start, "start")])
        places = Places(
            as_points(points), areas=[as_polygon(area, f"area {n}") for n, area in enumerate(areas)]
        )
        if not len(places.points) and not places.areas:
            raise ValueError("find_nearest needs at least one point or area")
        return self._paths(self._corner_router.to_places(starts, places), starts, None)[0]

    def add_obstacle(self, polygon: Any) -> int:
        """Block a polygon, and return its id."""
        self._check_editable("spawn an entity with an Obstacle")
        obstacle = self._next_obstacle
        self.put(obstacle, as_polygon(polygon, "the obstacle"))
        return obstacle

    def remove_obstacle(self, obstacle: int) -> None:
        """Free what an obstacle blocked."""
        self._check_editable("despawn the entity, or disable its Obstacle")
        if obstacle not in self.space.obstacles:
            raise KeyError(f"the graph has no obstacle {obstacle!r}: it was removed or never added")
        self.take(obstacle)

    def add_link(self, start: Any, end: Any, cost: float | None = None, two_way: bool = True) -> int:
        """Join two points, and return the link's id. `cost` is a length to walk, by default its own."""
        self._check_editable("spawn an entity with a Link")
        start, end = as_point(start, "the link's start"), as_point(end, "the link's end")
        link = self._next_link
        cost = math.dist(start, end) if cost is None else as_size(cost, "the link's cost")
        self.put_link(link, Link(start, end, cost, bool(two_way)))
        return link

    def remove_link(self, link: int) -> None:
        """Take a link away."""
        self._check_editable("despawn the entity, or disable its Link")
        if link not in self.links.given:
            raise KeyError(f"the graph has no link {link!r}: it was removed or never added")
        self.take_link(link)

    def add_terrain(self, polygon: Any, cost: float, priority: float = 0) -> int:
        """Make each unit of length within a polygon cost `cost`, where bare ground costs 1, and return the
        patch's id. Where patches overlap the highest `priority` counts, then the dearest."""
        self._check_editable("spawn an entity with a Terrain")
        cost, priority = as_rate(cost, "the terrain's cost"), as_number(priority, "the terrain's priority")
        key = self._next_terrain
        self.put_terrain(key, Patch(as_polygon(polygon, "the terrain"), cost, priority, 1 / cost))
        return key

    def remove_terrain(self, terrain: int) -> None:
        """Take a patch of terrain away."""
        self._check_editable("despawn the entity, or remove its Terrain")
        if terrain not in self.terrain.given:
            raise KeyError(f"the graph has no terrain {terrain!r}: it was removed or never added")
        self.take_terrain(terrain)

    def edges(self) -> Floats:
        """The (n, 2, 2) end points of the edges, for drawing and tests. Which are kept is not promised."""
        return self._visibility.segments()

    def copy(self) -> Self:
        """An equal graph that can be edited on its own. This is much cheaper than a build."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), read_only=False)
        twin.space, twin._levels = self.space.copy(), self._levels.copy()
        twin._visibility = self._visibility.copy(twin.space)
        twin.terrain = self.terrain.copy(twin.space)
        twin._start_searching()
        twin.links = self.links.copy(twin._visibility)
        twin._patched(_NO_SLOTS)
        return twin

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what the graph was made from, which is far smaller than the graph."""
        state = self.links.given, self._next_obstacle, self._next_link, self.terrain.given, self._next_terrain
        return type(self), (self.zone, self.space.obstacles, self.radius), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        links, self._next_obstacle, self._next_link = state[:3]
        terrain, self._next_terrain = state[3:] or ({}, 0)  # The first release pickled no terrain.
        for key, patch in terrain.items():
            self.put_terrain(key, patch)
        for key, link in links.items():
            self.put_link(key, link)

    # For the systems, which check their polygons and choose their ids themselves, and ask `router` for
    # batches of routes that a body can walk.

    def standing_queries(self, count: int) -> StandingQueries:
        """Queries that keep their goals while their starts move."""
        return StandingQueries(self._searcher, count)

    def catch_up(self) -> None:
        """Do now what edits to terrain leave for the next query."""
        if self._searcher.by_cost:
            self._planner.catch_up()

    @contextmanager
    def trying(self, put: Mapping[int, Floats] = {}, take: Iterable[int] = ()) -> Iterator[Self]:
        """Add some obstacles and remove others, until the block ends."""
        with ExitStack() as undo:
            for obstacle in take:
                if (polygon := self.space.obstacles.get(obstacle)) is not None:
                    self.take(obstacle)
                    undo.callback(self.put, obstacle, polygon)
            for obstacle, polygon in put.items():
                self.put(obstacle, polygon)
                undo.callback(self.take, obstacle)
            yield self

    def put(self, obstacle: int, polygon: Floats) -> None:
        """Add a checked polygon under an unused id."""
        outline = self.space.put(obstacle, polygon)
        self._next_obstacle = max(self._next_obstacle, obstacle + 1)
        self._patched(self._visibility.cover(outline), outline.box)

    def take(self, obstacle: int) -> None:
        """Remove an obstacle that is there."""
        outline = self.space.take(obstacle)
        self._visibility.uncover(obstacle, outline.box, outline.walls)
        self._patched(_NO_SLOTS, outline.box)

    def put_link(self, key: int, link: Link) -> None:
        """Add a checked link under an unused id."""
        self._next_link = max(self._next_link, key + 1)
        self._patched(self.links.put(key, link))
        self._link_changed(link)

    def take_link(self, key: int) -> None:
        """Remove a link that is there."""
        self._link_changed(self.links.take(key))
        self._patched(_NO_SLOTS)

    def put_terrain(self, key: int, patch: Patch) -> None:
        """Add a checked patch under an unused id."""
        self._next_terrain = max(self._next_terrain, key + 1)
        self.terrain.put(key, patch)
        if self._planner.is_spun:
            self._planner.changed(box_of(patch.polygon))
        self._choose_search()

    def take_terrain(self, key: int) -> None:
        """Remove a patch that is there."""
        self._planner.changed(self.terrain.take(key))
        self._choose_search()

    def _link_changed(self, link: Link) -> None:
        for box in self.links.boxes_of(link):
            self._planner.changed(box)

    def _choose_search(self) -> None:
        """Bare, flat ground gets the exact search."""
        self._searcher.by_cost = self._planner.answer if self.terrain.given else None
        self._searcher.holder = None
        if not self._searcher.by_cost:
            self._planner.forget()

    def _check_editable(self, instead: str) -> None:
        if self.read_only:
            raise ValueError(f"this graph belongs to a world: {instead}, or edit a copy() of the graph")

    def _start_searching(self) -> None:
        self.links, self._at_corners = Links(self._visibility), self.radius == 0
        self._searcher = Searcher(
            Roadmap(self.space.arrays, self._visibility.arrays, self._landmarks, self._levels, _NO_SLOTS)
        )
        self._planner = Planner(self._visibility, self.terrain)
        self._choose_search()
        self._corner_router = Router(self.space, self._searcher, self._at_corners)
        self.router = Router(self.space, self._searcher)

    def _patched(self, new_slots: Array, box: Box | None = None) -> None:
        """Bring all that a search reads up to date with an edit."""
        links, exits = self.links, _NO_SLOTS
        if links.given:
            moved = []
            for key in links.near(box) if box else []:
                self._link_changed(links.given[key])
                moved.append(links.put(key, links.take(key)))
            new_slots, exits = np.concatenate([new_slots, *moved]), links.exits()
        graph, landmarks = self._visibility.arrays, self._landmarks
        if landmarks.unit:
            if len(self._levels) < len(graph.nodes):
                self._levels = resized(self._levels, len(graph.nodes))
            memory = self._searcher.memory
            measure_nodes(landmarks, memory.scanner, graph.nodes, new_slots, memory.walks, self._levels)
        self._searcher.use(Roadmap(self.space.arrays, graph, landmarks, self._levels, exits))
        self._planner.exits = exits
        if box:
            self._planner.changed(box)

    def _paths(self, routes: Routes, starts: Floats, goals: Floats | None) -> list[Path]:
        """Routes as paths. An end that only touches a wall is given back as it came."""
        points, last = routes.points, routes.first + routes.count - 1
        for rows, inward, given in ((routes.first, 1, starts), (last, -1, goals)):
            if given is not None:
                off = np.hypot(*(points[rows] - given).T)
                touching = (off > 0) & (off <= TOUCH * self.space.eps) & (routes.count > 1)
                rows, beside = rows[touching], points[rows[touching] + inward]
                before = np.hypot(*(points[rows] - beside).T)
                points[rows] = given[touching]
                routes.cost[touching] += np.hypot(*(points[rows] - beside).T) - before
        spans = zip(
            routes.first.tolist(),
            (last + 1).tolist(),
            routes.cost.tolist(),
            routes.reached.tolist(),
            strict=True,
        )
        return [
            self._path(points[a:b], routes.links[a:b], max(cost, 0.0), reached)
            for a, b, cost, reached in spans
        ]

    def _path(self, points: Floats, links: Array, cost: float, reached: bool) -> Path:
        length, crossings = cost, _crossings(links) if self.links.given else ()
        if self._searcher.by_cost:
            corners = points.tolist()
            legs = list(map(math.dist, corners, corners[1:]))
            for index, link in crossings:
                legs[index] = self.links.given[link].cost
            length = math.fsum(legs)
        return Path(points.copy(), length, reached, crossings, cost)

    def __repr__(self) -> str:
        return f"<NavGraph of radius {self.radius:g} with {len(self.space.obstacles)} obstacles>"


def _crossings(links: Array) -> tuple[tuple[int, int], ...]:
    return tuple((index - 1, link) for index, link in enumerate(links.tolist()) if link != NOTHING)
