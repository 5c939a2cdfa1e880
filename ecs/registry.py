"""The names by which files refer to classes. A file can name only what Python has registered.

A built-in that came after the first release has a full name, such as "wayfold.Heading", which saves use. It
answers to its short name only until a user's class or script takes that.
"""

import contextlib
import dataclasses
import typing
from collections.abc import Mapping
from enum import Enum
from types import MappingProxyType
from typing import Any, TypeVar

from .errors import NotFoundError, suggestion

T = TypeVar("T", bound=type)

PREFIX = "wayfold."
_RESERVED = """AnyOf Area AreaEntered AreaExited Avoidance Blueprint BlueprintJudged Body CellChanged CellRef
    Constrained Departed Displaced Exit Flee Follow Groups Link LinkChanged LinkDespawned LinkReached
    LinkSpawned Name NavAgent NavLayers NavState NavigationFinished Obstacle ObstacleChanged ObstacleDespawned
    ObstacleSpawned Parent PathChanged Patrol Position Region RegionChanged RegionDespawned RegionSpawned
    Script ScriptFinished Spawned Spawner Stuck TargetChanged TargetReached Teleported Timeout Timer Velocity
    Wander WaypointReached
    AreaSystem AvoidanceSystem BlueprintSystem CommandSystem ExitSystem MovementSystem NavGraphSystem
    ParentSystem PathFollowSystem ScheduleSystem ScriptSystem SpawnerSystem TimerSystem
    ZoneConstraintSystem"""
RESERVED = frozenset(_RESERVED.split())
"""The built-in names of the first release. Any other may be a user's already, so this never grows."""

_classes: dict[str, type] = {}
_names: dict[type, str] = {}
_tables: dict[int, dict[str, Any]] = {}  # every table in which a name has been claimed, by its id


def register(cls: T, name: str | None = None) -> T:
    """Let files name a dataclass (a component or a signal), an enum or a named tuple.

    Works as a decorator. The name is the class's own unless one is given. Classes in the
    annotations of its fields are registered with it, where their names are free.
    """
    if not _is_data(cls):
        raise TypeError(f"{cls!r} cannot be registered: it is not a dataclass, an enum or a named tuple")
    _names[cls] = claim(_classes, name or cls.__name__, cls)
    with contextlib.suppress(NameError):  # annotations that cannot be resolved name nothing to register
        for hint in typing.get_type_hints(cls).values():
            _register_parts(hint)
    return cls


def claim(table: dict[str, Any], name: str, definition: Any) -> str:
    """Enter a class or a function under a name, unless another has it. Returns its full name."""
    if name == definition.__name__ and gives_way(definition):
        table.setdefault(name, definition)
        name = PREFIX + name
    holder = definition if _is_short(table, name) else table.get(name, definition)
    old, new = (f"{each.__module__}.{each.__qualname__}" for each in (holder, definition))
    if old != new:  # a module that is loaded again defines everything again, and the new ones take over
        raise ValueError(f"the name {name!r} is taken by {old}; register {new} under another with name=...")
    table[name] = definition
    _tables[id(table)] = table
    return name


def gives_way(definition: Any) -> bool:
    """Whether this is a built-in whose short name a user may take."""
    return definition.__module__.startswith(PREFIX) and definition.__name__ not in RESERVED


def _is_short(table: dict[str, Any], name: str) -> bool:
    """Whether a built-in holds this name, and has a full one too."""
    return name in table and table[name] is table.get(PREFIX + name)


def written_name(name: str) -> str:
    """How a scene file names the built-in class `name`: in short, unless a user has taken that."""
    return name if _is_short(_classes, name) or PREFIX + name not in _classes else PREFIX + name


def claimed() -> dict[str, Any]:
    """Every class, script and setup that has a name."""
    return {
        name: definition
        for table in _tables.values()
        for name, definition in table.items()
        if not _is_short(table, name)
    }


def release(module: str) -> None:
    """Free the names of all that a module defined, so that other code can take its place."""
    for table in _tables.values():
        for name in [name for name, definition in table.items() if definition.__module__ == module]:
            _names.pop(table.pop(name), None)
            if PREFIX + name in table:
                table[name] = table[PREFIX + name]


def registered() -> Mapping[str, type]:
    """Every registered class, by name."""
    return MappingProxyType(_classes)


def name_of(cls: type) -> str | None:
    """The name of a class, or None if it is not registered."""
    return _names.get(cls)


def class_named(name: str) -> Any:
    """The class that is registered under a name."""
    if name not in _classes:
        raise NotFoundError(f"no class is registered as {name!r}{suggestion(name, _classes)}")
    return _classes[name]


def _is_data(cls: object) -> bool:
    if not isinstance(cls, type):
        return False
    named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
    return named_tuple or dataclasses.is_dataclass(cls) or issubclass(cls, Enum)


def _register_parts(hint: Any) -> None:
    if typing.get_origin(hint) is typing.ClassVar:
        return
    if _is_data(hint) and hint not in _names:
        with contextlib.suppress(ValueError):
            register(hint)
    for part in typing.get_args(hint):
        _register_parts(part)
