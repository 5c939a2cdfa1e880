"""Keeps a way that opens and shuts again and again from trapping an agent.

An opening is taken at once. If the way is then cut there, the agent has been let down, and takes that opening
again only if it is nearer its goal by it than ever, or once it has stayed open for longer than it did before.
Both can mislead it only a few times, so it gets there by another way. One that has only such ways, and gains
nothing by running between them, waits for the one that it is on, for as long as that gains anything.
"""

from typing import Any

from ..jit import helper, inline
from ..planar import distance
from .trips import BROKEN, MAY_IMPROVE, Agents, ask, remaining

_MOST_SETBACKS = 3  # in a row, before it changes from searching to waiting, or back
_MOST_PATIENCE = 2**40
_WELL_PAST = 0.8  # With less than this share of the way from a snag left, it has got by.


@inline
def _is_gain(agents: Agents, row: int, cost: float) -> bool:
    """Whether a cost to the goal is well below what was left at any cut."""
    least = agents.trips[row].least
    return least == 0 or cost < least - max(agents.bodies.radius[row], 0.01 * least)


@inline
def _is_at_lure(trip: Any, snag: tuple[float, float, float]) -> bool:
    return distance(trip.lure_x, trip.lure_y, snag[0], snag[1]) <= trip.lure_radius


@helper
def note_cut(agents: Agents, row: int, snag: tuple[float, float, float], lures: bool, tick: int) -> None:
    """Have an agent search again, or wait. `snag` is where its path is cut, and the cost from there on.
    `lures` says that something has opened at the same time."""
    trip, left = agents.trips[row], remaining(agents, row)
    if trip.lured and trip.lure_radius and not _is_at_lure(trip, snag):
        ask(trip, BROKEN, tick)  # This says nothing of the opening that it is making for.
        return
    let_down = trip.lured > 0 and left > _WELL_PAST * trip.beyond
    trip.patience = min((trip.patience + tick - trip.lured) * 5 // 4 + 2, _MOST_PATIENCE) if let_down else 0
    if _is_gain(agents, row, left):
        trip.least = left
    elif let_down:
        trip.setbacks = (trip.setbacks + 1) % (2 * _MOST_SETBACKS)
    trip.held = let_down and trip.setbacks >= _MOST_SETBACKS
    if trip.held:
        trip.retry = tick + 2 * (tick - trip.cut) + 1  # long enough for what took turns to come round again
    else:
        ask(trip, BROKEN, tick)
    trip.snag_x, trip.snag_y, trip.beyond = snag
    trip.cut, trip.lured, trip.lure_radius = tick, tick if lures else 0, 0.0


@inline
def is_at_snag(trip: Any, opening: Any, touch: float) -> bool:
    return distance(trip.snag_x, trip.snag_y, opening.x, opening.y) <= opening.radius + touch


@helper
def note_opening(agents: Agents, row: int, at_snag: bool, tick: int) -> None:
    """Have an agent search for a better way, unless it may be the one that let it down."""
    trip, position = agents.trips[row], agents.bodies.position
    by_snag = distance(position[row, 0], position[row, 1], trip.snag_x, trip.snag_y) + trip.beyond
    if trip.held:
        if at_snag:
            trip.held, trip.retry, trip.lured = False, 0, tick
            ask(trip, BROKEN, tick)
    elif at_snag and trip.patience and trip.reaches and not _is_gain(agents, row, by_snag):
        trip.retry = tick + trip.patience
    else:
        ask(trip, MAY_IMPROVE, tick)
