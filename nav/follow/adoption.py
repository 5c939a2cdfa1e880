"""Gives agents the paths that were found for them."""

from typing import Any

from ..jit import Array, fixed_kernel, helper, inline
from ..jit.lists import record, reserve
from ..motion.bodies import layers_of
from ..planar import distance
from ..space.inflate import NOTHING
from ..space.walls import TOUCH
from .states import MOVING, NO_WAY, UNREACHABLE
from .trips import (
    BROKEN,
    CONTENT,
    MAY_IMPROVE,
    NEW_TARGET,
    ON_COURSE,
    UNSETTLED,
    Agents,
    has_given_up,
    remaining,
    waypoint,
)

# What an agent asks of a search, and the answer; `first` and `count` are rows of waypoints.
ANSWER = record(row="i8", first="i8", count="i8", reaches="?", spare="f8", changed="?")


@helper
def _is_no_better(agents: Agents, answer: Any, points: Array, cost: float, eps: float) -> bool:
    """Whether an answer ends where the agent's path does, and is no cheaper."""
    row, last = answer.row, answer.first + answer.count - 1
    if agents.trips[row].reaches != answer.reaches or agents.paths.heads[row].count == 0:
        return False
    end = waypoint(agents, row, agents.paths.heads[row].count - 1)
    same_end = distance(end.x, end.y, points[last, 0], points[last, 1]) <= TOUCH * eps
    return same_end and cost >= remaining(agents, row) + agents.footing[row].surcharge - TOUCH * eps


@helper
def _write_path(agents: Agents, answer: Any, points: Array, links: Array, tolls: Array, eps: float) -> None:
    row, rest = answer.row, 0.0
    agents.paths.heads[row].count = answer.count
    for index in range(answer.count - 1, -1, -1):
        point, at = waypoint(agents, row, index), answer.first + index
        point.x, point.y, point.rest, point.link = points[at, 0], points[at, 1], rest, links[at]
        if index > 0:
            rest += (
                distance(points[at - 1, 0], points[at - 1, 1], point.x, point.y)
                if links[at] == NOTHING
                else tolls[at]
            )
    trip, start = agents.trips[row], waypoint(agents, row, 0)
    trip.expected_x, trip.expected_y = agents.bodies.position[row, 0], agents.bodies.position[row, 1]
    on_path = distance(trip.expected_x, trip.expected_y, start.x, start.y) <= TOUCH * eps
    trip.passed, trip.pushed, trip.settled = 0, ON_COURSE, UNSETTLED
    trip.next = on_path and answer.count > 1 and links[answer.first + 1] == NOTHING


@helper
def _first_link(agents: Agents, row: int) -> int:
    for index in range(agents.paths.heads[row].count):
        if waypoint(agents, row, index).link != NOTHING:
            return waypoint(agents, row, index).link
    return NOTHING


@inline
def _note_new_path(agents: Agents, row: int, tick: int) -> None:
    """Keep only that of a trip's record which still holds on a new path."""
    trip = agents.trips[row]
    trip.held = False
    if trip.door and trip.door != _first_link(agents, row):
        trip.door = 0
    if trip.need == NEW_TARGET:
        trip.least = trip.beyond = 0.0
        trip.lured = trip.patience = trip.retry = trip.setbacks = 0
    elif (trip.need == MAY_IMPROVE and not trip.stale) or trip.retry:
        trip.lured, trip.lure_radius = tick, 0.0


@fixed_kernel
def adopt(
    agents: Agents,
    answers: Array,
    points: Array,
    links: Array,
    tolls: Array,
    costs: Array,
    eps: float,
    tick: int,
) -> None:
    """Give agents the paths that were found for them, and mark the ANSWERs that change anything."""
    for answer in answers:
        reserve(agents.paths, answer.row, max(answer.count, 1))
    for index in range(len(answers)):
        answer = answers[index]
        agent, trip = agents.settings[answer.row], agents.trips[answer.row]
        if agent.state == UNREACHABLE:
            answer.changed = answer.reaches
        elif has_given_up(trip) and trip.need == BROKEN:
            answer.changed = False  # It needs no path to stop.
        else:
            answer.changed = (
                trip.need != MAY_IMPROVE
                or trip.held
                or not _is_no_better(agents, answer, points, costs[index], eps)
            )
        if answer.changed:
            _write_path(agents, answer, points, links, tolls, eps)
            _note_new_path(agents, answer.row, tick)
            trip.reaches, agent.state = answer.reaches, MOVING if answer.reaches else NO_WAY
        trip.radius, trip.layers = agents.bodies.radius[answer.row], layers_of(agents.bodies, answer.row)
        trip.need, trip.searched, trip.stale, trip.spare = CONTENT, tick, False, answer.spare


@fixed_kernel
def note_targets(agents: Agents, rows: Array, targets: Array, target_rows: Array, homing: bool) -> bool:
    """Note what each row's path leads to, and where that is. Returns whether any has another entity than
    before."""
    position, changed = agents.bodies.position, False
    for index, row in enumerate(rows):
        trip, target, at = agents.trips[row], targets[index], target_rows[index]
        trip.target_x, trip.target_y = (position[at, 0], position[at, 1]) if target else (0.0, 0.0)
        if trip.target != target:
            trip.seen_x, trip.seen_y, changed = trip.target_x, trip.target_y, changed or target != 0
        trip.target, trip.target_row, trip.homing = target, at, homing
    return changed
