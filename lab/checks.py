"""Checks of the arguments that environments and sweeps take."""

from numbers import Integral
from typing import Any


def whole(value: Any, what: str, least: int = 0) -> int:
    """A whole number that is large enough."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{what} must be a whole number, got {value!r}")
    if int(value) < least:
        raise ValueError(f"{what} must be at least {least}, got {value!r}")
    return int(value)


def functions(**given: Any) -> None:
    """Refuse whatever is neither a function nor None."""
    for what, value in given.items():
        if value is not None and not callable(value):
            raise TypeError(f"{what} must be a function, got {value!r}")
