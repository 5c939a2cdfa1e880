"""Steps a world in metres, with or without floors, and holds every move to the rules of safety."""

from collections import Counter
from functools import cached_property

import numpy as np
import shapely
from assessor import Clock
from legs import Legs, close_pairs, gaps, layers_of, sides_of

from wayfold import components
from wayfold.components import (
    Avoidance,
    Body,
    CellRef,
    Displaced,
    FloorChanged,
    Link,
    LinkReached,
    NavAgent,
    NavState,
    Obstacle,
    OnFloor,
    Paused,
    Position,
    Premovement,
    Region,
    Teleported,
    Terrain,
)
from wayfold.components.floors import Lifted
from wayfold.components.motion import OnLink
from wayfold.ecs import Parent
from wayfold.ecs.store import grown
from wayfold.nav.clamp import JUST_PUT
from wayfold.systems import NavGraphSystem, ZoneConstraintSystem
from wayfold.systems.shared.floors import WorldFloors

_SLACK, _OVERLAP = 1e-5, 1e-4
_FAR = 2048  # between the copies of the plan, one for each floor and layer
_HASTE = 1.2  # times its speed, for one who avoids
_TICKS_A_TIMING = 15
_SOLID_EDITS = [
    getattr(components, kind + what)
    for kind in ("Obstacle", "Region")
    for what in ("Spawned", "Despawned", "Changed")
]


def apart(points, floors, layers=1):
    """Where points lie once each floor, and each of the layers 1 and 2, has its own copy of the plan."""
    return points + _FAR * np.column_stack(np.broadcast_arrays(np.atleast_1d(floors), layers - 1))


class Survey:
    """The ground, the obstacles and the walls of a world as they are now, laid `apart`."""

    def __init__(self, world, grounds, joins):
        self._grounds, floor_of = [], world.resource(WorldFloors).of
        self._solids, walls = [], []
        for floor, bare in enumerate(grounds):
            regions = [each for entity, each in world.query(Region) if floor_of(entity) == floor]
            ground = shapely.union_all([bare, *(shapely.Polygon(each.polygon) for each in regions)])
            bridges = shapely.union_all(
                [shapely.Polygon(each.polygon) for each in regions if each.over_water]
            )
            ways_out = shapely.linestrings(
                [join[2:] for join in joins if floor in join[:2]] or [[(0, 0)] * 2]
            )
            wall = ground.boundary.difference(shapely.union_all(shapely.buffer(ways_out, _SLACK / 10)))
            obstacles = [each for entity, each in world.query(Obstacle) if floor_of(entity) == floor]
            obstacles = [each for each in obstacles if each.enabled]
            solids = np.array([shapely.Polygon(each.polygon) for each in obstacles], object)
            water = np.array([not each.blocks_sight and not bridges.is_empty for each in obstacles], bool)
            solids[water] = shapely.difference(solids[water], bridges)
            for layers in (1, 2):
                own = solids[np.array([each.layers & layers for each in obstacles], bool)]
                moved = shapely.transform([wall, *own], lambda points: apart(points, floor, layers))  # noqa: B023
                walls += [moved[0], *shapely.boundary(moved[1:])]
                self._solids += list(moved[1:])
            self._grounds.append(shapely.transform(ground, lambda points: apart(points, floor)))  # noqa: B023
        self.walls = sides_of(walls)

    @cached_property
    def ground(self):
        parts = shapely.get_parts(shapely.buffer(self._grounds, _SLACK, join_style="mitre"))
        shapely.prepare(ground := shapely.multipolygons(parts))
        return ground

    def buried(self, points):
        """The indices of those that are inside an obstacle."""
        return shapely.STRtree(shapely.points(points)).query(np.array(self._solids, object), "contains")[1]


class Steward:
    """Obstacles must stand still, and bodies be on the navigation layer 1 or 2."""

    def __init__(self, world, counts):
        self.world, self.counts, self._floors = world, counts, world.resource(WorldFloors)
        zone = world.system(NavGraphSystem).zone
        self._grounds = zone.floors.shapes if zone.floors else [zone.shape]
        self._joins = zone.floors.joins if zone.floors else ()
        gates = [apart(np.array(join[2:]), self._gate(*join[:2])) for join in self._joins]
        self._gates, self._survey = np.reshape(gates, (-1, 2, 2)), None
        self._edits, self._jumps = world.record(*_SOLID_EDITS), world.record(Teleported, Lifted, Displaced)
        self._changes, self._boardings = world.record(FloorChanged), world.record(LinkReached)
        self._aboard, self._unfreed = {}, []
        self._clamp = world.system(ZoneConstraintSystem)._clamp

    def step(self):
        world = self.world
        ids, before, floors = world.ids.copy(), world.column(Position).copy(), self._floors.by_row.copy()
        frozen, loose = self._frozen(), self._crossing() | world.mask(Premovement)
        clock = self._clock() if world.tick % _TICKS_A_TIMING == 0 else None
        self._changes.clear()
        world.step()
        if edited := bool(self._edits) or not self._survey:
            self._survey = Survey(world, self._grounds, self._joins)
        ids, before, floors, loose = (grown(each, world.capacity) for each in (ids, before, floors, loose))
        jumped = world.ids != ids
        jumped[[world.row(each.entity) for each in self._jumps if world.alive(each.entity)]] = True
        carried = self._families(each.entity for each in self._jumps)
        moved = (world.column(Position) != before).any(axis=1) | (self._floors.by_row != floors)
        strayed = np.hypot(*(world.column(Position)[frozen] - before[frozen]).T) > 1e-9
        strayed &= ~np.isin(frozen, carried) & (world.ids == ids)[frozen] & world.mask(Position)[frozen]
        self._refuse(frozen[strayed], "moved while paused")
        before[jumped], floors[jumped] = world.column(Position)[jumped], self._floors.by_row[jumped]
        rows = world.rows(Position, CellRef, without=OnLink)  # On a link, no wall counts.
        # What is teleported after the clamp has run is freed in the next tick.
        due = jumped | np.isin(world.ids, self._unfreed) | edited
        landed = [each.entity for each in self._jumps if not isinstance(each, Displaced)]
        self._unfreed = np.intersect1d(landed, world.ids[rows[self._clamp.stood[rows] == JUST_PUT]])
        self._check_places(rows[due[rows] & ~np.isin(world.ids[rows], self._unfreed)])
        if len(walkers := rows[(moved & ~jumped)[rows]]):
            legs = Legs.of(world, walkers, before)
            self._check_legs(walkers, legs)
            self._check_floors(walkers, legs, floors[walkers])
            if clock:
                self._check_speeds(walkers, legs, clock)
            self._check_overlaps(before, loose | jumped | self._crossing())
        self._check_loads()
        self.counts.update({"agent-ticks": len(world.rows(NavAgent)), "moves": len(walkers)})
        for signals in (self._edits, self._jumps):
            signals.clear()

    def _frozen(self):
        """The rows of all that is paused, and that no running parent carries."""
        world = self.world
        paused = self._families(world.ids[world.rows(Paused, without=Parent)].tolist())
        return np.append(paused, world.rows(Premovement, without=Parent))

    def _families(self, entities):
        """The rows of some entities and their descendants."""
        family = list(filter(self.world.alive, entities))
        for member in family:
            family += self.world.children(member)
        return np.array([*map(self.world.row, family)], np.int64)

    def _crossing(self):
        return (self.world.column(NavAgent)["state"] == NavState.CROSSING) | self.world.mask(OnLink)

    def _gate(self, first, second):
        """A number for a pair of floors."""
        return np.minimum(first, second) * len(self._grounds) + np.maximum(first, second)

    def _refuse(self, rows, fault):
        if len(rows):
            at = self.world.column(Position)[rows[0]]
            raise AssertionError(f"entities {np.unique(self.world.ids[rows])} {fault}, the first at {at}")

    def _check_places(self, rows):
        """For those that have not walked to where they are, or on ground that has changed."""
        if len(rows):
            at, floors = self.world.column(Position)[rows], self._floors.by_row[rows]
            buried = self._survey.buried(apart(at, floors, layers_of(self.world, rows)))
            self._refuse(rows[buried], "are in obstacles")
            self._check_legs(rows, Legs(np.arange(len(rows)), at, at, floors))

    def _check_legs(self, rows, legs):
        rows = rows[legs.owners]
        radii, shifts = self.world.column(Body)[rows], apart(0, legs.floors, layers_of(self.world, rows))
        room = gaps(legs.starts + shifts, legs.ends + shifts, self._survey.walls, radii.max() + _SLACK)
        lengths = np.hypot(*(legs.ends - legs.starts).T)
        steps_off = (lengths > 0) & (lengths < _SLACK)  # a point on whose very edge a wall has gone up
        self._refuse(rows[(room < radii - _SLACK) | ((room == 0) & ~steps_off)], "came too near a wall")
        grounded = shapely.contains_xy(self._survey.ground, *apart(legs.ends, legs.floors).T)
        self._refuse(rows[~grounded], "left their floors")

    def _check_floors(self, rows, legs, first_floors):
        """A floor is changed only on a join of the two, and the signals and OnFloor say so."""
        world, firsts = self.world, np.diff(legs.owners, prepend=-1) > 0
        left = np.where(firsts, first_floors[legs.owners], np.roll(legs.floors, 1))
        if not len(turns := np.flatnonzero(left != legs.floors)):
            return
        at = apart(legs.starts[turns], self._gate(left[turns], legs.floors[turns]))
        turning = rows[legs.owners[turns]]
        self._refuse(turning[gaps(at, at, self._gates, 1) > _SLACK], "changed floors away from a join")
        names, entities = self._floors.layout.names, world.ids[turning].tolist()
        olds, news = ([names[floor] for floor in each[turns]] for each in (left, legs.floors))
        seen = list(map(FloorChanged, entities, olds, news))
        heard = sorted(self._changes, key=lambda signal: signal.entity)  # A rider's come after the walkers'.
        assert seen == [signal for signal in heard if signal.entity in entities], self._changes
        for entity, floor in {signal.entity: signal.floor for signal in seen}.items():
            assert world.get(entity, OnFloor).name == floor, f"entity {entity} is on {floor}"
        self.counts["joins crossed"] += len(turns)

    def _clock(self):
        world, patches = self.world, []
        for entity, patch in world.query(Terrain):
            ring = patch.polygon + world.column(Position)[world.row(entity)]
            patches += [(apart(ring, self._floors.of(entity), n), patch) for n in (1, 2) if patch.layers & n]
        return Clock(shapely.box(-_FAR, -_FAR, 4 * _FAR, 2 * _FAR), patches)

    def _check_speeds(self, rows, legs, clock):
        """No agent on a trip outruns its own ground."""
        world = self.world
        agents = world.column(NavAgent)[rows]
        shifts = apart(0, legs.floors, layers_of(world, rows[legs.owners]))
        strides = clock.strides(legs.starts + shifts, legs.ends + shifts)
        most = agents["speed"] * world.dt * np.where(world.mask(Avoidance)[rows], _HASTE, 1)
        timed = np.isin(agents["state"], [NavState.MOVING, NavState.NO_WAY]) & ~world.mask(Parent)[rows]
        self._refuse(rows[timed & (np.bincount(legs.owners, strides) > most * 1.001 + 1e-3)], "went too fast")
        self.counts["speeds checked"] += int(timed.sum())

    def _check_overlaps(self, before, loose):
        """Two bodies that see each other, and were apart, stay apart; over a join too."""
        world, rows = self.world, self.world.rows(Position, Avoidance)
        now, radii, layers = world.column(Position), world.column(Body), world.column(Avoidance)["layers"]
        rows = rows[~loose[rows] & ~world.mask(Parent)[rows]]
        a, b = (rows[each] for each in close_pairs(now[rows], 2 * radii.max() + _SLACK))
        was, lies = (radii[a] + radii[b] - np.hypot(*(at[a] - at[b]).T) > _OVERLAP for at in (before, now))
        if len(new := np.flatnonzero(lies & ~was & (layers[a] & layers[b] > 0))):
            a, b, floors = a[new], b[new], self._floors.by_row
            shifts = apart(0, self._gate(floors[a], floors[b]))
            meet = (floors[a] == floors[b]) | (gaps(now[a] + shifts, now[b] + shifts, self._gates, 1) == 0)
            self._refuse(np.append(a[meet], b[meet]), "came to overlap")

    def _check_loads(self):
        """No more are on a link than it can carry."""
        if not self._boardings:
            return
        world, gone = self.world, {signal.entity for signal in self._jumps}
        self._aboard |= {signal.entity: signal.link for signal in self._boardings}
        self._aboard = {
            entity: link
            for entity, link in self._aboard.items()
            if entity not in gone and world.alive(entity) and self._is_on(entity, link)
        }
        for link, load in Counter(self._aboard.values()).items():
            assert load <= world.get(link, Link).capacity, f"{load} are on the link {link}"
        self.counts["boardings"] += len(self._boardings)
        self._boardings.clear()

    def _is_on(self, entity, link):
        world, way = self.world, self.world.get(link, Link)
        near = min(map(world.get(entity, Position).distance_to, (way.start[:2], way.end[:2]))) < 1
        return near and self._crossing()[world.row(entity)]
