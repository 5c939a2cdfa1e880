"""Agents walk shortest paths to their targets."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from ..components import (
    Displaced,
    Link,
    LinkReached,
    NavAgent,
    NavigationFinished,
    NavState,
    PathChanged,
    Position,
    TargetChanged,
    TargetReached,
    Teleported,
    Velocity,
    WaypointReached,
)
from ..ecs import Phase, System
from ..nav.geometry import LARGEST, Floats
from ..nav.kernels.bodies import WAYPOINT, Profile
from ..nav.kernels.follow import AT_LINK, CROSSED, EVENT, FINISHED, PASSED, follow
from ..nav.kernels.jit import Array
from ..nav.kernels.lists import empty_lists, ranges, resized, with_count
from ..nav.kernels.trips import BROKEN, MAY_IMPROVE, TRIP, Fleet, triage
from .cohorts import Cohorts, bodies_of
from .ground import Ground
from .nav_graph import NavGraphSystem
from .planner import Planner
from .review import Edits, ask, review_all, review_group, with_paths
from .saved import refusing_damage
from .saved_trips import load_trips, save_trips
from .sought import Sought
from .trails import Trails

_WALKING = (NavState.MOVING, NavState.NO_WAY, NavState.CROSSING)
_SHUT_OUT = (NavState.NO_WAY, NavState.UNREACHABLE)


class PathFollowSystem(System):
    """Sets each NavAgent's Velocity so that it covers speed times `dt` along its path, round corners too.

    At most `searches_per_tick` agents get a search in one tick, in the order in which they asked. Those with
    a new target or a broken path go first. Those whose path may merely have a shorter rival fill up two
    fifths of the budget, so that a demolition is spread over a few ticks. An agent walks on while it waits.
    """

    phase = Phase.FOLLOW
    needs = (NavGraphSystem,)

    def __init__(self, searches_per_tick: int = 160) -> None:
        is_whole = isinstance(searches_per_tick, Integral) and not isinstance(searches_per_tick, bool)
        if not is_whole or searches_per_tick < 1:
            raise ValueError(f"searches_per_tick must be a whole number from 1, not {searches_per_tick!r}")
        self.searches_per_tick = int(searches_per_tick)
        self.searches = 0
        """How many times agents have been given a search since the world was made or loaded."""
        self._trips, self._paths = np.zeros(0, TRIP), empty_lists(0, WAYPOINT)
        self._restored = Edits()
        self._revision = -1

    def ready(self) -> None:
        world = self.world
        self._ground, self._trails = world.resource(Ground), world.resource(Trails)
        self._ground.journal = {}
        self._cohorts, self._sought = Cohorts(self._ground), Sought(world, self._choose_again)
        world.connect(TargetChanged, self._start_or_stop, immediate=True)
        for jump in (Teleported, Displaced):
            world.connect(jump, self._think_again, immediate=True)

    @property
    def fleet(self) -> Fleet:
        """The agents as kernels read them. Valid until the next structural change or search."""
        world = self.world
        if self._revision != world.revision:
            if len(self._trips) <= world.capacity:
                self._trips = resized(self._trips, world.capacity + 1)
                self._paths = with_count(self._paths, world.capacity)
            self._rows = world.rows(Position, Velocity, NavAgent)
            self._waiting, self._events = (
                np.empty(len(self._rows), np.int64),
                np.empty(2 * len(self._rows), EVENT),
            )
            self._fleet = Fleet(
                bodies_of(world), world.column(NavAgent), self._trips, self._paths, world.mask(Position)
            )
            self._revision = world.revision
        return self._fleet

    def path(self, entity: int) -> Floats:
        """The (n, 2) points of an agent's path, from where it stands."""
        self.world.get(entity, NavAgent)
        row = self.world.row(entity)
        return np.vstack([self.fleet.bodies.position[row], self._ahead(np.array([row]))[1]])

    def remaining(self, entity: int) -> float:
        """The length of the rest of an agent's path, where a link counts as its cost; 0 if it has none."""
        path = self.path(entity)
        if len(path) < 2:
            return 0.0
        row = self.world.row(entity)
        return math.dist(*path[:2]) + self._waypoint(row, self._trips["next"][row])[2]

    def legs(self) -> tuple[Array, Floats]:
        """Every leg that is left of every path: the (n,) entities, and the (n, 2, 2) ends."""
        bodies, rows = self.fleet.bodies, self._rows
        counts, ends = self._ahead(rows)
        starts = np.roll(ends, 1, axis=0)
        starts[(np.cumsum(counts) - counts)[counts > 0]] = bodies.position[rows[counts > 0]]
        return np.repeat(bodies.ids[rows], counts), np.stack([starts, ends], axis=1)

    def finish_crossing(self, entity: int) -> None:
        """Put an agent that is on a link at its far end, to walk on."""
        agent = self.world.get(entity, NavAgent)
        if agent.state is not NavState.CROSSING:
            raise ValueError(f"entity {entity} is not crossing a link: it is {agent.state.name}")
        if len(self.path(entity)) < 3:
            raise ValueError(f"entity {entity} is not crossing a link: its path has none ahead")
        self.world.emit(self._land(entity))

    def process(self, dt: float) -> None:
        world, ground, fleet = self.world, self._ground, self.fleet
        self._trails.planned.heads["count"] = 0
        if not len(self._rows):
            self._forget_edits()
            return
        ground.catch_up()
        waiting = triage(fleet, self._rows, world.tick, self._waiting)
        if ground.journal or self._restored:
            self._review(self._restored.followed_by(ground))
            waiting = triage(fleet, self._rows, world.tick, self._waiting)
        self._signals: list[Any] = []
        self._crossed: list[int] = []
        if waiting:
            self._search(self._waiting[:waiting])
        if self._trails.planned.items is not self._paths.items:
            self._trails.planned = self._trails.planned._replace(items=self._paths.items)
        self._cohorts.each(fleet.bodies, self._rows, self._follow_group)
        if self._signals or self._crossed:
            self._signals += map(self._land, self._crossed)
            world.emit(*sorted(self._signals, key=lambda signal: signal.entity))

    def state(self) -> dict[str, Any]:
        trips = save_trips(self.world, self.fleet)
        return trips and {**trips, "edits": self._restored.followed_by(self._ground).plain()}

    def restore(self, state: dict[str, Any]) -> None:
        with refusing_damage(self):
            self._restored = Edits.from_plain(state["edits"])
            self._trips, self._paths = load_trips(self.world, state)
        self._ground.journal, self._revision = {}, -1
        self._sought.note(agent.target for _, agent in self.world.query(NavAgent))

    def _land(self, entity: int) -> Teleported:
        """Put an agent at the far end of its link, and return the signal that says so."""
        row, fleet = self.world.row(entity), self.fleet
        trip = fleet.trips[row]
        trip["next"] += 1
        end = self._waypoint(row, trip["next"])[:2]
        trip["expected_x"], trip["expected_y"] = fleet.bodies.position[row] = end
        fleet.agents["state"][row] = NavState.MOVING if trip["reaches"] else NavState.NO_WAY
        return Teleported(entity)

    def _trip_row(self, entity: int) -> int | None:
        """An entity's row, if the trip that is kept there is its own."""
        row = self.world.row(entity)
        return row if row < len(self._trips) - 1 and self._trips["entity"][row] == entity else None

    def _start_or_stop(self, signal: TargetChanged) -> None:
        """An agent whose trip is taken from it stands still, and its Velocity is the user's from then on."""
        world, row = self.world, self._trip_row(signal.entity)
        if row is None:
            return
        agent = world.get(signal.entity, NavAgent) if world.mask(NavAgent)[row] else None
        if agent is not None and agent.target is not None:
            # A component that replaces another may be a copy of one under way.
            agent.state = NavState.SEARCHING
            return
        if self._paths.heads["count"][row]:
            world.column(Velocity)[row] = self._paths.heads["count"][row] = 0
            self._trails.planned.heads["count"][row] = self._trips["next"][row] = 0
        if agent is None:
            self._trips["entity"][row] = 0

    def _think_again(self, signal: Teleported | Displaced) -> None:
        """A teleport breaks a path. An agent that had no way may have one from where it was displaced to."""
        if isinstance(signal, Teleported):  # Nobody catches it where it was.
            self._trips["stale"][self._trips["quarry"] == signal.entity] = True
        row = self._trip_row(signal.entity)
        if row is None:
            return
        trip, state = self._trips[row], self.world.column(NavAgent)["state"][row]
        if self.world.column(Position)[row].tolist() == [trip["expected_x"], trip["expected_y"]]:
            return  # as at the far end of a link
        teleported = isinstance(signal, Teleported)
        if state in _SHUT_OUT or (teleported and state == NavState.MOVING):
            ask(self._trips, row, BROKEN if teleported else MAY_IMPROVE, self.world.tick)

    def _choose_again(self, rows: Array) -> None:
        fleet = self.fleet
        ask(fleet.trips, with_paths(fleet, rows), MAY_IMPROVE, self.world.tick)

    def _forget_edits(self) -> None:
        if self._ground.journal or self._restored:
            self._ground.journal, self._restored = {}, Edits()

    def _review(self, edits: Edits) -> None:
        fleet, rows, tick = self._fleet, self._rows, self.world.tick
        if edits:
            review_all(edits, fleet, rows, tick)
            self._cohorts.each(
                fleet.bodies,
                rows,
                lambda profile: review_group(self._ground, edits, fleet, rows, profile, tick),
            )
        self._forget_edits()

    def _search(self, waiting: Array) -> None:
        trips, ids = self._trips, self._fleet.bodies.ids
        # The zone's constraint will name an agent that is nowhere, and put it back.
        waiting = waiting[(np.abs(self._fleet.bodies.position[waiting]) < LARGEST).all(axis=1)]
        spare = (2 * self.searches_per_tick + 4) // 5
        if len(waiting) > spare:
            patient = trips["need"][waiting] < BROKEN
            served = min(max(len(waiting) - int(patient.sum()), spare), self.searches_per_tick)
            waiting = waiting[np.sort(np.lexsort((trips["since"][waiting], patient))[:served])]
        planner = Planner(self.world, self._fleet)
        try:
            planner.plan(waiting)
        finally:
            self._fleet, self._paths = planner.fleet, planner.fleet.paths
            self._sought.note(planner.targets)
        self.searches += len(waiting)
        if self.world.listening(PathChanged):
            self._signals += map(PathChanged, ids[planner.changed].tolist())
        states = self._fleet.agents["state"]
        unfinished = [row for row in planner.lost if states[row] != NavState.UNREACHABLE]
        self._signals += (NavigationFinished(entity, False) for entity in ids[unfinished].tolist())
        states[planner.lost] = NavState.TARGET_LOST

    def _follow_group(self, profile: Profile) -> int:
        world, space = self.world, self._ground.space_of(profile).arrays
        fitted, count = follow(
            space, self._fleet, profile, self._trails.planned, self._rows, world.tick, world.dt, self._events
        )
        if count:
            events = self._events[:count]
            if not world.listening(WaypointReached):
                events = events[events["kind"] != PASSED]
            for event in events.tolist():
                self._signals += self._announce(*event)
        return fitted

    def _announce(self, row: int, kind: int, first: int, count: int) -> Iterator[object]:
        """The signals for one of the kernel's events."""
        entity = int(self._fleet.bodies.ids[row])
        if kind == PASSED:
            yield from (
                WaypointReached(entity, self._waypoint(row, index)[:2])
                for index in range(first, first + count)
            )
        elif kind == FINISHED:
            if reached := bool(self._trips["reaches"][row]):
                yield TargetReached(entity)
            yield NavigationFinished(entity, reached)
        else:
            start, (*end, _, link) = self._waypoint(row, first)[:2], self._waypoint(row, first + 1)
            if kind == AT_LINK:
                yield LinkReached(entity, link, start, (end[0], end[1]))
            # An agent that is on a link when it goes, or stops being scripted, still gets to the other side.
            elif kind == CROSSED and not getattr(self.world.try_get(link, Link), "scripted", False):
                self._crossed.append(entity)

    def _waypoint(self, row: int, index: int) -> tuple[Any, ...]:
        return self._paths.items[self._paths.heads["start"][row] + index].item()

    def _ahead(self, rows: Array) -> tuple[Array, Floats]:
        """How many waypoints each row has still to reach, and all of them end to end."""
        fleet = self.fleet
        heads, first = fleet.paths.heads[rows], fleet.trips["next"][rows]
        walking = np.isin(fleet.agents["state"][rows], _WALKING) & (
            fleet.trips["entity"][rows] == fleet.bodies.ids[rows]
        )
        counts = np.where(walking, heads["count"] - first, 0)
        at = ranges(heads["start"] + first, counts)
        return counts, np.column_stack([fleet.paths.items["x"][at], fleet.paths.items["y"][at]])
