"""The decorators that make kernels.

A kernel has no runtime behind it: it cannot allocate, and so passes arrays on without counting references.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba

from .compiling import as_helper, as_kernel, load_early

Array: TypeAlias = Any  # a numpy array, mostly of records, whose fields no type checker can see
Function = TypeVar("Function", bound=Callable[..., Any])

prefetch = cast(Callable[[Array, int], None], load_early)
"""In a kernel, start loading an item of a flat array that will be needed soon. Any index is harmless."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, and once for all later runs."""
    return as_kernel(function)


def fixed_kernel(function: Function) -> Function:
    """A kernel that is always given the same types of C-contiguous arrays, and so does not check them.
    Checking a few dozen arrays would take longer than a short query does."""
    dispatcher, entry = as_kernel(function), None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
        return entry(*arguments)

    return cast(Function, call)


def helper(function: Function) -> Function:
    """Let kernels call a function. Python itself still calls the plain one."""
    return as_helper(function, forceinline=False)


def inline(function: Function) -> Function:
    """A helper that is small or hot enough to be copied into each caller."""
    return as_helper(function, forceinline=True)
