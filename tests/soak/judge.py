"""Holds the trips of a world in metres to the rules of progress: each ends, and arrived means there."""

import math

import numpy as np
import shapely

from wayfold.ai import locate
from wayfold.components import (
    Avoidance,
    Body,
    Departed,
    InRange,
    NavAgent,
    NavLayers,
    NavState,
    Position,
    TargetReached,
)
from wayfold.components.targets import places_in
from wayfold.systems import NavGraphSystem, PathFollowSystem
from wayfold.systems.shared.floors import WorldFloors

UNDER_WAY = [NavState.SEARCHING, NavState.MOVING, NavState.NO_WAY, NavState.CROSSING]
_IS_UNDER_WAY = np.isin(list(NavState), UNDER_WAY)
_THERE, _BESIDE = 0.02, 0.8  # metres
_TRIP_SECONDS, _REST_SECONDS, _STILL_SECONDS = 600, 200, 2
_LAPSE_SECONDS = 20  # within which those who are wedged try again


def watch_departures(world, counts):
    """Every exit takes only those who are bound for it, or for a point."""

    def check(signal):
        agent = world.try_get(signal.entity, NavAgent)
        places = places_in(agent and agent.target)
        bound = signal.exit in places or any(isinstance(each, tuple) for each in places)
        assert bound, f"entity {signal.entity} left by an exit that it was not bound for"
        counts["departures checked"] += 1

    world.connect(Departed, check, immediate=True)


class Judge:
    """`step` takes the world one tick on."""

    def __init__(self, world, counts, step):
        self.world, self.counts, self._step, self._floors = world, counts, step, world.resource(WorldFloors)
        world.connect(TargetReached, self._check_arrival, immediate=True)
        watch_departures(world, counts)
        self.note_crowd()

    def note_crowd(self):
        """Call it before each tick's edits. An arrival behind others is told a tick after it came about."""
        world, rows = self.world, self.world.rows(Position, Avoidance)
        self._crowd = world.column(Position)[rows], world.column(Body)[rows]

    def wait_for_rest(self):
        """On ground that no longer changes, every trip ends and then all stand still."""
        world, began, still = self.world, self.world.time, 0
        busy = began
        while still * world.dt < (_LAPSE_SECONDS if self._any_shut_out() else _STILL_SECONDS):
            before = world.column(Position).copy()
            self._step()
            rows = world.rows(NavAgent)
            going = rows[_IS_UNDER_WAY[world.column(NavAgent)["state"][rows]]]
            moved = rows[(before[rows] != world.column(Position)[rows]).any(axis=1)]
            busy, still = world.time if len(going) else busy, 0 if len(going) or len(moved) else still + 1
            assert busy - began < _TRIP_SECONDS, f"entities {world.ids[going]} are still under way"
            assert world.time - busy < _REST_SECONDS, f"entities {world.ids[moved]} do not come to rest"

    def check_ends(self, loaded):
        """Whoever has not arrived has no way, by the graphs of a world that is freshly `loaded`."""
        world = self.world
        for entity, agent in world.query(NavAgent):
            self.counts["trips judged"] += agent.target is not None
            if agent.state is NavState.UNREACHABLE:
                layers = world.try_get(entity, NavLayers) or NavLayers(1)
                graph = loaded.system(NavGraphSystem).graph(world.get(entity, Body).radius, layers.mask)
                goals = [
                    each.target if isinstance(each, InRange) else each for each in places_in(agent.target)
                ]
                goals = [self._spot(each) for each in goals if not isinstance(each, int) or world.alive(each)]
                ways = [goal for goal in goals if graph.find_path(self._spot(entity), goal).reached]
                assert not ways, f"entity {entity} gave up at {self._spot(entity)}, with a way to {ways}"
                self.counts["trips with no way"] += 1

    def _any_shut_out(self):
        """By other bodies."""
        follower = self.world.system(PathFollowSystem).follower
        return follower.trips["blockers"][follower.rows].any()

    def _spot(self, place):
        if isinstance(place, tuple):
            return place
        return self._floors.named(locate(self.world, place), self._floors.of(place))

    def _is_on_a_join(self, spot):
        """There it is on both floors."""
        joins = shapely.multilinestrings([join[2:] for join in self._floors.layout.joins])
        return joins.distance(shapely.Point(spot[:2])) < 32 * self._floors.layout.eps

    def _check_arrival(self, signal):
        """One that is bound for a point is there, or else in a crowd that reaches there."""
        world, entity = self.world, signal.entity
        target, reach = (agent := world.get(entity, NavAgent)).target, agent.arrive_distance
        goal, reach = (target.target, target.distance) if isinstance(target, InRange) else (target, reach)
        if not isinstance(goal, tuple):
            return
        self.counts["arrivals checked"] += 1
        here = self._spot(entity)
        short = math.dist(here[:2], goal[:2]) - reach
        if short < _THERE and (reach or here[2:] == goal[2:] or self._is_on_a_join(here)):
            return
        fault = f"entity {entity} arrived at {here}, not {target}"
        assert world.has(entity, Avoidance), fault
        (others, radii), radius = self._crowd, world.get(entity, Body).radius
        assert (np.hypot(*(others - here[:2]).T) - radii - radius < _BESIDE).sum() > 1, f"{fault}, and alone"
        crowd = 2 * math.hypot(*radii[np.hypot(*(others - goal[:2]).T) <= short + reach])
        assert short < 2 * crowd + 2, fault
