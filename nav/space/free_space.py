"""Where a body of one radius can stand."""

import copy
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from ..geometry import Floats, Ints, as_points, as_polygons, as_size
from ..jit import Array
from ..jit.grid import grid_over
from ..jit.lists import PoolFull, empty_lists, gather, with_room
from ..planar import Box
from ..zone.zone import Zone
from . import boundary
from .inflate import NODE, NOTHING, RING, WALL, ZONE, Growth, inflate
from .walls import TOUCH, Space, add_walls, cast_rays, mark_free, remove_walls

Obstacles = Iterable[Any] | Mapping[int, Any]

# A round corner turns at most this much at a node, which keeps its polygon within 1.05 radii.
_ROUND_TURN = math.radians(35)
# Round a point-sized body, a corner needs a second node only when it is sharp.
_SHARP_TURN = math.radians(119)
# The skin stands this many eps off the walls: no simple ratio, so no line between nodes meets a wall's end.
_SKIN = 0.7390851332
_CORNERS_A_BUCKET = 2.5
_FEWEST_BUCKETS = 1600  # leaves room for what is built later


class Outline(NamedTuple):
    """An obstacle grown by the radius: its WALLs, its NODEs, and a box round both."""

    walls: Array
    nodes: Array
    box: Box


class Settled(NamedTuple):
    """Points moved to free space, how far each moved, and whether another place was as near."""

    points: Floats
    moved: Floats
    tied: NDArray[np.bool_]


class FreeSpace:
    """The zone less the obstacles, less a margin of `radius` round both.

    A graph's `space` answers questions about it. Edit it through its graph.
    """

    def __init__(self, zone: Zone, obstacles: Obstacles = (), radius: float = 0) -> None:
        if not isinstance(zone, Zone):
            raise TypeError(
                f"zone must be a Zone, such as Zone.from_polygons([...]), not {type(zone).__name__}"
            )
        self.zone, self.radius, self.eps = zone, as_size(radius, "radius"), zone.eps
        given = obstacles if isinstance(obstacles, Mapping) else dict(enumerate(obstacles))
        self.obstacles = as_polygons(given, "obstacle")
        for key in self.obstacles:
            if not isinstance(key, int | np.integer) or not 0 <= key < 2**31:
                raise ValueError(f"obstacle ids are whole numbers from 0 and below 2**31, but one is {key!r}")
        # Growing by a little less lets a body through a gap that it fits exactly; by a little more than
        # nothing, seals things that touch.
        reach = max(self.radius - 2 * self.eps, self.eps)
        turn = _ROUND_TURN if self.radius > 8 * self.eps else _SHARP_TURN
        self._growth = Growth(reach, reach + _SKIN * self.eps, turn)

        corners = shapely.get_num_coordinates(zone.shape) + sum(map(len, self.obstacles.values()))
        grid = grid_over(
            zone.bounds, math.sqrt(zone.area / max(corners / _CORNERS_A_BUCKET, _FEWEST_BUCKETS))
        )
        walls, buckets = self.grow_all()[0], grid.columns * grid.rows
        lists = empty_lists(buckets, WALL, 6 * len(walls))
        self.arrays = Space(grid, self.eps, _SKIN * self.eps, lists, np.ones(buckets, np.int32))
        self._add_walls(walls)

    @property
    def touch(self) -> float:
        """The distance within which things count as touching."""
        return TOUCH * self.eps

    @property
    def margin(self) -> float:
        """The farthest that a wall stands from what it is drawn round."""
        return 1.05 * self.radius + self.touch

    def contains(self, points: Any) -> NDArray[np.bool_]:
        """Whether a body could stand at each of (n, 2) points. One that touches a wall can."""
        asked = as_points(points)
        free = np.empty(len(asked), bool)
        mark_free(self.arrays, asked, free)
        return free

    def nearest(self, points: Any) -> Floats:
        """The nearest free point to each of (n, 2) points; the point itself if nothing is free."""
        return self.settle(as_points(points)).points

    def cast(self, starts: Any, ends: Any, ignore: Any = None) -> tuple[Floats, Ints]:
        """How far a body gets from each start to its end, as a fraction, and what stops it: an obstacle's id,
        `ZONE` or `NOTHING`. `ignore` gives each ray an obstacle to pass through."""
        starts, ends = as_points(starts, "starts"), as_points(ends, "ends")
        if len(starts) != len(ends):
            raise ValueError(f"there are {len(starts)} starts but {len(ends)} ends")
        return self.trace(starts, ends, np.full(len(starts), NOTHING if ignore is None else ignore, np.int64))

    def trace(self, starts: Floats, ends: Floats, ignore: Ints) -> tuple[Floats, Ints]:
        """Like `cast`, for checked points. It writes what each ray hits over `ignore`."""
        fractions = np.empty(len(starts))
        cast_rays(self.arrays, starts, ends, fractions, ignore)
        return fractions, ignore

    def settle(self, points: Floats) -> Settled:
        """Like `nearest`, for checked points."""
        settled = Settled(
            np.array(points, float, order="C"), np.empty(len(points)), np.empty(len(points), bool)
        )
        boundary.settle(self.arrays, *settled)
        return settled

    def free_parts(self, segments: Array) -> Array:
        """The free stretches of SEGMENTs."""
        parts = np.empty(2 * len(segments) + 8, boundary.SEGMENT)
        while True:
            try:
                return parts[: boundary.free_parts(self.arrays, np.ascontiguousarray(segments), parts)]
            except PoolFull:
                parts = np.empty(4 * len(parts), boundary.SEGMENT)

    def walls_near(self, x: float, y: float, reach: float) -> Array:
        """The WALLs within reach of a point, and a few more."""
        grid = self.arrays.grid
        columns, rows = (
            np.arange(
                *np.clip([(at - reach) * grid.per_unit, (at + reach) * grid.per_unit + 1], 0, most).astype(
                    int
                )
            )
            for at, most in ((x - grid.x, grid.columns), (y - grid.y, grid.rows))
        )
        _, walls = gather(self.arrays.walls, (rows[:, None] * grid.columns + columns).ravel())
        _, distinct = np.unique((walls["owner"].astype(np.int64) << 32) + walls["serial"], return_index=True)
        return walls[distinct]

    def skin_of(self, walls: Array) -> Array:
        """The SEGMENTs that run just outside WALLs."""
        walls = walls[(walls["ax"] != walls["bx"]) | (walls["ay"] != walls["by"])]
        dx, dy = walls["bx"] - walls["ax"], walls["by"] - walls["ay"]
        scale = self.arrays.skin / np.hypot(dx, dy)
        ends = [
            walls["ax"] + dy * scale,
            walls["ay"] - dx * scale,
            walls["bx"] + dy * scale,
            walls["by"] - dx * scale,
        ]
        return np.column_stack(ends).view(boundary.SEGMENT).ravel()

    def grow(self, polygon: Floats, owner: int = 0) -> tuple[Array, Array]:
        """The WALLs and NODEs of one checked polygon."""
        return self._inflate(polygon, np.array([(0, len(polygon), owner)], RING))

    def grow_all(self) -> tuple[Array, Array]:
        """The WALLs and NODEs of the zone and of every obstacle."""
        borders = self.zone.borders()
        sizes = np.array([*shapely.get_num_coordinates(borders), *map(len, self.obstacles.values())])
        rings = np.empty(len(sizes), RING)
        rings["start"], rings["count"] = np.cumsum(sizes) - sizes, sizes
        rings["count"][: len(borders)] -= 1  # shapely repeats a ring's first point
        rings["owner"] = [ZONE] * len(borders) + list(self.obstacles)
        return self._inflate(
            np.concatenate([shapely.get_coordinates(borders), *self.obstacles.values()]), rings
        )

    def put(self, obstacle: int, polygon: Floats) -> Outline:
        """Add a checked polygon under an unused id."""
        walls, nodes = self.grow(polygon, obstacle)
        box = self._add_walls(walls)
        self.obstacles[obstacle] = polygon
        return Outline(walls, nodes, box)

    def take(self, obstacle: int) -> Outline:
        """Remove an obstacle."""
        walls, nodes = self.grow(self.obstacles.pop(obstacle), obstacle)
        return Outline(walls, nodes, remove_walls(self.arrays, walls))

    def copy(self) -> Self:
        """An equal space that can be edited on its own."""
        twin = copy.copy(self)
        twin.obstacles = dict(self.obstacles)
        twin.arrays = self.arrays._replace(walls=self.arrays.walls.copy(), depth=self.arrays.depth.copy())
        return twin

    def _inflate(self, points: Floats, rings: Array) -> tuple[Array, Array]:
        most = math.ceil(math.pi / self._growth.turn)
        walls, nodes = np.empty(len(points) * max(most, 3), WALL), np.zeros(len(points) * most, NODE)
        wall_count, node_count = inflate(points, rings, self._growth, walls, nodes)
        return walls[:wall_count], nodes[:node_count]

    def _add_walls(self, walls: Array) -> Box:
        while True:
            try:
                return add_walls(self.arrays, walls)
            except PoolFull:
                self.arrays = self.arrays._replace(walls=with_room(self.arrays.walls))
