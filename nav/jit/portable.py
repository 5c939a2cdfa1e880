"""Compiling through numba's extension API alone. It keeps nothing on disk: see `tuned` for why not."""

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.extending import overload, register_jitable


def as_kernel(function: Callable[..., Any]) -> Any:
    """A dispatcher that Python can call, which leaves the interpreter lock while it runs."""
    return numba.njit(nogil=True, error_model="numpy")(function)


def entry_point(dispatcher: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """What to call with arguments like these."""
    return dispatcher


def add_helper(function: Callable[..., Any], forceinline: bool) -> None:
    """Make a function known to kernels."""

    @overload(function, jit_options={"error_model": "numpy", "forceinline": forceinline}, strict=False)
    def specialise(*arguments: Any, **named: Any) -> Any:
        return function if named else (types.none(*map(widened, arguments)), function)


def widened(argument: Any) -> Any:
    """One version of a helper serves all narrow and literal integers, where numba would compile one each."""
    argument = types.unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) and argument != types.uint64 else argument


@register_jitable
def prefetch(array: Any, index: int) -> None:
    """A prefetch is only a hint, and numba has no public way to give it."""
