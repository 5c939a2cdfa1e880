"""Making components from their arguments."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from typing import Any

import numpy as np

from ...components import Spawner
from ...components.flow import Drawn
from ...ecs import Component, register
from ...ecs.registry import name_of, registered
from ..spelling import shown, unknown
from .arguments import Arguments, missing_arguments, parameters_of
from .distributions import Choice, Distribution, Pick, at_random, median, trials
from .places import is_number
from .values import OBJECT, REFERENCE

EntityOf = Callable[[Any], int]
"""Gives the entity that a reference stands for."""

_SIMPLE = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def class_of(name: str) -> Any:
    """The class that is registered as `name`."""
    if name not in registered():
        raise ValueError(f"no class is registered as {shown(name)}")
    return registered()[name]


def make(name: str, arguments: Arguments, entity_of: EntityOf, pick: Pick = median) -> Any:
    """A new instance of a registered class, which shares no list or table with `arguments`."""
    kind = class_of(name)
    if missing := missing_arguments(kind, arguments):
        raise ValueError(f"{name} needs a value for {' and '.join(missing)}")
    values = field_values(kind, arguments, entity_of, pick)
    leading, star = _positional(kind)
    positional = [values.pop(item.name, item.default) for item in leading]
    rest = values.pop(star, []) if star else []
    return kind(*positional, *(rest if isinstance(rest, list | tuple) else [rest]), **values)


@cache
def _positional(kind: type) -> tuple[list[inspect.Parameter], str | None]:
    """The parameters that cannot be passed by name, and the name of the `*args` that follows them."""
    parameters = list(parameters_of(kind).values())
    for index, item in enumerate(parameters):
        if item.kind is item.VAR_POSITIONAL:
            return parameters[:index], item.name
    return [item for item in parameters if item.kind is item.POSITIONAL_ONLY], None


def try_fields(kind: type, arguments: Arguments, entity_of: EntityOf, pick: Pick = median) -> None:
    """Check arguments that are too few to make an instance, as far as assigning them would."""
    values = field_values(kind, arguments, entity_of, pick)
    if issubclass(kind, Component):
        blank = kind.__new__(kind)
        for key in sorted(values.keys() & kind.__dataclass_fields__):  # type: ignore[attr-defined]
            setattr(blank, key, values[key])


def field_values(kind: type, arguments: Arguments, entity_of: EntityOf, pick: Pick) -> dict[str, Any]:
    """Arguments as Python values. Those of a plain dataclass are held to its annotations."""
    if kind is Spawner and "template" in arguments:
        arguments = arguments | {"template": [_part(item, entity_of) for item in arguments["template"]]}
    # A choice is among values as they are written, so that only the chosen one is made.
    values = {
        key: item if (kind, key) == (Choice, "values") else _value(item, entity_of, pick)
        for key, item in arguments.items()
    }
    for key, hint in _hints(kind).items():
        if key in values:
            values[key] = _coerce(values[key], hint, f"{kind.__name__}.{key}")
    return values


def references(value: Any) -> Iterator[Any]:
    """What each reference within a value points to."""
    if isinstance(value, dict):
        if REFERENCE in value:
            yield value[REFERENCE]
        else:
            for item in value.values():
                yield from references(item)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, list | dict):
                yield from references(item)


@register
@dataclasses.dataclass(frozen=True)
class Recipe(Drawn):
    """A class and arguments for it, of which some are distributions. Its references are entities' ids."""

    name: str
    arguments: Arguments

    def draw(self, rng: np.random.Generator) -> Any:
        return make(self.name, self.arguments, int, at_random(rng))

    def extremes(self) -> list[Any]:
        return [make(self.name, self.arguments, int, pick) for pick in trials()]


def is_drawn(value: Any) -> bool:
    """Whether a resolved value has a distribution in it."""
    if isinstance(value, dict):
        kind = registered().get(value.get(OBJECT, ""), object)
        return issubclass(kind, Distribution) or any(map(is_drawn, value.values()))
    return isinstance(value, list) and any(map(is_drawn, value))


def _part(item: dict[str, Any], entity_of: EntityOf) -> Any:
    """A component of a template, which is not drawn now but at each spawn."""

    def bound(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(bound, value))
        if not isinstance(value, dict):
            return value
        if REFERENCE in value:
            return {REFERENCE: entity_of(value[REFERENCE])}
        full_name = {OBJECT: name_of(class_of(value[OBJECT]))} if OBJECT in value else {}
        return {key: bound(each) for key, each in value.items()} | full_name

    return Recipe(bound(item)[OBJECT], bound(item["with"])) if is_drawn(item) else item


def _value(value: Any, entity_of: EntityOf, pick: Pick) -> Any:
    if isinstance(value, list):
        return [_value(item, entity_of, pick) for item in value]
    if not isinstance(value, dict):
        return value
    if REFERENCE in value:
        return entity_of(value[REFERENCE])
    if OBJECT in value:
        made = make(value[OBJECT], value["with"], entity_of, pick)
        return _value(pick(made), entity_of, pick) if isinstance(made, Distribution) else made
    return {key: _value(item, entity_of, pick) for key, item in value.items()}


@cache
def _hints(kind: type) -> dict[str, Any]:
    try:
        hints = typing.get_type_hints(kind)
    except (NameError, TypeError):
        return {}
    if issubclass(kind, Component):  # Its own checks cover numbers and whatever has a converter.
        fields = dataclasses.fields(typing.cast(Any, kind))
        return {item.name: hints.get(item.name) for item in fields if not item.metadata.get("converter")}
    stars = {name for name, item in parameters_of(kind).items() if item.kind is item.VAR_POSITIONAL}
    return {name: hint for name, hint in hints.items() if name not in stars}


def _coerce(value: Any, hint: Any, what: str) -> Any:
    """TOML has no tuples, sets or enums, so the annotation says when a list or a text means one."""
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        others = [part for part in parts if part is not type(None)]
        return _coerce(value, others[0], what) if len(others) == 1 and value is not None else value
    if not isinstance(origin, type):
        return value
    if origin in _SIMPLE:
        return _simple(value, origin, what)
    if issubclass(origin, Enum):
        if isinstance(value, str) and value in origin.__members__:
            return origin[value]
        if isinstance(value, str) and value not in [member.value for member in origin]:
            raise ValueError(f"{what}: {unknown(origin.__name__, value, origin.__members__)}")
        return origin(value)
    if origin in (tuple, list, set, frozenset) and isinstance(value, list | tuple):
        alike = len(parts) == 1 or ... in parts
        if parts and not alike and len(parts) != len(value):
            raise TypeError(f"{what}: expected a list of {len(parts)}, not {shown(value)}")
        hints = [parts[0] if parts else None] * len(value) if alike or not parts else parts
        return origin(_coerce(item, part, what) for item, part in zip(value, hints, strict=True))
    if dataclasses.is_dataclass(origin) and isinstance(value, dict):
        hints = _hints(origin)
        return origin(**{key: _coerce(item, hints.get(key), f"{what}.{key}") for key, item in value.items()})
    return value


def _simple(value: Any, kind: type, what: str) -> Any:
    whole = is_number(value) and float(value).is_integer()
    if (kind is float and is_number(value)) or (kind is int and whole):
        return kind(value)
    if kind in (bool, str) and isinstance(value, kind):
        return value
    raise TypeError(f"{what}: expected {_SIMPLE[kind]}, not {shown(value)}")
