"""The decorators that make kernels, and the choice of the compiler behind them.

A kernel has no runtime behind it: it cannot allocate, and so passes arrays on without counting references.
"""

import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.core import config

from . import portable
from .key import ROLES

Array: TypeAlias = Any  # a numpy array, mostly of records, whose fields no type checker can see
Function = TypeVar("Function", bound=Callable[..., Any])

if getattr(config, "DISABLE_JIT", False):
    raise ImportError("Wayfold's kernels run only when compiled: unset NUMBA_DISABLE_JIT")


def _choose_compiler() -> ModuleType:
    """The compiler that is tuned to numba's internals, unless they are not as it expects."""
    try:
        from . import tuned

        tuned.check_numba()
    except Exception as error:
        warnings.warn(
            f"Wayfold does not know the internals of numba {numba.__version__} ({error!r}). Results are the "
            "same, but kernels are slower and each run compiles them again. numba 0.68 avoids that.",
            RuntimeWarning,
            stacklevel=2,
        )
        return portable
    return tuned


_compiler = _choose_compiler()

prefetch: Callable[[Array, int], None] = _compiler.prefetch
"""In a kernel, start loading an item of a flat array that will be needed soon. Any index is harmless."""

export_kernels: Callable[[Path], None] = _compiler.export_kernels
"""Write the kernels for a frozen program to carry."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, and once for all later runs."""
    return _compiler.as_kernel(function)


def fixed_kernel(function: Function) -> Function:
    """A kernel that is always given the same types of C-contiguous arrays, and so does not check them.
    Checking a few dozen arrays would take longer than a short query does."""
    dispatcher, entry = _compiler.as_kernel(function), None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = _compiler.entry_point(dispatcher, arguments)
        return entry(*arguments)

    return cast(Function, call)


def helper(function: Function) -> Function:
    """Let kernels call a function. Python itself still calls the plain one."""
    ROLES[function] = "helper"
    _compiler.add_helper(function, forceinline=False)
    return function


def inline(function: Function) -> Function:
    """A helper that is small or hot enough to be copied into each caller."""
    ROLES[function] = "inline"
    _compiler.add_helper(function, forceinline=True)
    return function
