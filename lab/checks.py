"""Checks of the arguments that environments and sweeps take."""

from typing import Any

from ..ecs.fields import integer


def whole(value: Any, what: str, least: int = 0) -> int:
    """A whole number that is large enough. A flag in its place is a mistake."""
    if isinstance(value, bool):
        raise TypeError(f"{what} must be a whole number, got {value!r}")
    return integer(value, what, least)


def functions(**given: Any) -> None:
    """Refuse whatever is neither a function nor None."""
    for what, value in given.items():
        if value is not None and not callable(value):
            raise TypeError(f"{what} must be a function, got {value!r}")
