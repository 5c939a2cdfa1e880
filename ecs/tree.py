"""Names, parents and groups, and the index that makes them quick to look up."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import NotFoundError, suggestion
from .fields import whole
from .registry import register


@register
@dataclass(frozen=True, slots=True)
class Name:
    """An entity's part of a path such as "Base/Gate". To rename the entity, add a new Name."""

    text: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"a Name is text, got {self.text!r}")
        if self.text in ("", ".", "..") or "/" in self.text:
            raise ValueError(
                f"{self.text!r} cannot be a Name: it must not be empty, '.' or '..', or hold '/'"
            )


@register
@dataclass(frozen=True, slots=True)
class Parent:
    """Makes an entity the child of another, which it follows and is despawned with."""

    entity: int

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "entity", whole(self.entity))
        except TypeError:
            raise TypeError(f"a Parent is an entity's id, got {self.entity!r}") from None


@register
@dataclass(frozen=True, slots=True, init=False)
class Groups:
    """The groups that an entity is in, as in `Groups("enemies", "flying")`. Add a new one to change them."""

    names: tuple[str, ...]

    def __init__(self, *names: str) -> None:
        for name in names:
            if not isinstance(name, str) or not name:
                raise TypeError(f"a group's name is text that is not empty, got {name!r}")
        object.__setattr__(self, "names", tuple(sorted(set(names))))

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)


@dataclass(frozen=True, slots=True)
class Reparented:
    """An entity was given a Parent, at its spawn or later."""

    entity: int


TREE_TYPES = frozenset({Name, Parent, Groups})
ROOT = 0  # stands for the parent of entities that have none


class Tree:
    """Entities by parent, by name within a parent, and by group."""

    def __init__(self) -> None:
        self.children: dict[int, set[int]] = {}
        self.groups: dict[str, set[int]] = {}
        self.masks: dict[str, NDArray[np.bool_]] = {}  # by row, for the groups that have been asked for
        self._named: dict[tuple[int, str], set[int]] = {}

    def insert(self, entity: int, row: int, record: dict[type, Any]) -> None:
        self._mark(row, record, True)
        for index, key in self._entries(record):
            index.setdefault(key, set()).add(entity)

    def remove(self, entity: int, row: int, record: dict[type, Any]) -> None:
        self._mark(row, record, False)
        for index, key in self._entries(record):
            index[key].discard(entity)
            if not index[key]:
                del index[key]

    def family(self, entity: int) -> list[int]:
        """An entity and all its descendants, every child before its parent."""
        family = [entity]
        for member in family:
            family += sorted(self.children.get(member, ()), reverse=True)
        return family[::-1]

    def child(self, parent: int, name: str, path: str) -> int:
        """The oldest child of that name."""
        if found := self._named.get((parent, name)):
            return min(found)
        siblings = sorted(text for owner, text in self._named if owner == parent)
        raise NotFoundError(f"no entity at {path!r}: nothing is named {name!r}{suggestion(name, siblings)}")

    def _mark(self, row: int, record: dict[type, Any], member: bool) -> None:
        for name in record.get(Groups, ()):
            if name in self.masks:
                self.masks[name][row] = member

    def _entries(self, record: dict[type, Any]) -> Iterator[tuple[dict[Any, set[int]], Any]]:
        parent = record[Parent].entity if Parent in record else ROOT
        if parent != ROOT:
            yield self.children, parent
        if Name in record:
            yield self._named, (parent, record[Name].text)
        for name in record.get(Groups, ()):
            yield self.groups, name
