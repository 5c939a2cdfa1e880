"""Writes and reads a system's saved state. Kernels trust their indices, so nothing reaches them unchecked."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...ecs import SnapshotError, System, World
from ...nav.geometry import Array


@contextmanager
def refusing_damage(system: System) -> Iterator[None]:
    """Turn whatever goes wrong in reading a state into a SnapshotError that names the system."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if type(error) is KeyError else error
        raise SnapshotError(f"the state of {type(system).__name__} is damaged: {cause}") from error


class Schema:
    """What a save holds of some records: for each key its type, and the field that it is kept in.

    The keys and types are the format, and change only with a migration. The fields are free to change."""

    def __init__(self, **keys: tuple[DTypeLike, str]) -> None:
        self.keys = keys

    def save(self, records: Array) -> dict[str, Array]:
        return {key: records[field].astype(dtype) for key, (dtype, field) in self.keys.items()}

    def load(self, state: dict[str, Any], records: Array) -> None:
        """Fill in records from a state, which must have every key."""
        for key, (dtype, field) in self.keys.items():
            column = saved_array(state, key, dtype, *records[field].shape)
            if not np.isfinite(column).all():
                raise ValueError(f"{key} is not finite")
            records[field] = column


def check_keys(state: dict[str, Any], *known: str) -> None:
    """Refuse a state that holds more than its reader knows."""
    if unknown := sorted(state.keys() - set(known)):
        raise ValueError(f"it has the unknown field {unknown[0]!r}")


def saved_array(state: dict[str, Any], key: str, dtype: DTypeLike, *shape: int) -> Array:
    """One array of a state, which must have this shape and kind of number."""
    array = np.asarray(state[key])
    if array.shape != shape or (array.size and not np.can_cast(array.dtype, dtype, "same_kind")):
        raise ValueError(f"{key} should be {shape} of {np.dtype(dtype)}, not {array.shape} of {array.dtype}")
    return array.astype(dtype)


def saved_rows(world: World, state: dict[str, Any], key: str, kind: type) -> Array:
    """The rows of the entities that a state lists, each once and each with a component."""
    entities = saved_array(state, key, np.int64, len(state[key]))
    rows = world.rows(kind)
    if (np.diff(entities) <= 0).any() or not np.isin(entities, world.ids[rows]).all():
        raise ValueError(f"{key} should list entities that have a {kind.__name__}, in order")
    return rows[np.searchsorted(world.ids[rows], entities)]
