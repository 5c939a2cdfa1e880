"""The answer to a query."""

from dataclasses import dataclass

from .geometry import Floats


@dataclass(slots=True, eq=False)
class Path:
    """A way through free space.

    `points` is an (n, 2) array from the start to the end. `reached` is false when the goal cannot be reached;
    the path then ends as near to it as one can get. For each link on the way, `links` has the index of the
    point where it is entered and its id; a link adds its cost to `length`, not its span.
    """

    points: Floats
    length: float
    reached: bool
    links: tuple[tuple[int, int], ...] = ()
