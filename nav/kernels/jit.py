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
from numba.core.codegen import JITCodeLibrary
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime a kernel cannot allocate, and so passes arrays on without counting references.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _HelperLibrary(JITCodeLibrary):
    """Code that is only ever linked into kernels, and so is neither optimised nor made executable itself."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(compiler.Compiler):
    """numba would optimise a helper and all that it calls again at each level of a call chain, which makes
    the first run several times longer."""

    def compile_extra(self, func: Any) -> Any:
        state: Any = self.state
        state.library = _HelperLibrary(state.targetctx.codegen(), func.__qualname__)
        # numba knows a function by its entry point, which must be a built-in but is never called.
        state.targetctx = state.targetctx.subtarget(get_executable=lambda *_: object().__sizeof__)
        return super().compile_extra(func)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, and once for all later runs."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Let kernels call a function."""
    return cast(Function, register_jitable(pipeline_class=_HelperCompiler, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Let kernels call a small function from their inner loops at no cost."""
    return cast(
        Function, register_jitable(pipeline_class=_HelperCompiler, forceinline=True, **_OPTIONS)(function)
    )


def fixed_kernel(function: Function) -> Function:
    """A kernel that is always given the same types of C-contiguous arrays, and so does not check them.
    Checking a few dozen arrays would take longer than a short query does."""
    dispatcher: Any = kernel(function)
    entry: Any = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
        return entry(*arguments)

    return cast(Function, call)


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
