"""Python values as JSON values, and back, without pickle.

Text, numbers, None and lists stand for themselves. Anything else is a dict of one key, its tag.
"""

import base64
import dataclasses
import json
import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

from .component import Component, from_values, values_of
from .errors import NotFoundError, SnapshotError
from .registry import class_named, name_of

_PLAIN = frozenset({type(None), bool, int, str})
_SEQUENCES = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS = {"dict": dict, "Counter": Counter}
_MUTABLE = (list, dict, set, deque, np.random.Generator)
_DEEPEST = 64


class Tangled(SnapshotError):
    """A value is not a tree of modest depth."""


class Encoder:
    """Encodes for a save, and refuses what could not be read back as it was."""

    def __init__(self) -> None:
        self._open: set[int] = set()

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if kind is tuple and len(value) == 2 and type(value[0]) is type(value[1]) is float:
            return {"tuple": [self.encode(value[0]), self.encode(value[1])]}  # a point, the commonest of all
        if id(value) in self._open:
            raise Tangled("it contains itself")
        if len(self._open) > _DEEPEST:
            raise Tangled(f"it is nested more than {_DEEPEST} deep")
        self._open.add(id(value))
        try:
            return self._compound(value)
        finally:
            self._open.discard(id(value))

    def unsupported(self, value: object, cause: str) -> Any:
        raise SnapshotError(cause)

    def name(self, kind: type) -> str:
        name = name_of(kind)
        if name is None:
            raise SnapshotError(f"{kind.__name__} is not registered; call wayfold.ecs.register on it")
        return name

    def pairs(self, mapping: dict[Any, Any]) -> list[Any]:
        return [[self.encode(key), self.encode(item)] for key, item in mapping.items()]

    def _compound(self, value: Any) -> Any:
        kind = type(value)
        if kind is list:
            return [self.encode(item) for item in value]
        if kind is tuple:
            return {"tuple": [self.encode(item) for item in value]}
        if kind in (set, frozenset):
            return {kind.__name__: sorted(map(self.encode, value), key=json.dumps)}
        if kind in (dict, Counter):
            return {kind.__name__: self.pairs(value)}
        if kind is deque:
            return {"deque": [self.encode(list(value)), value.maxlen]}
        if kind is bytes:
            return {"bytes": base64.b64encode(value).decode()}
        if isinstance(value, Enum):
            return {"enum": [self.name(kind), self.encode(value.value)]}
        if isinstance(value, np.ndarray | np.generic):
            return self._array(value)
        if isinstance(value, np.random.Generator) and type(value.bit_generator) is np.random.PCG64:
            return {"rng": self.encode(value.bit_generator.state)}
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return {"record": [self.name(kind), [self.encode(item) for item in value]]}
        if dataclasses.is_dataclass(kind):
            return self._dataclass(value)
        name = getattr(value, "__name__", None)
        what = f"the {kind.__name__} {name}" if name else f"a {kind.__name__}"
        return self.unsupported(value, f"{what} is not plain data or a dataclass")

    def _array(self, value: Any) -> Any:
        if value.dtype.kind not in "biufcSUmM":
            return self.unsupported(value, f"an array of {value.dtype} is not plain data")
        data = base64.b64encode(value.tobytes()).decode()
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, data]}
        return {"array": [value.dtype.str, data, list(value.shape), value.flags.writeable]}

    def _dataclass(self, value: Any) -> Any:
        if isinstance(value, Component):
            try:
                items = values_of(value)
            except NotFoundError as error:
                return self.unsupported(None, str(error))
            if value._store is not None:
                return self.unsupported(items, "it holds a live component; keep the entity's id instead")
            fields = {
                item.name: item.dtype(stored).item() if item.dtype else stored
                for item, stored in zip(value._layout, items, strict=True)
            }
        else:
            names = [item.name for item in dataclasses.fields(value)]
            fields = {name: getattr(value, name) for name in names if hasattr(value, name)}
        name = self.name(type(value))
        body = [name, self._attributes(name, fields)]
        # Attributes that are not fields, as `__post_init__` may set, are part of the state too.
        others = sorted(getattr(value, "__dict__", {}).keys() - fields.keys())
        if extras := [
            key for key in others if not isinstance(getattr(type(value), key, None), cached_property)
        ]:
            body.append(self._attributes(name, {key: getattr(value, key) for key in extras}))
        return {"object": body}

    def _attributes(self, name: str, attributes: dict[str, Any]) -> dict[str, Any]:
        encoded = {}
        for key, item in attributes.items():
            try:
                encoded[key] = self.encode(item)
            except SnapshotError as error:
                raise type(error)(f"{name}.{key}: {error}") from None
        return encoded


class Census(Encoder):
    """Also finds the mutable objects that are held in more than one place, or are `rng`, the world's."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.rng = rng
        self.repeated: set[int] = set()
        self._seen: dict[int, object] = {id(rng): rng}  # holds them, so that no id is used again

    def _compound(self, value: Any) -> Any:
        if _is_mutable(value):
            if id(value) in self._seen:
                self.repeated.add(id(value))
            self._seen[id(value)] = value
        return super()._compound(value)


class Sharing(Encoder):
    """Writes each object that a census found repeated once, in `shared`, and elsewhere its number.

    The numbers start at 1, since 0 stands for the world's `rng`.
    """

    def __init__(self, census: Census) -> None:
        super().__init__()
        self.shared: list[Any] = []
        self._census = census
        self._numbers = {id(census.rng): 0}

    def _compound(self, value: Any) -> Any:
        if id(value) not in self._census.repeated:
            return super()._compound(value)
        if id(value) not in self._numbers:
            self.shared.append(super()._compound(value))
            self._numbers[id(value)] = len(self.shared)
        return {"shared": self._numbers[id(value)]}


def _is_mutable(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.flags.writeable
    return isinstance(value, _MUTABLE) or not getattr(
        getattr(value, "__dataclass_params__", None), "frozen", True
    )


def encode(value: object) -> Any:
    """Plain data or a registered dataclass as a JSON value. Raises a SnapshotError for anything else."""
    return Encoder().encode(value)


def decode(data: Any, shared: Sequence[Any] = ()) -> Any:
    """The value that `encode` was given. `shared` holds, decoded, what a `Sharing` encoder set apart."""
    if isinstance(data, list):
        return [decode(item, shared) for item in data]
    if not isinstance(data, dict):
        return data
    ((tag, body),) = data.items()
    if tag in _SEQUENCES:
        return _SEQUENCES[tag](decode(body, shared))
    if tag in _MAPPINGS:
        return _MAPPINGS[tag]({decode(key, shared): decode(item, shared) for key, item in body})
    match tag, body:
        case "shared", int(number):
            return shared[number]
        case "float", text:
            return float(text)
        case "deque", [items, length]:
            return deque(decode(items, shared), length)
        case "bytes", text:
            return base64.b64decode(text)
        case "enum", [name, value] if issubclass(class_named(name), Enum):
            return class_named(name)(decode(value, shared))
        case "record", [name, items] if issubclass(class_named(name), tuple):
            return class_named(name)(*decode(items, shared))
        case "scalar", [dtype, text]:
            return np.frombuffer(base64.b64decode(text), dtype)[0]
        case "array", [dtype, text, shape, writable]:
            array = np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
            array.flags.writeable = writable
            return array
        case "rng", state:
            generator = np.random.default_rng(0)
            generator.bit_generator.state = decode(state, shared)
            return generator
        case "object", [name, fields]:
            return _instance(class_named(name), {key: decode(item, shared) for key, item in fields.items()})
        case "object", [name, fields, extras]:
            instance = decode({"object": [name, fields]}, shared)
            vars(instance).update({key: decode(item, shared) for key, item in extras.items()})
            return instance
    raise SnapshotError(f"{tag!r} is not a kind of value that a snapshot holds")


def encoded_objects(data: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """The class's name and the fields, still encoded, of each dataclass anywhere in what `encode` gave."""
    match data:
        case {"object": [name, fields, *extras]}:
            yield name, fields
            parts = [value for attributes in (fields, *extras) for value in attributes.values()]
        case dict():
            parts = data.values()
        case list():
            parts = data
        case _:
            return
    for part in parts:
        if isinstance(part, list | dict):
            yield from encoded_objects(part)


def _instance(kind: Any, fields: dict[str, Any]) -> Any:
    """Rebuild a dataclass without running its `__init__`, whose work the fields already show."""
    declared = {item.name: item for item in dataclasses.fields(kind)}
    if unknown := sorted(fields.keys() - declared.keys()):
        raise SnapshotError(f"{kind.__name__} has no field {unknown[0]!r}")
    for name, item in declared.items():
        if name not in fields and (item.init or _has_default(item)):
            fields[name] = default_of(kind, item)
    if issubclass(kind, Component):
        return from_values(kind, [fields.get(item.name, item.default) for item in kind._layout])
    instance = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(instance, name, value)
    return instance


def _has_default(item: dataclasses.Field[Any]) -> bool:
    return item.default is not dataclasses.MISSING or item.default_factory is not dataclasses.MISSING


def default_of(kind: type, item: dataclasses.Field[Any]) -> Any:
    """The value of a field that a class has gained since the snapshot was taken."""
    if not _has_default(item):
        raise SnapshotError(f"{kind.__name__}.{item.name} is not in the snapshot, and has no default")
    return item.default if item.default_factory is dataclasses.MISSING else item.default_factory()
