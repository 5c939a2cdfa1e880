"""Who may get on a Link that has a capacity or a rate."""

import math
from collections import Counter

import numpy as np

from ...components import Link
from ...components.motion import OnLink
from ...ecs import World
from ...nav.follow import PathFollower, line_up, users_of
from ...nav.geometry import Array, Ints
from ..shared.pauses import Pauses

_LANDING = 3.0  # the rooms that a queue leaves free for those who come the other way
_TURN_SECONDS = 3.0  # for which an open link is kept for the end whose turn it is


class LinkQueues:
    """A resource. A tick is `survey` before the agents walk, `hold_back` after, and `admit` for each that has
    come to a link. All that outlasts it is in the links' own columns."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._loads: Counter[int] = Counter()
        self._turns: dict[int, bool] = {}

    def survey(self, follower: PathFollower) -> bool:
        """See who is on each limited link and who waits for it, and say whether there is such a link."""
        if not len(links := self._limited()):
            return False
        world, users = self._world, users_of(follower, links)
        aboard, paused = users[users["crossing"]], world.resource(Pauses).mask[users["row"]]
        self._waiting = users[~users["crossing"] & ~paused]
        self._loads, self._turns = Counter(aboard["link"].tolist()), {}
        self._loads.update(by_hand.link for _, by_hand in world.query(OnLink))
        for link in np.unique(users["link"]).tolist():
            self._share(link, aboard[aboard["link"] == link])
        return True

    def hold_back(self, follower: PathFollower, dt: float) -> None:
        """Have those who wait keep their places."""
        line_up(follower, self._waiting, dt)

    def admit(self, link: int, start: tuple[float, ...], end: tuple[float, ...]) -> bool:
        """Whether one more may get on a link now. If so, it is counted. The ends are (x, y, floor's
        number)."""
        world, side = self._world, start < end
        gate = self._gate(link) if world.alive(link) and world.has(link, Link) else None
        if gate is None or gate["capacity"] == gate["rate"] == math.inf:
            return True
        is_open = self._loads[link] < gate["capacity"] and gate["opens_at"] <= world.time + 1e-6 * world.dt
        if not is_open or self._turns.get(link, side) != side:
            return False
        self._loads[link] += 1
        # What rounding to ticks has cost one is made up by the next.
        since = gate["opens_at"] if gate["opens_at"] > world.time - world.dt else world.time
        gate["opens_at"], gate["last_side"] = since + 1 / gate["rate"], side
        return True

    def _gate(self, link: int) -> Array:
        return self._world.column(Link)[self._world.row(link)]

    def _limited(self) -> Ints:
        world, rows = self._world, self._world.rows(Link)
        if not len(rows):
            return rows
        links = world.column(Link)
        return world.ids[rows[np.minimum(links["capacity"][rows], links["rate"][rows]) < math.inf]]

    def _share(self, link: int, aboard: Array) -> None:
        """With traffic both ways, the ends take turns, and a queue that must wait leaves the landing free."""
        world, gate, waiting = self._world, self._gate(link), self._waiting
        if full := self._loads[link] >= gate["capacity"]:
            gate["opens_at"] = max(gate["opens_at"], world.time)
        queues = {side: (waiting["link"] == link) & (waiting["side"] == side) for side in (False, True)}
        heads = {side: int(queue.argmax()) for side, queue in queues.items() if queue.any()}
        ready = {
            side for side, at in heads.items() if waiting["away"][at] < 2 * _LANDING * waiting["room"][at]
        }
        if len(ready) == 2 and world.time < gate["opens_at"] + _TURN_SECONDS:
            self._turns[link] = not gate["last_side"]
        for side, at in heads.items():
            landing, oncoming = _LANDING * waiting["room"][at], aboard["away"][aboard["side"] != side]
            must_wait = full or self._turns.get(link, side) != side
            if (oncoming < 2 * landing).any() or (must_wait and (len(oncoming) or len(ready) == 2)):
                waiting["nearest"][at] = landing
