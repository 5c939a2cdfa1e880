"""Random crowded worlds in which every trip is judged: it must end, at its target, and all must come to
rest."""

import math

import numpy as np
import shapely
import shapely.affinity

from wayfold.components import (
    Avoidance,
    Body,
    Heading,
    Link,
    NavAgent,
    NavState,
    Obstacle,
    Position,
    TargetReached,
)
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import NavGraphSystem, default_systems

_UNDER_WAY = [NavState.SEARCHING, NavState.MOVING, NavState.NO_WAY, NavState.CROSSING]
KINDS = ("town", "maze", "doors", "islands", "docks")
TWISTS = (None, None, None, None, "dense", "long_ticks", "firm", "vehicles", "teams")


class Jam(AssertionError):
    """A trip did not end as it should."""


class Traffic:
    """One seeded world. Its passages are from just over one body wide, and the whole is turned at random."""

    def __init__(self, seed):
        self.seed, self.rng = seed, np.random.default_rng(seed)
        self.kind, rng = KINDS[seed % len(KINDS)], self.rng
        self.twist = TWISTS[seed // (2 * len(KINDS)) % len(TWISTS)]
        mixed = seed // len(KINDS) % 2
        self.radii = [0.0, 0.25, 0.5, 0.5, 0.7] if mixed else [0.5]
        self.speeds = [1.0, 2.0, 2.0, 4.0] if mixed else [2.0]
        self.manners = [Avoidance()] * 6 + [Avoidance(0.2), Avoidance(0.9), Avoidance(0.9)] * mixed
        self._turn, self._width = rng.uniform(0, math.tau), 2 * max(self.radii)
        self.side, solids, links, count = getattr(self, f"_{self.kind}")()
        zone = Zone.from_polygons([self._turned(shapely.box(0, 0, self.side, self.side))])
        ticks = [0.25, 0.5] if self.twist == "long_ticks" else [1 / 60, 1 / 30, 1 / 30, 0.1]
        self.world = World(default_systems(zone), dt=rng.choice(ticks), seed=seed)
        for solid in shapely.get_parts(shapely.set_precision(solids, 1e-6)):  # Turned, slivers can knot.
            self.world.spawn(Obstacle(self._turned(solid)))
        for start, end in links:
            ends = shapely.get_coordinates(self._turned(shapely.LineString([start, end])))
            self.world.spawn(Link(*ends, cost=rng.uniform(0, 4)))
        self.leave = rng.random() < 0.25
        if self.leave:
            self.world.connect(TargetReached, lambda signal: self.world.despawn(signal.entity))
        self.trips = self._populate(2 * count if self.twist == "dense" else count)
        self._add_twist()

    def run(self, seconds=900):
        """Play it out, and return how long the trips took. Raises Jam if one does not end as it should."""
        world = self.world
        while np.isin(world.column(NavAgent)["state"][world.rows(NavAgent)], _UNDER_WAY).any():
            if world.time > seconds:
                self._fail("are still under way", lambda agent: agent.state in _UNDER_WAY)
            world.step(round(2 / world.dt))
        took = world.time
        if self.twist != "teams":  # An enemy may bar the only way.
            self._fail("did not arrive", lambda agent: agent.target and agent.state is not NavState.ARRIVED)
        for _ in range(100):
            before = world.column(Position).copy()
            world.step(round(2 / world.dt))
            if np.array_equal(before, world.column(Position)):
                return took
        raise Jam(f"the {self.kind} of seed {self.seed} does not come to rest")

    def _fail(self, fault, has_it):
        if faulty := [entity for entity, agent in self.world.query(NavAgent) if has_it(agent)]:
            raise Jam(f"in the {self.kind} of seed {self.seed}, {faulty} {fault}")

    def _turned(self, shape):
        return shapely.affinity.rotate(shape, self._turn, origin=(0, 0), use_radians=True)

    def _gap(self):
        return self._width * self.rng.choice([1.02, 1.1, 1.3, 1.6, 1.9, 2.1])

    def _populate(self, count):
        """Bodies that stand apart, most with a target of their own that they have a way to; some share
        one."""
        world, rng, discs, goals = self.world, self.rng, [], []
        world.connect(TargetReached, self._check_arrival, immediate=True)
        for _ in range(40 * count):
            radius = rng.choice(self.radii)
            graph = world.system(NavGraphSystem).graph(radius)
            ends = shapely.get_coordinates(
                self._turned(shapely.multipoints(rng.uniform(0, self.side, (2, 2))))
            )
            start = ends[0]
            goal = goals[rng.integers(len(goals))] if goals and rng.random() < 0.1 else ends[1]
            apart = all(math.dist(start, at) > radius + other for at, other in discs)
            if apart and graph.space.contains([start, goal]).all() and graph.find_path(start, goal).reached:
                agent = NavAgent(rng.choice(self.speeds), goal if rng.random() < 0.9 else None)
                world.spawn(
                    Position(*start), Body(radius), agent, self.manners[rng.integers(len(self.manners))]
                )
                discs.append((start, radius))
                goals += [goal] if agent.target else []
            if len(discs) == count:
                break
        return len(goals)

    def _add_twist(self):
        """Some yield to nobody until they have arrived, or are vehicles, or are enemies."""
        world, rng = self.world, self.rng
        for entity, agent, manner in list(world.query(NavAgent, Avoidance)):
            if self.twist == "firm":
                manner.yields = not agent.target or rng.random() > 0.3
            elif self.twist == "teams":
                manner.team, manner.yields = int(rng.integers(2)), rng.random() < 0.9
            elif self.twist == "vehicles" and rng.random() < 0.5:
                world.add(entity, Heading(turn_rate=rng.choice([1.0, 3.0])))
                agent.acceleration = 3
        if self.twist == "firm" and not self.leave:
            world.connect(
                TargetReached, lambda done: setattr(world.get(done.entity, Avoidance), "yields", True)
            )

    def _check_arrival(self, signal):
        """It is at its target, or next to a body that is nearer to it, with no wall between."""
        world, rows = self.world, self.world.rows(NavAgent)
        at, goal = np.array(world.get(signal.entity, Position)), world.get(signal.entity, NavAgent).target
        radius = world.get(signal.entity, Body).radius
        if math.dist(at, goal) <= 0.02:
            return
        others, radii = world.column(Position)[rows], world.column(Body)[rows]
        gaps = np.hypot(*(others - at).T) - radii - radius
        beside = others[(gaps < 0.8) & (world.ids[rows] != signal.entity)]
        clear, _ = world.system(NavGraphSystem).graph().space.cast(np.broadcast_to(at, beside.shape), beside)
        crowd = 2 * math.sqrt((radii[np.hypot(*(others - goal).T) <= math.dist(at, goal)] ** 2).sum())
        if not (clear == 1).any() or math.dist(at, goal) > 2 * crowd + 2:
            raise Jam(f"in the {self.kind} of seed {self.seed}, {signal.entity} arrived at {at}, not {goal}")

    def _town(self):
        side, rng = self.rng.uniform(25, 40), self.rng
        buildings = [
            shapely.affinity.rotate(shapely.box(x - w, y - h, x + w, y + h), angle)
            for x, y, w, h, angle in rng.uniform(
                (0, 0, 1, 1, 0), (side, side, 3, 3, 180), (int(side**2 / 90), 5)
            )
        ]
        return side, buildings, [], int(side**2 / 14)

    def _maze(self):
        """A spanning tree of cells, with a few more walls knocked out. Rooms are where one can pass."""
        rng, cells, pitch = self.rng, 5, 3.6 * self._width
        seen, stack, open_ground = {(0, 0)}, [(0, 0)], []
        while stack:
            x, y = stack[-1]
            near = [(x + a, y + b) for a, b in ((1, 0), (0, 1), (-1, 0), (0, -1))]
            near = [each for each in near if 0 <= min(each) <= max(each) < cells]
            fresh = [each for each in near if each not in seen]
            to = (fresh or near)[rng.integers(len(fresh or near))]
            if fresh or rng.random() < 0.15:
                line = shapely.LineString(pitch * (np.array([(x, y), to]) + 0.5))
                open_ground.append(line.buffer(self._gap() / 2, cap_style="square"))
            seen.add(to) if fresh else stack.pop()
            stack += [to] if fresh else []
        for cell in rng.permutation(sorted(seen))[:12]:
            open_ground.append(
                shapely.Point(pitch * (cell + 0.5)).buffer(1.4 * self._width, cap_style="square")
            )
        return cells * pitch, self._all_but(open_ground, cells * pitch), [], rng.integers(6, 20)

    def _doors(self):
        """Four rooms, with a door of any depth between each two."""
        rng, side = self.rng, 26
        half, low = rng.uniform(0.05, 2), side / 2
        rooms = [
            shapely.box(*corner, *(np.array(corner) + low - half))
            for corner in [(0, 0), (low + half, 0), (0, low + half), (low + half, low + half)]
        ]
        for at in (rng.uniform(2, 8), rng.uniform(18, 24)):
            rooms.append(shapely.box(at, low - 3, at + self._gap(), low + 3))
            rooms.append(shapely.box(low - 3, at, low + 3, at + self._gap()))
        return side, self._all_but(rooms, side), [], rng.integers(10, 60)

    def _islands(self):
        """Two banks, joined by links, of which one runs between two jetties."""
        rng, side, gap = self.rng, 24, self._gap()
        ground = [shapely.box(0, 0, 8, side), shapely.box(16, 0, side, side)]
        ground += [shapely.box(7, 5, 11, 5 + gap), shapely.box(13, 5, 17, 5 + gap)]
        links = [((10, 5 + gap / 2), (14, 5 + gap / 2)), ((7, 20), (17, 18))]
        return side, self._all_but(ground, side), links[: rng.integers(1, 3)], rng.integers(6, 36)

    def _docks(self):
        """A yard with dead ends off it."""
        rng, side = self.rng, 20
        ground = [shapely.box(0, 0, 9, side)]
        ground += [shapely.box(8, y, rng.uniform(13, side), y + self._gap()) for y in (1, 6, 11, 16)]
        return side, self._all_but(ground, side), [], rng.integers(10, 36)

    def _all_but(self, open_ground, side):
        """The rest of the square, in pieces without holes."""
        solid = shapely.box(0, 0, side, side).difference(shapely.union_all(open_ground))
        cuts = np.linspace(0, side, 11)
        strips = shapely.intersection(solid, shapely.box(cuts[:-1] - 0.01, 0, cuts[1:] + 0.01, side))
        return [part for part in shapely.get_parts(strips) if part.area > 1e-6]
