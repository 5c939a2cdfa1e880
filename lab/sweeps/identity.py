"""A short mark by which a results file is known to belong to a sweep."""

import contextlib
import dataclasses
import dis
import functools
import hashlib
import inspect
import json
from enum import Enum
from importlib.metadata import version
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from .plugins import Plugin
from .study import Run, SceneBuilder, Study

_PARTS = (
    "another scene",
    "other parameters or seeds",
    "other code, another end or another version of Wayfold",
)
_DIGITS = 6
_CONSTANTS = (bool, int, float, complex, str, bytes, type(None), np.generic, range, Enum, PurePath)


def mark_of(study: Study, runs: list[Run], plugins: list[Plugin], registered: dict[str, Any]) -> str:
    """A digest in three parts. It leaves out where files lie, and where and by how many the work is done."""
    scene = study.build.content if isinstance(study.build, SceneBuilder) else None
    if scene:
        documents = [{**document, "file": None} for document in scene["documents"]]
        scene = {**scene, "documents": documents}
    functions = [None if scene else study.build, study.setup, study.until, study.measures, registered]
    code = [_Outline().of(functions), [plugin.digest() for plugin in plugins], study.ticks, study.limit]
    return "-".join(map(_digest, [scene, runs, [*code, version("wayfold")]]))


def difference(mark: str, other: str) -> str:
    """In words, the first part in which two marks differ."""
    pairs = zip(_PARTS, mark.split("-"), other.split("-"), strict=False)
    return next((part for part, mine, theirs in pairs if mine != theirs), "another mark")


def _digest(value: Any) -> str:
    text = json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGITS]


class _Outline:
    """Describes functions in a way that is the same in every process, and changes when they are edited.

    It takes in a function's code and defaults, and the constants, functions and classes of its own module
    that it names. Mutable objects that it names count by their type alone: running it may change them.
    One that is bound to it, as `self` or by `partial`, counts by its constant attributes.
    """

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def of(self, value: Any) -> Any:
        if isinstance(value, _CONSTANTS):
            return repr(value)
        if isinstance(value, np.ndarray):
            return repr(value.tolist())
        if isinstance(value, list | tuple):
            return [self.of(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(json.dumps(self.of(item)) for item in value)
        if isinstance(value, dict):
            return self.of(list(value.items()))
        if isinstance(value, CodeType):
            return [value.co_code.hex(), value.co_names, self.of(value.co_consts)]
        if id(value) in self._seen:
            return _name(value)
        self._seen.add(id(value))
        return [_name(value), self._insides(value)]

    def _insides(self, value: Any) -> Any:
        if isinstance(value, functools.partial):
            return self.of([value.func, value.args, value.keywords])
        if inspect.ismethod(value):
            return self.of([value.__func__, value.__self__])
        if isinstance(value, FunctionType):
            named = [self._named(each, value.__module__) for each in _names_in(value)]
            return [self.of([value.__code__, value.__defaults__, value.__kwdefaults__]), named]
        if isinstance(value, type):
            members = [each for name, each in vars(value).items() if name != "__module__"]
            return [self._named(each, value.__module__) for each in members if _is_fixed(each)]
        if _is_frozen(value):
            state = self.of([getattr(value, field.name) for field in dataclasses.fields(value)])
        else:
            state = [self._named(each, "") for each in getattr(value, "__dict__", {}).values()]
        return [self.of(type(value)) if callable(value) else None, state]

    def _named(self, value: Any, module: str) -> Any:
        foreign = isinstance(value, FunctionType | type) and value.__module__ != module
        return self.of(value) if _is_fixed(value) and not foreign else _name(value)


def _is_fixed(value: Any) -> bool:
    kinds = (*_CONSTANTS, tuple, frozenset, FunctionType, type, functools.partial)
    return isinstance(value, kinds) or _is_frozen(value)


def _is_frozen(value: Any) -> bool:
    """Whether a value is an instance of a frozen dataclass."""
    return getattr(getattr(type(value), "__dataclass_params__", None), "frozen", False)


def _name(value: Any) -> str:
    return getattr(
        value if inspect.isroutine(value) or isinstance(value, type) else type(value), "__name__", ""
    )


def _names_in(function: FunctionType) -> list[Any]:
    """What a function's closure holds, and the globals that its code names."""
    codes, found = [function.__code__], []
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        names = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
        found += [function.__globals__[name] for name in names if name in function.__globals__]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # a variable that has no value yet
            found.append(cell.cell_contents)
    return found
