"""Keeping moves in free space, and bodies in their cells. `Clamp` is the front."""

from .clamp import Clamp, Outcome
from .push import Shift
from .rooms import JUST_PUT, Past

__all__ = ["JUST_PUT", "Clamp", "Outcome", "Past", "Shift"]
