"""How kernels are compiled and cached. The only module that reaches into numba."""

import contextlib
import functools
import gc
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils, compiler, config, serialize, types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

if getattr(config, "DISABLE_JIT", False):
    raise ImportError("Wayfold's kernels run only when compiled: unset NUMBA_DISABLE_JIT")


@intrinsic
def load_early(_: Any, array: Any, index: Any) -> Any:
    """The processor's hint to load each cache line of an array's item."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, size = ir.IntType(32), context.get_abi_sizeof(context.get_data_type(array.dtype))
        data = context.make_array(array)(context, builder, arguments[0]).data
        start = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in [*range(0, size, 64), size - 1]:
            builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


def as_kernel(function: Callable[..., Any]) -> Any:
    """A dispatcher that Python can call, which leaves the interpreter lock while it runs."""
    dispatcher: Any = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    dispatcher._cache = _DiskCache(function)
    return dispatcher


def as_helper(function: Callable[..., Any], forceinline: bool) -> Any:
    """Make a function known to kernels, and return it as it is."""
    options = {"pipeline_class": _HelperCompiler, "no_cpython_wrapper": True, "forceinline": forceinline}
    dispatcher: Any = numba.njit(**options, **_OPTIONS)(function)
    specialise = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: specialise(tuple(map(_widened, args)), kws)
    _helpers.append(dispatcher)
    cast(Any, cpu_target).typing_context.insert_global(function, types.Dispatcher(dispatcher))
    return function


_helpers: list[Any] = []  # numba holds them only weakly


def _widened(argument: Any) -> Any:
    """One version of a helper serves all narrow and literal integers, where numba would compile one each."""
    argument = types.unliteral(argument)
    return types.int64 if argument in types.integer_domain - {types.uint64} else argument


class _KernelLibrary(JITCodeLibrary):
    """Code that is optimised once, as a whole. numba's earlier passes only prune reference counts."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=2, loop_vectorize=True, slp_vectorize=True)
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """Code that is only ever linked into kernels. numba would optimise it, with all that it calls, and make
    it executable at each level of a call chain."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(compiler.Compiler):
    def compile_extra(self, func: Any) -> Any:
        state: Any = self.state
        state.library = _KernelLibrary(state.targetctx.codegen(), func.__qualname__)
        state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # It would keep visiting the millions of objects that compiling makes.
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class _HelperCompiler(compiler.Compiler):
    def compile_extra(self, func: Any) -> Any:
        state: Any = self.state
        state.library = _HelperLibrary(state.targetctx.codegen(), func.__qualname__)
        # numba knows a function by its entry point, which must be a built-in but is never called.
        state.targetctx = state.targetctx.subtarget(get_executable=lambda *_: object().__sizeof__)
        return super().compile_extra(func)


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
    print("wayfold: compiling kernels, which later runs will reuse", file=sys.stderr, flush=True)


class _DiskCache(NullCache):
    """One file for each compiled kernel.

    numba's own cache misses a change to a callee in another file, raises where nothing is writable, and
    keeps an index that two processes can race for.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Read now: by the first call, the file may no longer be the one that was imported.
        self._source = _source_digest(Path(function.__code__.co_filename))

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        toolchain = (sys.version, numba.__version__, codegen.magic_tuple(), getattr(config, "BOUNDSCHECK", 0))
        key = repr((function.__module__, self._source, str(signature), toolchain))
        return cache_folder() / f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # This is all that a loaded kernel needs. Waking the rest of numba would take half a second.
        rtsys.initialize(target_context)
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
