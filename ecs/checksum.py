"""A digest of a world's state that depends on neither rows, nor hash seeds, nor history."""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np

from .simulation import Simulation
from .store import Columns, Living, Store
from .values import Encoder, Tangled


class _Canonical(Encoder):
    """Refuses nothing: what is not data, such as a sprite or a function, counts by its type alone."""

    def name(self, kind: type) -> str:
        return kind.__name__

    def pairs(self, mapping: Any) -> list[Any]:
        return sorted(super().pairs(mapping), key=lambda pair: json.dumps(pair[0]))

    def unsupported(self, value: object, cause: str) -> Any:
        if isinstance(value, Mapping):
            return self.pairs(value)
        if isinstance(value, Set):
            return self.encode(set(value))
        if isinstance(value, np.ndarray | np.generic):
            return self.encode(value.tolist())
        if isinstance(value, list | tuple | bytearray):
            return self.encode(list(value))
        return type(value).__name__


class _Graph(_Canonical):
    """For objects that refer to each other in rings or long chains: each is numbered, and written once."""

    def flatten(self, root: object) -> list[Any]:
        self._nodes, self._numbers = [root], {id(root): 0}
        return [self._compound(node) for node in self._nodes]

    def encode(self, value: Any) -> Any:
        frozen = getattr(getattr(value, "__dataclass_params__", None), "frozen", True)
        if frozen and not isinstance(value, list | dict):
            with contextlib.suppress(Tangled):
                return super().encode(value)
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._nodes)
            self._nodes.append(value)
        return {"node": self._numbers[id(value)]}


def _text(value: object) -> bytes:
    try:
        return json.dumps(_Canonical().encode(value)).encode()
    except Tangled:
        return json.dumps(_Graph().flatten(value)).encode()


def checksum(world: Simulation) -> str:
    """The digest, as 32 hexadecimal digits."""
    everyone = world.rows()
    header = [world.tick, world.dt, world._bridge.ids.next, world.rng.bit_generator.state]
    parts = [_digest([header, world.ids[everyone]])]
    stores = (store for store in world._stores.values() if store.mask.any())
    parts += sorted(_digest(_contents(world, store)) for store in stores if store.kind is not Living)
    for name, state in sorted(world._system_states().items()):
        parts += [_digest([name, key, state[key]]) for key in sorted(state)]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:32]


def _contents(world: Simulation, store: Store) -> Iterator[Any]:
    rows = world.rows(store.kind)
    yield store.kind.__name__
    yield world.ids[rows]
    if isinstance(store, Columns):
        for item, cell in zip(store.layout, store.cells, strict=True):
            yield store.numbers(item.name)[rows] if item.dtype else [cell[row] for row in rows.tolist()]
    else:
        yield [component for _, component in world.query(store.kind)]


def _digest(values: Any) -> bytes:
    digest = hashlib.sha256()
    for value in values:
        for chunk in _chunks(value):
            digest.update(len(chunk).to_bytes(8, "little"))
            digest.update(chunk)
    return digest.digest()


def _chunks(value: Any) -> Iterator[bytes]:
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        yield _text(value)
    elif value.dtype.names:  # field by field, since the padding between fields holds anything
        for name in value.dtype.names:
            yield from _chunks(value[name])
    else:
        yield f"{value.dtype.str}{value.shape}".encode()
        yield value.tobytes()
