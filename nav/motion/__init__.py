"""Bodies, and the record of each one's move in a tick. `Moves` is the front."""

from .bodies import Bodies, BodyClass
from .moves import Moves
from .watch import PositionWatch

__all__ = ["Bodies", "BodyClass", "Moves", "PositionWatch"]
