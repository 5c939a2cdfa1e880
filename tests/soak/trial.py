"""One seeded world, and all that is done to it."""

from collections import Counter
from functools import partial

import numpy as np
from layouts import SIDE, Layout
from referee import Referee

from wayfold.components import (
    ALL_LAYERS,
    AnyOf,
    Area,
    Avoidance,
    Body,
    CellRef,
    Link,
    NavAgent,
    NavigationFinished,
    NavLayers,
    Obstacle,
    Position,
    Region,
    Terrain,
    Velocity,
)
from wayfold.ecs import World
from wayfold.systems import NavGraphSystem, default_systems, teleport

_TICKS_A_BURST, _EDITS_A_BURST = 12, 16
_TWIN_TICKS = 25


class Trial:
    """Each edit is a function of a world, so that a twin loaded from a snapshot can be given it too."""

    def __init__(self, seed, agents):
        self.seed, self.agents, self.layout = seed, agents, Layout(seed)
        self.rng, self.counts = self.layout.rng, Counter(worlds=1)
        self.dt = self._pick([1 / 240, 1 / 60, 1 / 30, 0.25, 1, 5])
        self.radii = [0.0, *(self.rng.choice([0.05, 0.1, 0.25, 0.5], 2) * self.layout.scale).tolist()]
        self.goals = [tuple(self.layout.point(self.layout.whole, margin=-2)) for _ in range(6)]
        self.settings = {
            "size_classes": [0.3 * self.layout.scale] if seed % 8 == 5 else [],
            "searches_per_tick": 16 if seed % 4 == 3 else 10**6,
        }
        self.crowded, self.handlers_act, self.twin = seed % 4 == 1, True, None
        self.world = self._new_world()
        self.referee = Referee(self.world, self.counts, self.rng, prompt=seed % 4 != 3)

    def run(self, ticks):
        """Play the world out, and return counts of what was done and checked."""
        try:
            self._play(ticks)
        except Exception as error:
            error.add_note(f"with seed {self.seed} at tick {self.world.tick}")
            raise
        return self.counts

    def _play(self, ticks):
        save_at = self.rng.integers(ticks)
        for tick in range(ticks):
            if tick % _TICKS_A_BURST == 0:
                for _ in range(_EDITS_A_BURST):
                    self._edit_ground()
                for _ in range(self.agents - len(self.world.rows(NavAgent))):
                    self._spawn_mover()
            for _ in range(3):
                self._meddle()
            if tick == save_at:
                self.twin = self._new_world()
                self.twin.restore(self.world.snapshot())
                self.counts["loads"] += 1
            self.referee.step()
            if self.twin:
                self._step_twin()
                self.twin = self.twin if tick < save_at + _TWIN_TICKS else None
        self.referee.check_graphs(self.radii, self._new_world())
        self.handlers_act = False
        self.referee.check_that_trips_end(SIDE * self.layout.scale / self.dt)

    def _new_world(self):
        world = World(default_systems(self.layout.zone, **self.settings), dt=self.dt, seed=self.seed)
        world.connect(NavigationFinished, partial(self._on_finish, world))
        return world

    def _on_finish(self, world, signal):
        if not self.handlers_act:
            return
        roll, obstacles = world.rng.random(), world.ids[world.rows(Obstacle)]
        if roll < 0.2:
            world.despawn(signal.entity)
        elif roll < 0.205 and len(obstacles):
            world.despawn(int(obstacles[0]))
        elif roll < 0.6 and world.alive(signal.entity):
            world.get(signal.entity, NavAgent).target = self.goals[world.rng.integers(len(self.goals))]

    def _step_twin(self):
        self.twin.system(NavGraphSystem).graph(self.radii[-1], 2).edges()  # as a viewer would
        self.twin.step()
        if self.world.tick % 5 == 0:
            assert self.twin.checksum() == self.world.checksum(), "a loaded world went its own way"

    def _do(self, edit, *arguments):
        for world in filter(None, [self.world, self.twin]):
            edit(world, *arguments)

    def _assign(self, kind, field, value, having=()):
        if entity := self._any(kind, *having):
            self._do(lambda world: setattr(world.get(entity, kind), field, value))
        return entity

    def _pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def _any(self, *kinds):
        rows = self.world.rows(*kinds)
        return int(self.world.ids[self._pick(rows)]) if len(rows) else 0

    def _spawn(self, *components, most):
        """Spawn something, or despawn one of its kind if there are enough."""
        if len(self.world.rows(type(components[0]))) > self.rng.integers(most // 2, most + 1):
            self._do(World.despawn, self._any(type(components[0])))
        else:
            self._do(World.spawn, *components)
        return True

    def _edit_ground(self):
        layout, layers = self.layout, self._pick([ALL_LAYERS, ALL_LAYERS, 1, 2])
        polygon, (start, end, cost, two_way) = layout.polygon(size=4), layout.link()
        at = polygon[0]
        edits = [
            *[lambda: self._spawn(Obstacle(polygon, layers=layers), most=12)] * 3,
            *[lambda: self._spawn(Obstacle(polygon - at), Position(*at), most=12)] * 3,
            lambda: self._assign(Obstacle, "enabled", bool(self.rng.integers(2))),
            lambda: self._assign(Obstacle, "layers", layers),
            lambda: self._assign(Obstacle, "polygon", polygon - at, having=[Position]),
            lambda: self._assign(Position, "x", at[0], having=[Obstacle]),
        ]
        if self.seed % 3 == 0:
            edits.append(lambda: self._spawn(Link(start, end, cost, two_way, layers), most=4))
            edits.append(lambda: self._assign(Link, "enabled", bool(self.rng.integers(2))))
        if self.seed % 5 < 2:
            speed, rate = self._pick([0.2, 0.5, 1, 3]), self._pick([None, None, None, 0.5, 6])
            patch = Terrain(layout.polygon(size=9) - at, speed, rate, layers, self.rng.integers(2))
            edits += [lambda: self._spawn(patch, Position(*at), most=6)] * 2
            edits.append(lambda: self._assign(Position, "y", at[1], having=[Terrain]))
            edits.append(lambda: self._assign(Terrain, "speed", speed))
        if self.rng.random() < 0.02:
            edits = [lambda: self._spawn(Region(polygon), most=2)]
        self.counts["edits"] += bool(self._pick(edits)())

    def _speed(self):
        """From a crawl to more than crosses the map in a tick."""
        return self._pick([0.01, 0.05, 0.05, 0.1, 0.1, 0.2, 0.3, 1, 30]) * self.layout.scale / self.dt

    def _target(self):
        roll = self.rng.random()
        if roll < 0.9:
            return self._pick(self.goals) if roll < 0.85 else tuple(self.layout.point())
        entities = [each for kind in (NavAgent, Obstacle, Area) if (each := self._any(kind))]
        return self._pick([None, *entities, AnyOf(*entities, *self.goals[:2])])

    def _spawn_mover(self):
        radius = self._pick(self.radii)
        body = [Position(*self.layout.point(self.layout.whole, margin=0)), Body(radius)]
        body += [NavLayers(2)] * (self.rng.random() < 0.2)
        body += [Avoidance()] * (self.crowded and self.rng.random() < 0.3)
        if self.rng.random() < 0.05:
            self._spawn(
                Velocity(*self.rng.normal(size=2) * self._speed()), CellRef(), *body, most=2 * self.agents
            )
        else:
            arrive = self._pick([0, 0, 0, 0.5]) * self.layout.scale
            self._do(World.spawn, *body, NavAgent(self._speed(), self._target(), arrive))

    def _meddle(self):
        roll, entity = self.rng.random(), self._any(CellRef)
        if roll < 0.6:
            self._assign(NavAgent, "target", self._target())
        elif roll < 0.7:
            self._assign(NavAgent, "speed", self._speed())
        elif roll < 0.8:
            self._assign(Body, "radius", self._pick(self.radii))
        elif roll < 0.9 and entity:
            self._do(teleport, entity, self.layout.point(self.layout.whole))
        elif roll < 0.97:
            self._assign(Velocity, "y", self.rng.normal() * self._speed())
        elif roll < 0.98:
            self._spawn(Area(np.array(self.layout.polygon())), most=3)
        elif entity:
            self._do(World.despawn, entity)
