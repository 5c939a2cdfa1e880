"""Compiling through numba's extension API alone. It keeps nothing on disk: see `tuned` for why not."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic, overload, register_jitable


def as_kernel(function: Callable[..., Any]) -> Any:
    """A dispatcher that Python can call, which leaves the interpreter lock while it runs."""
    return numba.njit(nogil=True, error_model="numpy")(function)


def entry_point(dispatcher: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """What to call with arguments like these."""
    return dispatcher


def add_helper(function: Callable[..., Any], forceinline: bool) -> None:
    """Make a function known to kernels. Its integers are widened only in a call without keywords."""
    options: Any = {"error_model": "numpy", "forceinline": forceinline}
    dispatcher = numba.njit(**options)(function)

    def forward(*arguments: Any) -> Any:
        return dispatcher(*_widen(arguments))  # type: ignore

    @overload(function, jit_options=options, strict=False)
    def specialise(*arguments: Any, **named: Any) -> Any:
        return function if named else forward


def export_kernels(folder: Path) -> None:
    """There is nothing to write, so a frozen program compiles at each start."""


def widened(argument: Any) -> Any:
    """The type that a helper sees. One version of it serves all narrow and literal integers."""
    argument = types.unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) and argument != types.uint64 else argument


@intrinsic
def _widen(_: Any, arguments: Any) -> Any:
    """A tuple with its integers widened. The difference of two unsigned ones would otherwise wrap round."""
    wide = types.Tuple([widened(argument) for argument in arguments])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = [
            context.cast(builder, builder.extract_value(values[0], index), given, wide[index])
            for index, given in enumerate(arguments)
        ]
        result = context.make_tuple(builder, wide, items)
        context.nrt.incref(builder, wide, result)
        return result

    return wide(arguments), generate


@register_jitable
def prefetch(array: Any, index: int) -> None:
    """A prefetch is only a hint, and numba has no public way to give it."""
