"""A seeded town in which all features meet. It is meddled with, saved and loaded, and left to settle."""

import math
from functools import partial

import numpy as np
from judge import Judge
from layouts import box
from play import Play
from sites import WIDEST, Site
from steward import Steward

from wayfold.ai import Flee, Follow, Journey, WaitAt, Wander
from wayfold.components import (
    AnyOf,
    Avoidance,
    Body,
    CellRef,
    DoorReached,
    Exit,
    Heading,
    InRange,
    Link,
    LinkReached,
    NavAgent,
    NavigationFinished,
    NavLayers,
    NavState,
    Obstacle,
    Openable,
    Paused,
    Pedestrian,
    Position,
    Premovement,
    Region,
    Script,
    Spawner,
    Terrain,
    Timeout,
    Timer,
    Velocity,
    WaitingPlace,
)
from wayfold.ecs import Parent, World
from wayfold.systems import PathFollowSystem, default_systems, order_group, teleport, use_link

_CHOICES = 12  # a goal is the nearest of so many random places
_SAVES, _TWIN_TICKS = 2, 60


class Medley(Play):
    """Two in three have floors. Each has a `share` of the features, so that none always hides another.
    With `brief`, its ticks are as short as a game's."""

    def __init__(self, seed, agents, share=0.6, brief=False):
        super().__init__(seed, rng := np.random.default_rng(seed))
        self.site = Site(rng, max(2, agents // self._pick([40, 60, 90])), floors=seed % 3 > 0)
        self.kind = "medleys with floors" if self.site.has_floors else "flat medleys"
        self._places = self.site.places(4 * agents + 200)
        self._points, self._busy = np.array([point for point, _ in self._places]), True
        systems = default_systems(self.site.zone, searches_per_tick=self._pick([40, 160]))
        dt = self._pick([1 / 60, 1 / 30] if brief else [1 / 20, 0.1, 0.1, 0.25])
        self.world = World(systems, dt=dt, seed=seed)
        self._set_up(self.world)
        self.steward = Steward(self.world, self.counts)
        self.judge = Judge(self.world, self.counts, self._step)
        for thing in self.site.things:
            self.world.spawn(*thing)
        self._doors = [self.world.spawn(*door) for door in self.site.doors]
        self._litter, self._storms, self._players = [], [], []
        self._teams, self._detours = 1 + (rng.random() < share / 2), rng.random() < share / 2
        self._sorts = self._some(
            [self._person, self._person, self._soldier, self._vehicle, self._ghost], share
        )
        self._populate(agents)
        meddlings = [self._swing_door, self._swing_door, self._march, self._march, self._blow, self._pause]
        meddlings += [self._drop_crate, self._lay_plank, self._shut_link, self._aim, self._script, self._hop]
        meddlings += [self._turn_over, self._send_many, self._play_by_hand, self._open_tap, self._leave]
        self._meddlings = self._some([*meddlings, self._give_ride], share)

    def _some(self, choices, share):
        return [each for each in choices if self.rng.random() < share] or choices

    def _play(self, ticks):
        saves = self.rng.integers(ticks, size=_SAVES)
        for tick in range(ticks):
            if self.rng.random() < 5 * self.world.dt and (agent := self._any(NavAgent)):
                self._pick(self._meddlings)(agent)
                self.counts["edits"] += 1
            if tick in saves:
                self._fork(_TWIN_TICKS)
            self._step()
        self._calm_down()
        self.judge.wait_for_rest()
        if self._teams > 1:  # An enemy may have barred the only way.
            self._do(lambda world: world.assign_each(world.ids[world.rows(Avoidance)], Avoidance, team=0))
            self.judge.wait_for_rest()
        self.judge.check_ends(self._loaded())

    def _step(self):
        self.steward.step()
        self.judge.note_crowd()
        if self.twin:
            self._step_twin()

    def _calm_down(self):
        """Take away all that would go on for ever, and open the doors that nobody can."""
        world, self._busy = self.world, False
        for kind in (Paused, Script, Spawner):
            for entity in world.ids[world.rows(kind)].tolist():
                self._do(World.remove, entity, kind)
        self._do(World.despawn_each, self._players)
        for storm in self._storms:
            self._do(World.add, storm, Velocity())
        for door in self._doors:
            if not world.has(door, Openable):
                self._set(door, Obstacle, "enabled", False)

    # Handlers.

    def _set_up(self, world):
        world.connect(NavigationFinished, partial(self._go_on, world))
        world.connect(LinkReached, lambda on: self._play_for(world, on.entity, world.get(on.link, Link)))
        world.connect(DoorReached, lambda at: self._play_for(world, at.door, world.get(at.door, Openable)))
        world.connect(Timeout, partial(self._end_play, world))

    def _go_on(self, world, signal):
        if self._busy and world.alive(signal.entity) and not world.has(signal.entity, Script):
            at = tuple(world.get(signal.entity, Position))
            world.get(signal.entity, NavAgent).target = self._near(at, world.rng)

    def _play_for(self, world, entity, way):
        if way.scripted and world.alive(entity) and not world.has(entity, Timer):
            world.add(entity, Timer(0.8))

    def _end_play(self, world, signal):
        """A script opens its door, or lands whoever is on its link."""
        world.remove(entity := signal.entity, Timer)
        if door := world.try_get(entity, Obstacle):
            door.enabled = False
        elif entity in self._players or world.get(entity, NavAgent).state is NavState.CROSSING:
            world.system(PathFollowSystem).finish_crossing(entity)

    # Who lives here.

    def _populate(self, count):
        """Each sort is spawned in one call."""
        chosen, sorts = self.rng.integers(len(self._places), size=count), self.rng.integers(8, size=count)
        for sort in np.unique(sorts):
            speed, *shared = self._pick(self._sorts)()
            own = chosen[sorts == sort]
            agents = {"speed": speed * self.rng.uniform(0.8, 1.2, len(own))}
            agents["target"] = [self._near(self._points[index], self.rng) for index in own]
            agents["acceleration"] = 3.0 if any(isinstance(each, Heading) for each in shared) else math.inf
            each = {
                Position: self._points[own] + self.rng.uniform(-0.05, 0.05, (len(own), 2)),
                NavAgent: agents,
            }
            if floors := [on for index in own for on in self.site.on(self._places[index][1])]:
                each[type(floors[0])] = floors
            self._do(World.spawn_each, each, *shared)

    def _manners(self):
        detours = bool(self._detours and self.rng.random() < 0.3)
        return Avoidance(self._pick([0.5, 0.5, 0.9]), team=self.rng.integers(self._teams), detours=detours)

    def _person(self):
        waits = [Premovement(self.rng.uniform(0, 5))] * (self.rng.random() < 0.3)
        return 1.34, Pedestrian(cautious=bool(self.rng.random() < 0.2)), Body(0.2), self._manners(), *waits

    def _soldier(self):
        return 2.5, Body(self._pick([0.2, WIDEST])), self._manners()

    def _vehicle(self):
        return 3, Body(WIDEST), NavLayers(2), Heading(turn_rate=3), self._manners()

    def _ghost(self):
        """One that passes through the others."""
        return 3, *self._pick([[Body(0)], [Body(0.2)], [Body(0.2), Avoidance(layers=2)]])

    def _near(self, point, rng):
        """A free place not far from a point."""
        some = rng.integers(len(self._places), size=_CHOICES)
        return self.site.spot(*self._places[some[np.hypot(*(self._points[some] - point).T).argmin()]])

    def _place_near(self, agent):
        return self._near(tuple(self.world.get(agent, Position)), self.rng)

    def _put_near(self, agent):
        """The components that put something at a free place near an agent."""
        x, y, *floor = self._place_near(agent)
        return [Position(x, y), *(self.site.on(*floor) if floor else [])]

    # Meddling, each time near some agent.

    def _swing_door(self, _):
        self._set(self._pick(self._doors), Obstacle, "enabled", bool(self.rng.random() < 0.7))

    def _march(self, agent):
        group = self._neighbours(agent, self.rng.integers(2, 13))
        goal = self._place_near(agent)
        self._do(order_group, group, goal, None, bool(self.rng.random() < 0.8))
        self.counts["group orders"] += 1

    def _blow(self, agent):
        """A storm is terrain two levels under something that drifts, and is paused for most of the time."""
        if not self._storms:
            place = self._put_near(agent)
            eye = self._do(World.spawn, *place, Velocity(*self.rng.normal(size=2)), Paused())
            cloud = self._do(World.spawn, Parent(eye), place[0], Velocity(0.1, 0))
            self._do(World.spawn, Parent(cloud), place[0], Terrain(box(-3, -2, 3, 2), 0.5, priority=2))
            self._storms += [eye, cloud]
        elif self.world.has(self._storms[0], Paused) and self.rng.random() < 0.2:
            self._do(World.remove, self._storms[0], Paused)
        else:
            self._do(World.add, self._storms[0], Paused())

    def _pause(self, agent):
        if len(self.world.rows(Paused, NavAgent)) > 3:
            self._do(World.remove, self._any(Paused, NavAgent), Paused)
        else:
            self._do(World.add, agent, Paused())

    def _drop_crate(self, agent):
        """It may land on bodies, and on goals."""
        (position, *floor), size = self._put_near(agent), self.rng.uniform(0.2, 1.2)
        self._keep_few(Obstacle(np.add(box(-size, -size, size, size), tuple(position))), *floor)

    def _lay_plank(self, agent):
        """Anywhere but over a join."""
        (position, *floor), layout = self._put_near(agent), self.site.zone.floors
        if not layout or min(position.distance_to(join.p) for join in layout.joins) > 12:
            self._keep_few(Region(np.add(box(-5, -1, 5, 1), tuple(position)), over_water=True), *floor)

    def _keep_few(self, *components):
        self._litter.append(self._do(World.spawn, *components))
        if len(self._litter) > 4:
            self._do(World.despawn, self._litter.pop(0))

    def _shut_link(self, _):
        if link := self._any(Link):
            self._set(link, Link, "enabled", bool(self.rng.random() < 0.7))

    def _aim(self, agent):
        other = self._pick(self._neighbours(agent, 30))
        place = self._place_near(agent) if other == agent or self.rng.random() < 0.5 else other
        ranged = InRange(place, self._pick([1, 3, 6]), bool(self.rng.integers(2)))
        for each in self._neighbours(agent, self._pick([1, 1, 6])):
            if each != place:
                self._set(each, NavAgent, "target", self._pick([ranged, ranged, place]))

    def _script(self, agent):
        other, goal = self._neighbours(agent, 8)[-1], self._place_near(agent)
        back = self._place_near(agent)
        scripts = [lambda: Wander(5), lambda: Journey(goal, back)]
        scripts += [lambda: Follow(other, 1.5), lambda: Flee(other, 5)] * (other != agent)
        if platform := self._any(WaitingPlace):
            scripts.append(lambda: Journey(WaitAt(platform, 1), goal))
            self._set(platform, WaitingPlace, "holding", bool(self.rng.integers(2)))
        script = self._pick(scripts)
        self._do(lambda world: world.add(agent, Script(script())))

    def _give_ride(self, agent):
        """A passenger is carried over joins, and slides along walls."""
        seat = Position(*self.world.get(agent, Position))
        self._do(World.spawn, Parent(agent), seat, CellRef(), Body(self._pick([0.2, WIDEST])))

    def _hop(self, agent):
        self._do(teleport, agent, self._place_near(agent))

    def _turn_over(self, agent):
        """Some go together, and as many come."""
        self._do(World.despawn_each, gone := self._neighbours(agent, 8))
        self._populate(len(gone))

    def _send_many(self, agent):
        group = self._neighbours(agent, 20)
        goals = [self._place_near(each) for each in group]
        self._do(lambda world: world.assign_each(group, NavAgent, target=goals))

    def _play_by_hand(self, agent):
        if len(self._players) < 4:
            body = CellRef(), Body(0.2), Avoidance()
            self._players.append(self._do(World.spawn, *self._put_near(agent), *body))
        player = self._pick(self._players)
        self._do(World.add, player, Velocity(*self.rng.normal(size=2) * 2))
        self._do(use_link, player, 3)

    def _open_tap(self, agent):
        """People come in on a platform."""
        if platform := self._any(WaitingPlace):
            template = [Pedestrian(), NavAgent(1.34, self._place_near(agent))]
            self._do(World.add, platform, Spawner(template, count=3, rate=2))

    def _leave(self, agent):
        if exits := self.world.ids[self.world.rows(Exit)].tolist():
            group = self._neighbours(agent, 3)
            self._do(lambda world: world.assign_each(group, NavAgent, target=AnyOf(*exits)))
