"""Keeps each agent's trip and path, and the queue for searches."""

import math
from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from ..geometry import LARGEST, Floats, Ints, Point
from ..jit import Array
from ..jit.lists import (
    PoolFull,
    empty_lists,
    gather,
    grouped,
    ranges,
    resized,
    with_count,
    with_room,
)
from ..motion import Bodies, BodyClass, Moves
from ..motion.moves import WAYPOINT
from ..patched_graph import PatchedGraph
from ..search import Routes
from ..space import NOTHING, FreeSpace
from ..threads import shares, side_by_side
from . import trips, walk
from .adoption import ANSWER, adopt, note_targets
from .drive import drive
from .footing import appraise
from .review import Changes, boxes_round, find_lures, openings_of, review
from .states import CROSSING, MOVING, NO_WAY, SEARCHING, WALKING
from .stride import EVENTS, ON_LINKS, TURNING, VEHICLE, VEHICLES, Stride, blank_like, extend
from .triage import triage
from .trips import BARE_GROUND, CONTENT, FOOTING, NEW_TARGET, TO_POINT, TRIP, Agents
from .walk import EVENT

_EVERYWHERE = np.array([[-np.inf, -np.inf, np.inf, np.inf]])


class Need(IntEnum):
    """Why an agent wants a search."""

    MAY_IMPROVE = trips.MAY_IMPROVE
    BROKEN = trips.BROKEN


class Event(IntEnum):
    """What happened to an agent. An event is (row, kind, first waypoint, number of waypoints)."""

    PASSED = walk.PASSED
    FINISHED = walk.FINISHED
    AT_LINK = walk.AT_LINK
    CROSSED = walk.CROSSED
    WAITED = walk.WAITED


class PathFollower:
    """The trips of some agents, by row. `agents` is valid until the next `attach` or `adopt`."""

    def __init__(self, moves: Moves) -> None:
        self.trips, self._paths, self._moves = np.zeros(0, TRIP), empty_lists(0, WAYPOINT), moves
        self._footing = np.zeros(0, FOOTING)
        self.rows = np.zeros(0, np.int64)
        self._seekers: tuple[Ints, Ints] | None = None  # the targets of some rows, in order, and those rows
        self._reviewed: list[tuple[BodyClass, Ints, Changes]] = []
        self.opened_at = -1
        """The last tick before which an obstacle went, or a region or a link came."""

    def attach(self, bodies: Bodies, settings: Array, placed: Array, rows: Ints) -> None:
        """Work on these rows of these columns from now on."""
        if len(self.trips) <= len(settings):
            self.trips = resized(self.trips, len(settings) + 1)
            self._paths = with_count(self._paths, len(settings))
            self._footing = np.full(len(settings), np.array(BARE_GROUND, FOOTING))
        self.agents = Agents(bodies, settings, self.trips, self._paths, placed, self._footing)
        self.rows = rows
        self._waiting, self._events = np.empty_like(rows), np.empty(2 * len(rows), EVENT)
        self._turning, self._counts = np.empty_like(rows), np.zeros(4, np.int64)
        self._vehicles = np.empty(len(rows), VEHICLE)

    def face(self, headings: Array, headed: Array) -> None:
        """Read headings from this column, for the rows that have one. Needed before `walk`."""
        self._facing = headings, headed

    def has_trip(self, row: int, agent: int) -> bool:
        """Whether the trip that is kept in a row is this agent's."""
        return row < len(self.trips) - 1 and self.trips["id"][row] == agent

    def waypoint(self, row: int, index: int) -> tuple[Point, float, int]:
        """A point of a row's path, the cost from there on, and the link that leads to it."""
        x, y, rest, link, _ = self._paths.items[self._paths.heads["start"][row] + index].item()
        return (x, y), rest, link

    def floor_of(self, row: int, index: int) -> int:
        """The floor of a point of a row's path."""
        return self._paths.items["floor"].item(self._paths.heads["start"][row] + index)

    def is_at_next_waypoint(self, row: int) -> bool:
        """Whether a row stands just there, as it does at the far end of a link."""
        index, bodies = self.trips["next"][row], self.agents.bodies
        here = tuple(bodies.position[row].tolist()), bodies.levels.floor[row]
        return index < self._paths.heads["count"][row] and here == (
            self.waypoint(row, index)[0],
            self.floor_of(row, index),
        )

    def ahead(self, rows: Ints) -> tuple[Ints, Floats]:
        """How many waypoints each row has still to reach, and all of them end to end."""
        heads, first = self._paths.heads[rows], self.trips["next"][rows]
        own = self.trips["id"][rows] == self.agents.bodies.ids[rows]
        counts = np.where(
            own & np.isin(self.agents.settings["state"][rows], WALKING), heads["count"] - first, 0
        )
        at = ranges(heads["start"] + first, counts)
        return counts, np.column_stack([self._paths.items["x"][at], self._paths.items["y"][at]])

    def is_put_off_path(self, row: int, touch: float) -> bool:
        """Whether a row that was just displaced is walking a path that starts somewhere else."""
        if self.trips["held"][row]:
            return False
        if self.agents.settings["state"][row] not in (MOVING, NO_WAY) or not self._paths.heads["count"][row]:
            return False
        return math.dist(self.agents.bodies.position[row], self.waypoint(row, 0)[0]) > touch

    # The queue for searches.

    def ask(self, rows: Ints, need: Need, tick: int) -> None:
        """Queue some rows. `triage` lets go of those whose trips are over, unless they are ordered again."""
        needs, since = self.trips["need"], self.trips["since"]
        since[rows] = np.where(needs[rows] == CONTENT, tick, since[rows])
        needs[rows] = np.maximum(needs[rows], need)

    def bound_for(self, targets: Iterable[int]) -> Ints:
        """The rows whose paths lead to any of some targets."""
        if self._seekers is None:
            rows = np.flatnonzero(self.trips["target"])
            rows = rows[np.argsort(self.trips["target"][rows], kind="stable")]
            self._seekers = self.trips["target"][rows], rows
        (sought, rows), found = self._seekers, [self.rows[:0]]
        for target in targets if len(rows) else ():
            some = rows[slice(*sought.searchsorted((target, target + 1)))]
            found.append(some[self.trips["target"][some] == target])  # Some may have given up since.
        return np.concatenate(found)

    def using(self, links: Iterable[int]) -> Ints:
        """The rows whose paths take any of some links."""
        counts, points = gather(self._paths, self.rows)
        return np.unique(np.repeat(self.rows, counts)[np.isin(points["link"], list(links))])

    def review(
        self,
        space: FreeSpace,
        body_class: BodyClass,
        rows: Ints,
        built: list[Floats] | None,
        gone: dict[int, Floats],
        links: dict[int, bool],
        entries: Floats | None,
        tick: int,
        least_cost: float = 1.0,
    ) -> int:
        """Queue those of some rows whom edits concern, if they are of a class, and return how many are.

        `built` and `gone` are obstacles; `built` is None if anything may have changed. `links` says of each
        edited link whether it is there now, and `entries` is what `Links.entries` gives, or None if no
        link can be used. No unit of length costs less than `least_cost`."""
        boxes = _EVERYWHERE if built is None else boxes_round(space, built)
        openings = openings_of(space, gone, entries is not None)
        unbounded = built is None, built is None or any(links.values())
        entries = np.zeros((0, 3)) if entries is None else entries
        changes = Changes(boxes, np.array(list(links), np.int64), *openings, *unbounded, entries, least_cost)
        self._reviewed.append((body_class, rows, changes))
        return review(space.arrays, self.agents, body_class, rows, changes, tick)

    def end_review(self, tick: int) -> None:
        """After the searches that `review` led to, note which of the openings each new path takes."""
        reviewed, self._reviewed = self._reviewed, []
        for body_class, rows, changes in reviewed:
            find_lures(self.agents, body_class, rows, changes, tick)

    def near(self, polygons: list[Floats]) -> Ints:
        """The rows for which a better path could end in the box round some polygons."""
        corners, kept = np.concatenate(polygons), self.trips
        hubs = np.column_stack([kept["hub_x"][self.rows], kept["hub_y"][self.rows]])
        away = np.hypot(*(hubs - np.clip(hubs, corners.min(axis=0), corners.max(axis=0))).T)
        return self.rows[away <= kept["hub_radius"][self.rows]]

    def triage(self, tick: int, touch: float) -> int:
        """Notice new targets, lost ones and changed bodies, and return how many agents wait for a search."""
        return triage(self.agents, self.rows, tick, touch, self._waiting)

    def next_in_line(self, waiting: int, budget: int) -> Ints:
        """The rows to search for now. Those who may merely gain get two fifths of the budget."""
        rows, spare = self._waiting[:waiting], (2 * budget + 4) // 5
        # The clamp will name an agent that is nowhere, and put it back.
        rows = rows[(np.abs(self.agents.bodies.position[rows]) < LARGEST).all(axis=1)]
        if len(rows) <= spare:
            return rows
        patient = self.trips["need"][rows] < Need.BROKEN
        served = min(max(len(rows) - int(patient.sum()), spare), budget)
        return rows[np.sort(np.lexsort((self.trips["since"][rows], patient))[:served])]

    def adopt(self, graph: PatchedGraph, rows: Ints, routes: Routes, spare: Floats, tick: int) -> Ints:
        """Give rows their routes, and return those for whom that is a change. `spare` is how far before its
        end a route is at its target: negative if it ends short, which still reaches the target if it is
        within the distance to arrive at."""
        routes, floors = routes.in_plan(graph.zone.floors) if graph.zone.floors else (routes, None)
        answers = np.zeros(len(rows), ANSWER)
        answers["row"], answers["first"], answers["count"] = rows, routes.first, routes.count
        answers["reaches"] = self.agents.settings["arrive_distance"][rows] + spare >= -graph.space.touch
        answers["spare"] = spare
        tolls, crossed = np.zeros(len(routes.links)), routes.links != NOTHING
        tolls[crossed] = [graph.links.given[link].cost for link in routes.links[crossed].tolist()]
        if graph.terrain.given:
            appraise(graph.terrain.arrays, graph.space.arrays, self.agents, answers["row"].copy())
        found = routes.points, routes.links, tolls, routes.cost
        while True:
            try:
                adopt(self.agents, answers, *found, graph.space.eps, tick)
                break
            except PoolFull:
                self._paths = with_room(self._paths)
                self.agents = self.agents._replace(paths=self._paths)
        new = answers[answers["changed"]]
        if floors is not None:
            written = ranges(self._paths.heads["start"][new["row"]], new["count"])
            self._paths.items["floor"][written] = floors[ranges(new["first"], new["count"])]
        return np.ascontiguousarray(new["row"])

    def set_goal_circle(self, rows: Ints, middles: Floats, radii: Floats) -> None:
        """Note for each row a circle round every place where a better path could end."""
        self.trips["hub_x"][rows], self.trips["hub_y"][rows] = middles.T
        self.trips["hub_radius"][rows] = radii

    def set_targets(
        self, rows: Ints, targets: Ints, target_rows: Ints, homing: bool, order: Ints | int
    ) -> None:
        """Note the id and the row of what each row's path leads to, and a digest of the order, from 2 up.
        The id is 0 for a plain point."""
        if note_targets(self.agents, rows, targets, target_rows, homing):
            self._seekers = None
        self.trips["order"][rows] = order

    def take_order(self, row: int, order: Point | int, touch: float, tick: int, floor: int = 0) -> None:
        """Have a row set out for a point, or on an order with this digest, once it is off any link. If it is
        carrying that order out already, it goes on as it was."""
        trip, agent = self.trips[row], self.agents.settings[row]
        if isinstance(order, int):
            same = trip["order"] == order
        else:
            same = (trip["hub_x"], trip["hub_y"]) == order and trip["order"] == (-floor or TO_POINT)
            same = same and trip["reaches"] == (agent["arrive_distance"] + trip["spare"] >= -touch)
            if same and not self._paths.heads["count"][row]:
                self._stay(row, agent["arrive_distance"] + touch, touch)
        if same and self._paths.heads["count"][row] and trip["need"] != NEW_TARGET:
            agent["state"] = CROSSING if trip["on_link"] else MOVING if trip["reaches"] else NO_WAY
        elif trip["on_link"]:
            agent["state"], trip["need"], trip["since"] = CROSSING, NEW_TARGET, tick
        else:
            agent["state"] = SEARCHING

    def _stay(self, row: int, reach: float, touch: float) -> None:
        """Give a row that still stands where it arrived, in reach of its goal, a path of that one point."""
        trip, head, here = self.trips[row], self._paths.heads[row], self.agents.bodies.position[row].tolist()
        stands = math.dist(here, (trip["expected_x"], trip["expected_y"])) <= touch
        if stands and math.dist(here, (trip["hub_x"], trip["hub_y"])) <= reach:
            self._paths.items[head["start"]] = *here, 0.0, NOTHING, self.agents.bodies.levels.floor[row]
            head["count"], trip["held"] = 1, False

    # A tick.

    def forget_terrain(self) -> None:
        """Take all ground to be bare, until `tread` says otherwise."""
        self._footing[:] = BARE_GROUND

    def walk(
        self, space: FreeSpace, body_class: BodyClass, rows: Ints, tick: int, dt: float, threads: int = 1
    ) -> int:
        """Have those of some rows that are of a class want their next steps, and return how many they are."""
        stride, given = self.stride(), (space.arrays, self.agents, body_class)
        if threads == 1:
            fitted = walk.walk(*given, stride, rows, tick, dt)
        else:
            parts = [rows[first:stop] for first, stop in shares(len(rows), threads)]
            strides = [stride, *(blank_like(stride, len(part)) for part in parts[1:])]
            jobs = [(*given, own, part, tick, dt) for own, part in zip(strides, parts, strict=True)]
            fitted = sum(side_by_side(walk.walk, jobs))
            for own in strides[1:]:
                extend(stride, own)
        if vehicles := self._counts.item(VEHICLES):
            self._counts[VEHICLES] = 0
            drive(space.arrays, self.agents, stride, self._vehicles[:vehicles], tick, dt)
        if turning := self._counts.item(TURNING):
            self._moves.turning = self._turning[:turning]
        return fitted

    def crossing(self, unwalked: bool) -> tuple[Ints, Ints] | None:
        """The rows that `walk` has left on links, and those links; None if there are none.
        With `unwalked`, some rows were left out of `walk`, and count too."""
        if not (unwalked or self._counts.item(ON_LINKS)):
            return None
        rows = self.rows[self.agents.settings["state"][self.rows] == CROSSING]
        return rows, self._paths.items["link"][
            self._paths.heads["start"][rows] + self.trips["next"][rows] + 1
        ]

    def count_progress(self) -> None:
        """Pass the corners that the moves did."""
        if len(self._events) < len(self._moves.turning):  # Agents have gone since they stepped.
            self._events = np.empty(len(self._moves.turning), EVENT)
        walk.count_progress(self.agents, self.stride(), self._moves.turning)

    def take_events(self, passes: bool) -> list[tuple[int, int, int, int]]:
        """The events since the last call; those of waypoints only with `passes`."""
        count, self._counts[:] = self._counts.item(EVENTS), 0
        if not count:
            return []
        events = self._events[:count]
        return (events if passes else events[events["kind"] != walk.PASSED]).tolist()

    def land(self, row: int) -> int:
        """Put an agent at the far end of the link that it is on, and return the floor of that."""
        trip = self.trips[row]
        trip["passed"] = trip["next"] = trip["next"] + 1
        end, _, _ = self.waypoint(row, trip["next"])
        trip["expected_x"], trip["expected_y"] = self.agents.bodies.position[row] = end
        self.agents.bodies.velocity[row] = 0
        self.leave_link(row)
        return self.floor_of(row, trip["next"])

    def leave_link(self, row: int) -> None:
        """Have an agent that is on a link walk again, from where it stands."""
        trip, self._moves.aloft = self.trips[row], self._moves.aloft[self._moves.aloft != row]
        state = SEARCHING if trip["need"] == NEW_TARGET else MOVING if trip["reaches"] else NO_WAY
        self.agents.settings["state"][row], trip["on_link"] = state, False

    def wait_at_door(self, row: int, door: int, cost: float) -> None:
        """Have an agent that has come to a link stand there instead, until it has WAITED a cost out."""
        self.leave_link(row)
        self.trips["door"][row], self.trips["crossing"][row] = door, cost

    def stop(self, row: int) -> bool:
        """Drop a row's path, and say whether it had one."""
        return len(self.stop_each(np.array([row]))) > 0

    def stop_each(self, rows: Ints) -> Ints:
        """The same for many rows; returns those that had one."""
        counts, moves = self._paths.heads["count"], self._moves
        walking = rows[counts[rows] > 0]
        if len(moves.aloft):
            moves.aloft = moves.aloft[~np.isin(moves.aloft, rows)]
        counts[rows] = moves.corners.heads["count"][rows] = 0
        self.trips["next"][rows] = self.trips["on_link"][rows] = self.trips["order"][rows] = 0
        return walking

    def stride(self) -> Stride:
        """This tick's steps, for kernels that make or change them."""
        moves = self._moves
        if moves.corners.items is not self._paths.items:  # A step's corners are a stretch of its path.
            moves.corners = moves.corners._replace(items=self._paths.items)
        lists = self._events, self._turning, self._vehicles, self._counts
        return Stride(*self._facing, moves.steps, moves.corners, *lists)

    # Saving.

    def paths_of(self, rows: Ints) -> tuple[Ints, Array]:
        """The lengths of some rows' paths, and their WAYPOINTs end to end."""
        return gather(self._paths, rows)

    def blank(self, count: int, points: int) -> tuple[Array, Array]:
        """Trips and waypoints to fill in for `restore`."""
        return np.zeros(count, TRIP), np.zeros(points, WAYPOINT)

    def restore(self, capacity: int, rows: Ints, kept: Array, counts: Ints, points: Array) -> None:
        """Take trips and paths in place of all that there are. Raises a ValueError if they do not agree."""
        if not ((kept["next"] >= 0) & (kept["passed"] >= 0) & (kept["next"] < np.maximum(counts, 1))).all():
            raise ValueError("an agent's next waypoint is not on its path")
        if not ((kept["need"] >= CONTENT) & (kept["need"] <= NEW_TARGET)).all():
            raise ValueError("an agent waits for a search for no known reason")
        self.trips, self._seekers = np.zeros(capacity + 1, TRIP), None
        self.trips[rows], self._footing = kept, np.full(capacity, np.array(BARE_GROUND, FOOTING))
        # Each trip has room for one point at least, which `_stay` counts on.
        owners = np.append(np.repeat(rows, counts), rows)
        self._paths = grouped(capacity, owners, resized(points, len(owners)))
        self._paths.heads["count"][rows] = counts
