"""The answer to a query."""

import math
from dataclasses import dataclass

from .geometry import Floats


@dataclass(slots=True, eq=False)
class Path:
    """A way through free space.

    `points` is an (n, 2) array from the start to the end. `reached` is false when the goal cannot be reached;
    the path then ends as near to it as one can get. For each link on the way, `links` has the index of the
    point where it is entered and its id; a link adds its cost to `length`, not its span.

    `cost` is what the way costs over terrain, and on bare ground its length. There is a point wherever the
    cost of the ground changes. In a zone with floors, `floors` names the floor on which each leg ends.
    """

    points: Floats
    length: float
    reached: bool
    links: tuple[tuple[int, int], ...] = ()
    cost: float = math.nan
    floors: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.cost != self.cost:
            self.cost = self.length
