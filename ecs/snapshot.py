"""A world's state as plain data, and back.

A snapshot is nested dicts with text keys. Its leaves are arrays and JSON values, and no array
stands inside a list:

    tick, dt, seed, next_id, rng, entities
    components: {name: {entities, fields: {field: array or list}}}     for a Component class
                {name: {entities, values: list}}                       for any other dataclass
    shared: [value]                                                    what several components hold
    systems: {name: {key: array or value}}
"""

import dataclasses
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .bridge import Record
from .component import Component, from_values
from .errors import SnapshotError
from .registry import class_named, name_of
from .signals import Connection
from .simulation import Simulation
from .store import Columns, Living, Store
from .tree import Parent, Reparented
from .values import Census, Encoder, Sharing, decode, default_of


def connections(world: Simulation) -> list[Connection]:
    """The handlers that are connected now, which no snapshot holds."""
    return [connection for kind in world._bus._routes for connection in world._bus.find(kind, None)]


def take(world: Simulation) -> dict[str, Any]:
    """The snapshot of a world that stands between two ticks."""
    if any(slot.ran == world.tick for slot in world._slots):
        raise SnapshotError(f"tick {world.tick} is not finished; a world can be saved only between ticks")
    everyone = world.rows()
    for system in world._named_systems().values():
        system.before_save()
    states = world._system_states()
    components, shared = _save_components(world)
    return {
        "tick": world.tick,
        "dt": world.dt,
        "seed": world.seed,
        "next_id": world._bridge.ids.next,
        "rng": world.rng.bit_generator.state,
        "entities": world.ids[everyone],
        "components": components,
        "shared": shared,
        "systems": {name: _save_state(name, state) for name, state in states.items()},
    }


def check_values(snapshot: dict[str, Any]) -> None:
    """Raise what `restore` would for a value that cannot be read back, as one written to a column may be."""
    _load_components(snapshot, np.random.default_rng(0))
    for state in snapshot["systems"].values():
        _load_state(state)


def restore(world: Simulation, snapshot: dict[str, Any], setup: Callable[[Any], object] | None) -> None:
    """Read the whole snapshot, and only then fill the world."""
    if world.tick or world._bridge.ids.next != 1:
        raise SnapshotError("only a new world can be restored, and this one has been stepped or spawned in")
    try:
        tick, seed, next_id = (operator.index(snapshot[key]) for key in ("tick", "seed", "next_id"))
        dt = float(snapshot["dt"])
        np.random.PCG64(0).state = snapshot["rng"]
        records = _load_entities(snapshot, world.rng)
        states = {name: _load_state(state) for name, state in snapshot["systems"].items()}
        if tick < 0 or not 0 < dt < math.inf or not all(0 < entity < next_id for entity in records):
            raise ValueError("its tick, dt or entity ids are out of range")
    except SnapshotError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if type(error) is KeyError else error
        raise SnapshotError(f"the snapshot cannot be read: {cause}") from error
    world.tick, world.seed, world._dt, world._bridge.ids.next = tick, seed, dt, next_id
    _fill(world, records)
    if setup is not None:
        setup(world)
    systems = world._named_systems()
    if lacking := sorted(states.keys() - systems.keys()):
        raise SnapshotError(f"the snapshot holds the state of a {lacking[0]}, and this world has none")
    for name, system in systems.items():
        if name in states:
            system.restore(states[name])
    world.rng.bit_generator.state = snapshot["rng"]


def _save_components(world: Simulation) -> tuple[dict[str, Any], list[Any]]:
    """Each type's components, and the objects that they share, which must be shared after a load too."""
    stores = [store for store in world._stores.values() if store.kind is not Living and store.mask.any()]
    stores.sort(key=lambda store: name_of(store.kind) or "")
    census = Census(world.rng)
    components = dict(_save(world, store, census) for store in stores)
    if not census.repeated:
        return components, []
    sharing = Sharing(census)
    return dict(_save(world, store, sharing) for store in stores), sharing.shared


def _save(world: Simulation, store: Store, encoder: Encoder) -> tuple[str, dict[str, Any]]:
    rows, kind = world.rows(store.kind), store.kind
    entities, name = world.ids[rows], name_of(kind)
    if name is None:
        raise SnapshotError(
            f"cannot save the {kind.__name__} of entity {entities[0]}: "
            "a component must be a dataclass that has been given to wayfold.ecs.register"
        )
    if not isinstance(store, Columns):
        values = [
            _encode(encoder, value, f"the {name} of entity {entity}") for entity, value in world.query(kind)
        ]
        return name, {"entities": entities, "values": values}
    fields: dict[str, Any] = {}
    for item, cell in zip(store.layout, store.cells, strict=True):
        if item.dtype:
            fields[item.name] = store.numbers(item.name)[rows]
        else:
            places = zip(entities.tolist(), rows.tolist(), strict=True)
            fields[item.name] = [
                _encode(encoder, cell[row], f"{name}.{item.name} of entity {at}") for at, row in places
            ]
    return name, {"entities": entities, "fields": fields}


def _save_state(name: str, state: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value.copy()
        if isinstance(value, np.ndarray) and not value.dtype.hasobject
        else _encode(Encoder(), value, f"{key!r} in the state of {name}")
        for key, value in state.items()
    }


def _encode(encoder: Encoder, value: object, what: str) -> Any:
    try:
        return encoder.encode(value)
    except SnapshotError as error:
        raise SnapshotError(f"cannot save {what}: {error}") from None


def _load_state(state: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value.copy() if isinstance(value, np.ndarray) else decode(value) for key, value in state.items()
    }


def _load_entities(snapshot: dict[str, Any], rng: np.random.Generator) -> dict[int, Record]:
    records: dict[int, Record] = {operator.index(entity): {} for entity in sorted(snapshot["entities"])}
    for kind, entities, components in _load_components(snapshot, rng):
        for entity, component in zip(entities, components, strict=True):
            if entity not in records or not isinstance(component, kind):
                raise ValueError(f"the {name_of(kind)} of entity {entity} is out of place")
            records[entity][kind] = component
    _check_parents(records)
    return records


def _load_components(
    snapshot: dict[str, Any], rng: np.random.Generator
) -> list[tuple[type, list[int], Iterable[Any]]]:
    """Each class with its entities and their components, whose values have all been checked."""
    shared: list[Any] = [rng]
    for data in snapshot.get("shared", ()):  # Each may hold those before it.
        shared.append(decode(data, shared))
    loaded = []
    for name, saved in snapshot["components"].items():
        kind, entities = class_named(name), np.asarray(saved["entities"]).tolist()
        if issubclass(kind, Component):
            loaded.append((kind, entities, _load_columns(kind, saved["fields"], entities, shared)))
        else:
            loaded.append((kind, entities, decode(saved["values"], shared)))
    return loaded


def _load_columns(
    kind: Any, fields: dict[str, Any], entities: list[int], shared: list[Any]
) -> Iterator[Component]:
    """Checks every value at once, and makes each component only when it is asked for."""
    if unknown := sorted(fields.keys() - {item.name for item in kind._layout}):
        raise SnapshotError(f"{kind.__name__} has no field {unknown[0]!r}")
    columns = []
    for item, declared in zip(kind._layout, dataclasses.fields(kind), strict=True):
        if item.name not in fields:
            values = [default_of(kind, declared) for _ in entities]
        elif item.dtype:
            values = np.asarray(decode(fields[item.name]), item.dtype).reshape(len(entities)).tolist()
        else:
            values = decode(fields[item.name], shared)
        if item.converter and declared.init:
            values = _converted(item.converter, values, entities, f"{kind.__name__}.{item.name}")
        columns.append(values)
    return (from_values(kind, values) for _, *values in zip(entities, *columns, strict=True))


def _converted(converter: Callable[[Any], Any], values: Any, entities: list[int], what: str) -> list[Any]:
    converted: list[Any] = []
    try:
        converted.extend(map(converter, values))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} of entity {entities[len(converted)]}: {error}") from error
    return converted


def _check_parents(records: dict[int, Record]) -> None:
    rooted = {entity for entity, record in records.items() if Parent not in record}
    for entity in records:
        line: set[int] = set()
        while entity not in rooted:
            if entity in line or entity not in records:
                raise ValueError(f"entity {entity} is a parent that is missing, or its own ancestor")
            line.add(entity)
            entity = records[entity][Parent].entity
        rooted |= line


def _fill(world: Simulation, records: dict[int, Record]) -> None:
    """Put every entity back, then let systems index them. Users' handlers have heard it all before."""
    for entity, record in records.items():
        world._create(entity)
        for kind, component in record.items():
            world._put(entity, world._row_of[entity], world._store(kind), component)
        world._tree.insert(entity, world._row_of[entity], record)
    world._bus.muted = True
    try:
        for entity, record in records.items():
            signals = [world._stores[kind].traits.added for kind in record]
            if Parent in record:
                signals.append(Reparented)
            world.emit(*(signal(entity) for signal in signals if signal))
    finally:
        world._bus.muted = False
