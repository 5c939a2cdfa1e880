"""Steps a world and holds it to the rules, by what its components say and the brute-force solver finds."""

import math

import numpy as np
import shapely
from brute import Solver, Terrain

from wayfold.components import (
    Avoidance,
    Body,
    CellRef,
    Displaced,
    Link,
    NavAgent,
    NavLayers,
    NavState,
    Obstacle,
    Position,
    TargetReached,
    Teleported,
)
from wayfold.nav import NavGraph
from wayfold.systems import NavGraphSystem, PathFollowSystem
from wayfold.systems.shared.ground import Ground
from wayfold.systems.shared.moves import WorldMoves

_UNDER_WAY = [NavState.SEARCHING, NavState.MOVING, NavState.NO_WAY, NavState.CROSSING]
_PLANNED = [NavState.MOVING, NavState.NO_WAY, NavState.UNREACHABLE]


class Referee:
    """With `prompt`, the world's budget lets every agent search in the tick in which it needs to."""

    def __init__(self, world, counts, rng, prompt):
        self.world, self.counts, self.rng, self.prompt = world, counts, rng, prompt
        self.ground, self._jumps = world.resource(Ground), world.record(Teleported, Displaced)
        self._revision, self._terrains, self._solver = None, {}, None
        world.connect(TargetReached, self._check_arrival, immediate=True)

    def step(self):
        world = self.world
        self.ground.catch_up()
        before, revision = world.column(Position).copy(), self.ground.log.length
        world.step()
        edited = self._revision != self.ground.log.length
        if edited:
            self._revision, self._terrains, self._solver = self.ground.log.length, {}, None
        jumped = np.isin(world.ids, [signal.entity for signal in self._jumps])
        self._jumps.clear()
        self._check_moves(before, jumped, edited)
        if self.prompt and revision == self._revision:
            self._check_a_path(jumped)
        self.counts["agent-ticks"] += len(world.rows(NavAgent))

    def check_graphs(self, radii):
        """Each patched graph equals a fresh build."""
        for radius in radii:
            graph = self.world.system(NavGraphSystem).graph(radius)
            fresh = NavGraph(self.ground.zone, self._obstacles(1), graph.radius)
            for link in self._links(1):
                fresh.add_link(*link)
            assert np.array_equal(graph.edges(), fresh.edges()), (
                f"the graph of radius {radius} is not as built"
            )
            self.counts["graphs checked"] += 1

    def check_that_trips_end(self, speed):
        """Left in peace and given speed, everyone who is not chasing or in a crowd finishes."""
        world = self.world
        rows = world.rows(NavAgent)
        agents = world.column(NavAgent)
        agents["speed"][rows] = speed
        rows = rows[agents["has_point"][rows] & ~world.mask(Avoidance)[rows]]
        world.step_until(lambda: not np.isin(agents["state"][rows], _UNDER_WAY).any(), limit=200)

    def _obstacles(self, layers):
        found = []
        for entity, obstacle in self.world.query(Obstacle):
            if obstacle.enabled and obstacle.layers & layers:
                found.append(obstacle.polygon + tuple(self.world.try_get(entity, Position) or (0, 0)))
        return found

    def _links(self, layers):
        links = [link for _, link in self.world.query(Link) if link.enabled and link.layers & layers]
        return [(np.array(link.start), np.array(link.end), link.cost, link.two_way) for link in links]

    def _terrain(self, layers):
        if layers not in self._terrains:
            self._terrains[layers] = Terrain(self.ground.zone.shape, self._obstacles(layers))
        return self._terrains[layers]

    def _kinds(self, rows):
        """The radius and layers of each row, as one complex number."""
        layers = np.where(self.world.mask(NavLayers)[rows], self.world.column(NavLayers)[rows], 1)
        return self.world.column(Body)[rows] + 1j * layers

    def _trails(self, rows, starts):
        counts, bends = self.world.resource(WorldMoves).bends_of(rows)
        each = np.arange(len(rows))
        owners = np.concatenate([each, np.repeat(each, counts), each])
        points = np.vstack([starts, bends, self.world.column(Position)[rows]])
        order = np.argsort(owners, kind="stable")
        return shapely.linestrings(points[order], indices=owners[order])

    def _check_moves(self, before, jumped, edited):
        """No move leaves free space, none is too fast, and only a signal excuses a jump."""
        world, rows = self.world, self.world.rows(Position, CellRef)
        moved = (world.column(Position)[rows] != before[rows]).any(axis=1)
        self.counts["moves"] += int(moved.sum())
        rows = rows if edited else rows[moved | jumped[rows]]
        trails, kinds = self._trails(rows, before[rows]), self._kinds(rows)
        for kind in np.unique(kinds):
            terrain, radius = self._terrain(int(kind.imag)), kind.real
            faulty = np.flatnonzero(kinds == kind)[~terrain.keeps_clear(trails[kinds == kind], radius)]
            for row, line in zip(rows[faulty], trails[faulty], strict=True):
                self._check_excuse(row, line, terrain, radius, jumped[row])
        agents = world.column(NavAgent)[rows]
        most = np.where(world.mask(Avoidance)[rows], np.inf, agents["speed"] * world.dt)
        steered = np.isin(agents["state"], _UNDER_WAY[1:]) & ~jumped[rows]
        too_fast = steered & (shapely.length(trails) > most + 20 * self._terrain(1).hair)
        assert not too_fast.any(), f"entities {world.ids[rows[too_fast]]} moved too fast"

    def _check_excuse(self, row, line, terrain, radius, jumped):
        """A move may start from a jump, or from a wall that it only touched; or there is no room anywhere."""
        start, *rest = line.coords
        touched = terrain.solid.boundary.distance(terrain.local(shapely.Point(start))) - radius
        if jumped or abs(touched) < 10 * terrain.hair:
            line = shapely.Point(rest[-1])
        sound = (
            terrain.keeps_clear(line, radius)
            or terrain.room(1.05 * self.ground.classes.of(radius).radius).is_empty
        )
        assert sound, f"entity {self.world.ids[row]} of radius {radius} left free space: {line}"

    def _check_a_path(self, jumped):
        """One agent's path is as short as the solver's, and it has one if the solver does."""
        world, rows = self.world, self.world.rows(NavAgent)
        agents, kinds = world.column(NavAgent)[rows], self._kinds(rows)
        fit = (
            agents["has_point"] & np.isin(agents["state"], _PLANNED) & ~(jumped | world.mask(Avoidance))[rows]
        )
        if self._solver is None and fit.any():
            kind = self.rng.choice(kinds[fit]) if self.rng.random() < 0.4 else 1j
            radius, layers = self.ground.classes.of(kind.real).radius, int(kind.imag)
            self._solver = kind, Solver.wider(self._terrain(layers), radius, self._links(layers))
        if not fit.any() or not (fit := fit & (kinds == self._solver[0])).any():
            return
        entity, solver = int(world.ids[self.rng.choice(rows[fit])]), self._solver[1]
        agent, at = world.get(entity, NavAgent), np.array(world.get(entity, Position))
        if solver.holds(at) and solver.holds(np.array(agent.target)):
            best = solver.shortest(at, np.array(agent.target))
            mine = (
                world.system(PathFollowSystem).remaining(entity)
                if agent.state is NavState.MOVING
                else math.inf
            )
            assert mine <= best + 40 * solver.terrain.hair, (
                f"entity {entity} has {mine} to go, not {best}: {agent}"
            )
            self.counts["paths checked"] += 1

    def _check_arrival(self, signal):
        world = self.world
        agent = world.get(signal.entity, NavAgent)
        if isinstance(agent.target, tuple) and not world.has(signal.entity, Avoidance):
            short = math.dist(world.get(signal.entity, Position), agent.target) - agent.arrive_distance
            assert short < 100 * self.ground.zone.eps, (
                f"entity {signal.entity} arrived {short} short: {agent}"
            )
            self.counts["arrivals checked"] += 1
