"""Agents' trips and paths as arrays that a save can hold, and back."""

from typing import Any

import numpy as np

from ..components import NavAgent
from ..ecs import World
from ..nav.kernels.bodies import WAYPOINT
from ..nav.kernels.jit import Array
from ..nav.kernels.lists import Lists, gather, grouped
from ..nav.kernels.trips import CONTENT, NEW_TARGET, TRIP, Fleet
from .saved import saved_array, saved_rows

_TRIP_FIELDS = tuple(name for name in TRIP.names or () if name != "quarry_row")
_POINT_FIELDS = WAYPOINT.names or ()


def save_trips(world: World, fleet: Fleet) -> dict[str, Any]:
    """The trips that have been begun; empty if there is none."""
    rows = world.rows(NavAgent)
    rows = rows[fleet.trips["entity"][rows] == world.ids[rows]]
    if not len(rows):
        return {}
    counts, points = gather(fleet.paths, rows)
    trips = {f"trip_{name}": fleet.trips[name][rows] for name in _TRIP_FIELDS}
    return {**trips, "counts": counts, **{f"point_{name}": points[name].copy() for name in _POINT_FIELDS}}


def load_trips(world: World, state: dict[str, Any]) -> tuple[Array, Lists]:
    """The TRIPs and paths of a saved state, by row. A field that an older save lacks is zero."""
    rows = saved_rows(world, state, "trip_entity", NavAgent)
    counts = saved_array(state, "counts", np.int64, len(rows))
    if not ((counts >= 0) & (counts <= len(state["point_x"]))).all():
        raise ValueError("a path has more points than were saved, or fewer than none")
    trips = _records(
        state, "trip", TRIP, [name for name in _TRIP_FIELDS if f"trip_{name}" in state], len(rows)
    )
    points = _records(state, "point", WAYPOINT, _POINT_FIELDS, int(counts.sum()))
    if not ((trips["next"] >= 0) & (trips["passed"] >= 0) & (trips["next"] < np.maximum(counts, 1))).all():
        raise ValueError("an agent's next waypoint is not on its path")
    if not ((trips["need"] >= CONTENT) & (trips["need"] <= NEW_TARGET)).all():
        raise ValueError("an agent waits for a search for no known reason")
    trips["quarry_row"] = [world.row(each) if world.alive(each) else 0 for each in trips["quarry"].tolist()]
    by_row = np.zeros(world.capacity + 1, TRIP)
    by_row[rows] = trips
    return by_row, grouped(world.capacity, np.repeat(rows, counts), points)


def _records(state: dict[str, Any], prefix: str, dtype: Any, names: Any, count: int) -> Array:
    columns = {name: saved_array(state, f"{prefix}_{name}", dtype[name], count) for name in names}
    records = np.zeros(count, dtype)
    for name, column in columns.items():
        if not np.isfinite(column).all():
            raise ValueError(f"{prefix}_{name} is not finite")
        records[name] = column
    return records
