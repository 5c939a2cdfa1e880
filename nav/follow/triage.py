"""Finds the agents that need a search."""

from typing import Any

from ..jit import Array, fixed_kernel, inline
from ..motion.bodies import layers_of
from ..planar import distance
from .states import ARRIVED, CROSSING, IDLE, SEARCHING, TARGET_LOST
from .trips import (
    BROKEN,
    CONTENT,
    MAY_IMPROVE,
    NEW_TARGET,
    UNSETTLED,
    Agents,
    ask,
    reach_of,
)


@inline
def _drop_path(agents: Agents, row: int) -> None:
    trip = agents.trips[row]
    agents.paths.heads[row].count = trip.next = trip.target = 0
    trip.need, trip.stale, trip.settled, trip.blockers = CONTENT, False, UNSETTLED, 0
    trip.door = trip.retry = 0


@inline
def _has_path_for_state(agents: Agents, row: int) -> bool:
    """Anyone can write an agent's state, so it counts only if the waypoints that it implies are there."""
    return agents.trips[row].next + (agents.settings[row].state == CROSSING) < agents.paths.heads[row].count


@inline
def _is_target_gone(agents: Agents, trip: Any) -> bool:
    row = trip.target_row
    return agents.bodies.ids[row] != trip.target or (trip.homing and not agents.placed[row])


@inline
def _has_target_left(agents: Agents, row: int) -> bool:
    """Whether what an agent arrived at is gone, or has moved off from it."""
    trip, position = agents.trips[row], agents.bodies.position
    if _is_target_gone(agents, trip):
        return True
    x, y, slack = position[row, 0], position[row, 1], agents.bodies.radius[row] / 2
    was = max(distance(x, y, trip.seen_x, trip.seen_y), reach_of(agents, row))
    return distance(x, y, position[trip.target_row, 0], position[trip.target_row, 1]) > 1.05 * was + slack


@fixed_kernel
def triage(agents: Agents, rows: Array, tick: int, touch: float, waiting: Array) -> int:
    """Notice new targets, lost ones and changed bodies. Fills `waiting` with the rows that want a search,
    and returns how many there are."""
    count, bodies = 0, agents.bodies
    for row in rows:
        agent, trip = agents.settings[row], agents.trips[row]
        if trip.id != bodies.ids[row]:
            agents.trips[row] = agents.trips[len(agents.trips) - 1]  # the last is kept blank
            trip.id, trip.pace = bodies.ids[row], agent.speed
            _drop_path(agents, row)
            agent.state = IDLE if agent.state == IDLE else SEARCHING
        trip.on_link = agent.state == CROSSING
        if agent.state == IDLE or agent.state == ARRIVED or agent.state == TARGET_LOST:
            stays = agent.state == ARRIVED and trip.target != 0 and not _has_target_left(agents, row)
            agent.at_target &= stays or not trip.target
            target = trip.target if stays else 0
            _drop_path(agents, row)
            trip.target = target
            trip.pace = agent.speed  # It will set out at whatever speed it has been given by then.
            continue
        if 0 < trip.retry <= tick:
            ask(trip, BROKEN if trip.held else MAY_IMPROVE, tick)
            trip.retry, trip.setbacks = 0, 0 if trip.held else trip.setbacks
        if trip.target and _is_target_gone(agents, trip):
            trip.target = 0  # Its row may be another's by now.
            ask(trip, BROKEN, tick)
        if agent.state == SEARCHING or not _has_path_for_state(agents, row):
            agent.state = SEARCHING
            ask(trip, NEW_TARGET, tick)
        elif (
            trip.radius != bodies.radius[row]
            or trip.layers != layers_of(bodies, row)
            or (trip.reaches and agent.arrive_distance + trip.spare < -touch)  # It must now come nearer.
        ):
            ask(trip, BROKEN, tick)
        if trip.need != CONTENT and agent.state != CROSSING:
            waiting[count], count = row, count + 1
    return count
