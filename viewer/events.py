"""What the viewer tells a game of the mouse."""

from typing import Literal, NamedTuple

from ..components import Vector


class Mouse(NamedTuple):
    """What the mouse did, and at which `point` of the ground.

    `button` is "left", "middle" or "right": in a move, the one that is held, if any. `entity` is what a press
    or a release was on, and `scroll` is how far the wheel turned up.
    """

    action: Literal["press", "release", "move", "scroll"]
    point: Vector
    button: str = ""
    entity: int | None = None
    scroll: float = 0.0
