"""Joins Avoidance to the crowd."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from ...components import (
    Avoidance,
    Body,
    CellRef,
    Heading,
    NavAgent,
    Obstacle,
    Position,
    Stuck,
    Velocity,
)
from ...components.avoidance import AvoidanceChanged
from ...components.motion import OnLink
from ...components.targets import places_in
from ...ecs import Phase, System
from ...ecs.bulk import Batched
from ...ecs.store import zero_rows
from ...nav.crowd import Crowd
from ...nav.follow import PathFollower
from ...nav.geometry import Ints, as_threads
from ...nav.motion import BodyClass
from ...nav.patched_graph import PatchedGraph
from ..movement import MovementSystem
from ..nav_graph import NavGraphSystem
from ..path_follow import PathFollowSystem
from ..shared.blockers import Blockers, Parties
from ..shared.body_classes import ForEachClass, bodies_of
from ..shared.destinations import destinations_of
from ..shared.ground import Ground
from ..shared.moves import WorldMoves
from ..shared.pauses import Pauses
from ..shared.saved import refusing_damage
from ..shared.terrains import Terrains
from .detours import Detours
from .pedestrians import Pedestrians
from .rethinking import rethink
from .saved import load_crowd, save_crowd

_RETHINK_SECONDS = 0.5  # between looks at whether the bodies that paths go round are still there
_BODY_IDS = 2**30  # is added to a body's entity to make its id as an obstacle


class AvoidanceSystem(System):
    """Changes the moves of entities that have Avoidance so that they pass each other and keep out of walls.

    An agent that is walking a path gets the change in its Velocity. Any other Velocity is the user's, and is
    left as it is. `threads` share the work of a large crowd; the results do not depend on their number.
    """

    phase = Phase.AVOID
    needs = (MovementSystem,)

    def __init__(self, threads: int = 1) -> None:
        self.threads = as_threads(threads)

    def ready(self) -> None:
        world = self.world
        self._ground, self._moves = world.resource(Ground), world.resource(WorldMoves)
        self._crowd, self._for_each_class, self._revision = Crowd(self._moves), ForEachClass(world), -1
        self._crowd.make_room(world.capacity)
        self._pauses, self._terrains = world.resource(Pauses), world.resource(Terrains)
        self._people, self._detours = Pedestrians(world, self._crowd), Detours(world)
        world.resource(Blockers).find = self._blockers
        world.connect(AvoidanceChanged, Batched(self._start, self._start_each), immediate=True)

    def _left_world(self) -> None:
        if (blockers := self.world.resource(Blockers)).find == self._blockers:
            blockers.find = blockers.shun = None
        self._rethink(self.world.rows(NavAgent), 0)

    def process(self, dt: float) -> None:
        world, ground, crowd = self.world, self._ground, self._crowd
        if self._revision != world.revision:
            self._attach()
        if not len(self._rows):
            return
        ground.catch_up()
        crowd.threads = self.threads
        if len(self._pauses.rows):
            with self._pauses.standing_firm(self._people.letting_by()):
                self._steer(dt)
        else:
            self._steer(dt)
        if world.tick % max(round(_RETHINK_SECONDS / dt), 1) == 0:
            self._rethink(self._rows, crowd.digest)
            self._people.fill_out()
        if self._navigates:
            self._detours.weigh(self._follower, self._rows, dt)
        if world.listening(Stuck) and (stuck := crowd.stuck()):
            world.emit(*map(Stuck, stuck))

    def state(self) -> dict[str, Any]:
        state = save_crowd(self.world, self._crowd)
        return state and state | self._people.save() | self._detours.save()

    def restore(self, state: dict[str, Any]) -> None:
        with refusing_damage(self):
            load_crowd(self.world, self._crowd, self._detours.load(self._people.load(state)))

    def _steer(self, dt: float) -> None:
        world, crowd = self.world, self._crowd
        if len(unplanned := crowd.muster(self._follower, world.tick, dt)):
            self._plan_detours(unplanned)
        confined = crowd.steer(world.tick, dt, self._people.steer if len(self._people.rows) else None)
        self._for_each_class(confined, lambda each: self._separate(each, dt))
        crowd.carry_out(dt)
        self._moves.apply_diversions(world.column(Position))

    def _separate(self, body_class: BodyClass, dt: float) -> int:
        fitted = self._crowd.separate(self._ground.space_as_logged(body_class), body_class, dt)
        if terrain := self._terrains.of(body_class):
            self._crowd.wade(terrain, body_class, dt)
        return fitted

    def _plan_detours(self, rows: Ints) -> None:
        crowd, confined = self._crowd, self._confined[rows]
        if not confined.all():
            crowd.plan(None, rows[~confined])
        for body_class, group in self._ground.classes.among(rows[confined]).items():
            to_outline = crowd.seeks_room(group) & ~self.world.column(NavAgent)["has_point"][group]
            crowd.plan(self._ground.space_as_logged(body_class), group[~to_outline])
            if to_outline.any():
                self._plan_for_room(
                    self.world.system(NavGraphSystem)._graph_of(body_class), group[to_outline]
                )

    def _plan_for_room(self, graph: PatchedGraph, rows: Ints) -> None:
        """Those who are bound for an outline may find room anywhere along it: the one that their paths end
        at."""
        world, crowd = self.world, self._crowd
        single = world.column(NavAgent)["target_entity"][rows]
        while len(rows) and crowd.may_plan:
            target = world.get(int(world.ids[rows[0]]), NavAgent).target
            along = single == single[0] if single[0] else np.arange(len(rows)) == 0
            members, rows, single = rows[along], rows[~along], single[~along]
            found = destinations_of(world, graph, places_in(target))
            if not found:
                crowd.plan(graph.space, members)
                continue
            found = [replace(each, outline=self._ground.floors.in_plan(each.outline)) for each in found]
            ends = np.asarray(shapely.points(crowd.claims(members)))
            nearest = shapely.distance(ends[:, None], [each.shape for each in found]).argmin(axis=1)
            for index in np.unique(nearest):
                chosen = found[index]
                crowd.plan(graph.space, members[nearest == index], chosen.outline, chosen.kind is Obstacle)

    def _blockers(self, rows: Ints) -> Parties:
        """Who is in an agent's way depends on its team and layers. Its target never is."""
        world = self.world
        settings = self._pauses.as_posts(self.world.column(Avoidance), self._people.letting_by())
        targets = world.system(PathFollowSystem).follower.trips["target"][rows]
        kinds, kind_of = np.unique(
            [settings["team"][rows], settings["layers"][rows], targets], axis=1, return_inverse=True
        )
        everyone = world.rows(Position, Avoidance)
        radii = np.maximum(world.column(Body), 1e3 * self._ground.zone.eps)
        for kind, (team, layers, target) in enumerate(kinds.T.tolist()):
            party = rows[kind_of.ravel() == kind]
            others = everyone[world.ids[everyone] != target]
            marked, polygons = self._crowd.marked(others, settings, radii, team, layers)
            if layout := self._ground.floors.layout:
                polygons[:, :, 0] += layout.stride * self._ground.floors.by_row[marked, None]
            ids, own = world.ids[marked] + _BODY_IDS, np.isin(party, marked)
            if not own.all():
                yield party[~own], ids, polygons
            for row in party[own]:
                yield row[None], ids[marked != row], polygons[marked != row]

    def _rethink(self, rows: Ints, digest: int) -> None:
        if following := self.world.try_system(PathFollowSystem):
            rethink(self.world, following.follower, rows, digest)

    def _start(self, signal: AvoidanceChanged) -> None:
        row = self.world.row(signal.entity)
        self._crowd.make_room(self.world.capacity)
        self._crowd.memory[row] = self._crowd.errands[row] = 0
        if not self.world.mask(Avoidance)[row] and self.world.alive(signal.entity):
            self._rethink(np.array([row]), 0)

    def _start_each(self, entities: Ints, rows: Ints) -> None:
        self._crowd.make_room(self.world.capacity)
        zero_rows(self._crowd.memory, rows)
        zero_rows(self._crowd.errands, rows)

    def _attach(self) -> None:
        world = self.world
        self._rows, self._revision = world.rows(Position, Velocity, Avoidance, without=OnLink), world.revision
        if not len(self._rows):
            return
        self._moves.make_room(world.capacity)
        self._people.attach(self._rows)
        following, nobody = world.try_system(PathFollowSystem), np.zeros(world.capacity, bool)
        self._follower = following.follower if following else PathFollower(self._moves)
        if not following:
            self._follower.attach(bodies_of(world), world.column(NavAgent), nobody, self._rows[:0])
        self._navigates = following is not None
        navigates = world.mask(NavAgent) if following else nobody
        self._confined = world.mask(CellRef) if self._ground.exists else nobody
        headings = world.mask(Heading), world.column(Heading)
        self._crowd.attach(world.column(Avoidance), navigates, self._confined, headings, self._rows)
