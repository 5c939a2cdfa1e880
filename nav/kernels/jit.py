"""How kernels are compiled and cached. The only module that reaches into numba."""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import compiler, config, serialize
from numba.core.caching import NullCache
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime a kernel cannot allocate, and so passes arrays on without counting references.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, and once for all later runs."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Let kernels call a function."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Let kernels call a small function from their inner loops at no cost."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def bind(compiled: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """Fix all of a kernel's arguments, so that each call skips the microseconds of working out their types."""
    signature = tuple(numba.typeof(argument) for argument in arguments)
    return functools.partial(cast(Any, compiled).compile(signature), *arguments)


def cache_folder() -> Path:
    """Where compiled kernels are kept."""
    return Path(os.environ.get("WAYFOLD_CACHE") or platformdirs.user_cache_dir("wayfold"))


@functools.cache
def _source_digest(path: Path) -> str:
    """A digest of a module and of the modules beside it that it imports."""
    source = path.read_text(encoding="utf-8")
    imported = re.findall(r"^from \.(\w+) import", source, flags=re.MULTILINE)
    digests = [_source_digest(path.with_name(f"{name}.py")) for name in imported]
    return hashlib.sha256("".join([source, *digests]).encode()).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    print("wayfold: compiling kernels; later runs will start at once", file=sys.stderr, flush=True)


class _DiskCache(NullCache):
    """One file for each compiled kernel.

    numba's own cache misses a change to a callee in another file, raises where nothing is writable, and
    keeps an index that two processes can race for.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        source = _source_digest(Path(function.__code__.co_filename))
        toolchain = (sys.version, numba.__version__, codegen.magic_tuple(), getattr(config, "BOUNDSCHECK", 0))
        key = repr((function.__module__, source, str(signature), toolchain))
        return cache_folder() / f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            stored = pickle.loads(self._path(sig, target_context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        return compiler.CompileResult._rebuild(target_context, *stored)

    def save_overload(self, sig: Any, cres: Any) -> None:
        path = self._path(sig, cres.codegen)
        draft = path.with_suffix(f".{os.getpid()}")
        with contextlib.suppress(OSError):  # With nowhere to write, each run compiles for itself.
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(serialize.dumps(cres._reduce()))
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
