"""Sends agents whose Avoidance has `detours` another way, when a queue makes that quicker.

An agent that turns away from a gap *shuns* it: its paths are planned as if the gap were shut. So it cannot
dither between two.
"""

from typing import Any

import numpy as np

from ...components import Avoidance, Body, NavAgent, NavState, Pedestrian
from ...components.avoidance import AvoidanceChanged
from ...components.navigation import places_in
from ...ecs import World
from ...nav import NavGraph
from ...nav.crowd import Queue, barrier_in, gaps_on, ways_ahead
from ...nav.follow import Need, PathFollower
from ...nav.geometry import Floats, Ints
from ...nav.search import Routes
from ..nav_graph import NavGraphSystem
from ..shared.blockers import Blockers, Parties
from ..shared.body_classes import BodyClasses
from ..shared.destinations import destinations_of, places_of
from ..shared.floors import WorldFloors
from ..shared.hulls import Hulls
from ..shared.saved import Schema, saved_rows

_MOST_SHUNNED = 4
_SHUNNED = np.dtype([("gaps", float, (_MOST_SHUNNED, 2, 2)), ("count", int), ("trip", int), ("until", float)])
SHUNNED = Schema(
    shunned_gaps=(float, "gaps"),
    shunned_count=(np.int64, "count"),
    shunned_trip=(np.int64, "trip"),
    shunned_until=(float, "until"),
)

_ROUND_SECONDS = 0.5  # between looks at the queues
_QUEUES_A_ROUND, _ASKED_A_QUEUE = 2, 32
_LEAST_GAIN, _LEAST_SHARE = 1.5, 0.05  # that a detour must save: in seconds, and of the time that is left
_GROUND, _PERSONS_GROUND = 8.0, 17.0  # that a body takes up in the stream through a gap, in squared radii
_BARRIER_IDS = 2**30 - _MOST_SHUNNED - 1


class Detours:
    """The part of AvoidanceSystem that weighs queues."""

    def __init__(self, world: World) -> None:
        self._world, self._kept = world, np.zeros(0, _SHUNNED)
        world.connect(AvoidanceChanged, self._start, immediate=True)

    def weigh(self, follower: PathFollower, rows: Ints, dt: float) -> None:
        """Now and then, have those of the crowd's rows who would gain by it turn away from a queue."""
        world, (turn, early) = self._world, divmod(self._world.tick, max(round(_ROUND_SECONDS / dt), 1))
        if early or not world.column(Avoidance)["detours"][rows].any():
            return
        self._follower, agents = follower, world.column(NavAgent)
        rows = rows[world.mask(NavAgent)[rows] & (agents["state"][rows] == NavState.MOVING)]
        rows = rows[(agents["speed"][rows] > 0) & (follower.ahead(rows)[0] > 0)]
        willing = rows[world.column(Avoidance)["detours"][rows] & (world.column(Body)[rows] > 0)]
        self._relent(willing)
        willing = willing[~follower.agents.bodies.solid[willing] & (follower.trips["need"][willing] == 0)]
        willing = np.setdiff1d(willing, world.resource(Hulls).carriers(), assume_unique=True)
        if not len(willing):
            return
        world.resource(Blockers).shun, everyone = self._barriers, ways_ahead(follower, rows)
        grounds = (
            np.where(world.mask(Pedestrian)[rows], _PERSONS_GROUND, _GROUND) * world.column(Body)[rows] ** 2
        )
        for body_class, group in world.resource(BodyClasses).among(willing).items():
            graph = world.system(NavGraphSystem).graph_of(body_class)
            gaps = gaps_on(graph.space, graph.radius, everyone)
            queues = [Queue.at(gap, everyone, agents["speed"][rows], grounds) for gap in gaps]
            self._relieve(graph, group, [queue for queue in queues if queue], turn)

    def save(self) -> dict[str, Any]:
        rows = self._world.rows(Avoidance, NavAgent)
        rows = rows[self._shunned(rows)["count"] > 0] if len(self._kept) else rows[:0]
        return {"shunned_entities": self._world.ids[rows], **SHUNNED.save(self._kept[rows])}

    def load(self, state: dict[str, Any]) -> dict[str, Any]:
        """Take back what `save` gave, and return the rest of a state."""
        rows = saved_rows(self._world, state, "shunned_entities", Avoidance)
        records = np.zeros(len(rows), _SHUNNED)
        SHUNNED.load(state, records)
        if ((records["count"] < 0) | (records["count"] > _MOST_SHUNNED)).any():
            raise ValueError(f"an agent can shun up to {_MOST_SHUNNED} gaps")
        if len(rows):
            self._make_room()
            self._kept[rows], self._world.resource(Blockers).shun = records, self._barriers
        return {key: value for key, value in state.items() if key not in ("shunned_entities", *SHUNNED.keys)}

    def _relieve(self, graph: NavGraph, rows: Ints, queues: list[Queue], turn: int) -> None:
        """Ask a sample of those in some of the long queues. Both take turns, which bounds a round's cost."""
        ways = ways_ahead(self._follower, rows)
        waits = np.reshape([queue.waits(ways) for queue in queues], (len(queues), len(rows)))
        may_gain = waits.max(axis=0, initial=0.0) > _LEAST_GAIN
        may_gain &= self._shunned(rows)["count"] < _MOST_SHUNNED
        if not may_gain.any():
            return
        worst = waits.argmax(axis=0)
        long = np.unique(worst[may_gain])
        for index in np.roll(long, -_QUEUES_A_ROUND * turn)[:_QUEUES_A_ROUND]:
            asked = np.flatnonzero(may_gain & (worst == index))
            sample = np.sort(np.random.default_rng(turn).permutation(asked)[:_ASKED_A_QUEUE])
            self._turn_away(graph, rows[sample], ways.among(sample), queues[index], queues)

    def _turn_away(
        self, graph: NavGraph, rows: Ints, ways: Routes, queue: Queue, queues: list[Queue]
    ) -> None:
        """Have some of a queue shun its gap: of those who lose nothing by it, the ones with the least way
        round, for as long as the queue that they leave would clear well after the one that they join."""
        world, now, then = self._world, self._times(rows, ways, queues), np.full((3, len(rows)), np.inf)
        for party, barriers in self._parties(rows):
            with graph.trying(put=barriers | {_BARRIER_IDS + _MOST_SHUNNED: barrier_in(queue.gap)}):
                for members, others in self._search(graph, party):
                    times = np.where(others.reached, self._times(members, others, queues), np.inf)
                    then[:, np.isin(rows, members)] = times
        walking, own, last = now - then
        spare = last - np.maximum(_LEAST_GAIN, _LEAST_SHARE * now[1])
        willing = np.flatnonzero((own > 0) & (spare > 0))
        first = willing[np.argsort(-walking[willing], kind="stable")][: 1 + len(rows) // 5]
        going = first[spare[first] > 2 * queue.service * np.arange(len(first))]
        rows, records = rows[going], self._shunned(rows[going])
        records["gaps"][np.arange(len(rows)), records["count"]] = queue.gap
        records["count"] += 1
        records["trip"], records["until"] = (
            world.column(NavAgent)["trip"][rows],
            world.time + 2 * now[2, going],
        )
        self._kept[rows] = records
        self._follower.ask(rows, Need.BROKEN, world.tick)

    def _times(self, rows: Ints, ways: Routes, queues: list[Queue]) -> Floats:
        """The (3, n) seconds that some rows' ways take: alone, in their places in the queues, and last in
        them."""
        own = np.max([queue.waits(ways) for queue in queues], axis=0)
        last = np.max([queue.waits_at_back(ways) for queue in queues], axis=0)
        return ways.cost / self._world.column(NavAgent)["speed"][rows] + np.array([0 * own, own, last])

    def _relent(self, rows: Ints) -> None:
        """Those whom the crowd has carried into a gap that they shun go on through it."""
        gaps, places = self._shunned(rows)["gaps"], self._world.resource(WorldFloors).positions(rows)
        away = np.linalg.norm(gaps.mean(axis=2) - places[:, None], axis=2)
        rows = rows[(away < np.linalg.norm(gaps[:, :, 1] - gaps[:, :, 0], axis=2) / 2).any(axis=1)]
        self._kept[rows] = 0
        self._follower.ask(rows, Need.BROKEN, self._world.tick)

    def _search(self, graph: NavGraph, rows: Ints) -> list[tuple[Ints, Routes]]:
        """The ways that some rows would be given now, by target."""
        world, starts, found = self._world, self._world.resource(WorldFloors).positions(), []
        agents, sharing = world.column(NavAgent), dict[Any, list[int]]()
        if len(pointed := rows[agents["has_point"][rows]]):
            goals = world.resource(WorldFloors).targets(pointed)
            ways = graph.router.to_points(starts[pointed], goals)
            ways.reached |= np.hypot(*(ways.ends - goals).T) <= agents["arrive_distance"][pointed]
            found.append((pointed, ways))
        for row in rows[~agents["has_point"][rows]].tolist():
            agent = world.get(int(world.ids[row]), NavAgent)
            sharing.setdefault((agent.target, agent.arrive_distance), []).append(row)
        for (target, reach), party in sharing.items():
            if destinations := destinations_of(world, graph, places_in(target)):
                places = places_of(destinations, reach, graph.radius)
                found.append((np.array(party), graph.router.to_places(starts[party], places)))
        return found

    def _barriers(self, follower: PathFollower, rows: Ints) -> Parties:
        """The parties for the planner. Those who turn out to have no other way shun nothing any more."""
        for party, barriers in self._parties(rows):
            yield party, barriers
            if barriers and len(shut_out := party[~follower.trips["reaches"][party]]):
                self._kept[shut_out] = 0
                yield shut_out, {}

    def _parties(self, rows: Ints) -> Parties:
        """Some rows by the gaps that they shun, with an obstacle in each."""
        records = self._shunned(rows)
        if not records["count"].any():
            return [(rows, {})]
        _, samples, kinds = np.unique(records["gaps"], axis=0, return_index=True, return_inverse=True)
        return [
            (
                rows[kinds.ravel() == kind],
                dict(enumerate(map(barrier_in, one["gaps"][: one["count"]]), _BARRIER_IDS)),
            )
            for kind, one in enumerate(records[samples])
        ]

    def _shunned(self, rows: Ints) -> Any:
        """A copy of some rows' records, blank for those who are on another trip or should be there by now."""
        self._make_room()
        world, records = self._world, self._kept[rows]
        stale = (records["trip"] != world.column(NavAgent)["trip"][rows]) | (records["until"] < world.time)
        records[stale] = 0
        return records

    def _make_room(self) -> None:
        if missing := self._world.capacity - len(self._kept):
            self._kept = np.append(self._kept, np.zeros(missing, _SHUNNED))

    def _start(self, signal: AvoidanceChanged) -> None:
        if (row := self._world.row(signal.entity)) < len(self._kept):
            self._kept[row] = 0
