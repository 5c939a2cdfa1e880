"""Sends back to search the agents whose paths go round bodies that may have moved on."""

import numpy as np
from numpy.typing import NDArray

from ...components import Avoidance
from ...ecs import World
from ...nav.crowd import GIVEN_UP
from ...nav.follow import Need, PathFollower
from ...nav.geometry import Ints

_GOALS_A_LOOK = 12


def rethink(world: World, follower: PathFollower, rows: Ints, digest: int) -> None:
    """For those of some rows that were planned round other bodies than the `digest` says are marked now.

    In a large battle the marks never settle, and such searches are dear. So agents take turns, until the
    marks have stayed the same from one look to the next."""
    trips = follower.trips
    rows = rows[trips["blockers"][rows] != 0]
    own = world.column(Avoidance)[rows]  # Who is in one's way depends on these too.
    digests = (digest != 0) * (digest ^ 2 * (31 * own["team"].astype(np.int64) + own["layers"] - 1))
    given_up = trips["blockers"][rows] == GIVEN_UP
    trips["blockers"][rows[given_up]] = digests[given_up]
    rows, digests = rows[~given_up], digests[~given_up]
    current = trips["blockers"][rows] == digests
    stale = np.flatnonzero(~current & (trips["need"][rows] == 0))
    if digest and not current.any():
        stale = stale[_next_in_turn(trips[rows[stale]])]
    if len(stale):
        follower.ask(rows[stale], Need.MAY_IMPROVE, world.tick)
        trips["blockers"][rows[stale]] = digests[stale]


def _next_in_turn(trips: NDArray[np.void]) -> NDArray[np.bool_]:
    """Which of some TRIPs share a goal, and so a search, with those that have waited longest."""
    goals = trips["hub_x"] + 1j * trips["hub_y"]
    in_turn = dict.fromkeys(goals[np.argsort(trips["searched"], kind="stable")].tolist())
    return np.isin(goals, list(in_turn)[:_GOALS_A_LOOK])
