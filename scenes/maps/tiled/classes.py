"""Custom properties, with the defaults that their classes have in Tiled's project file."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from ...errors import SceneError
from ...files import read_text
from ..custom import Reference
from ..limits import MAX_NESTING
from ..report import Place, Report
from ..tables import Table, parse_json, truth
from .documents import property_list

_TOO_DEEP = f"properties are nested more than {MAX_NESTING} deep, which is the limit"
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "bool": truth,
    "object": lambda value: Reference(int(value)) if int(value) else None,
}


class Classes:
    """The classes of the nearest project above a map. It is looked for when a class is first met."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._defaults: dict[str, dict[str, Any]] = {"": {}}

    def properties(self, owner: Table, kind: str) -> dict[str, Any]:
        """The owner's properties, then the other members of its class. Nested ones go by their own names."""
        return _first_wins(self._flattened(property_list(owner), 0), self._defaults_of(kind, 0))

    def custom(self, owner: Table, kind: str) -> dict[str, Any]:
        """The owner's properties over its class's defaults, as values of their types. Classes nest as
        tables."""
        return self._record(property_list(owner), kind, ())

    def _record(self, entries: list[Table], kind: str, within: tuple[str, ...]) -> dict[str, Any]:
        if len(within) > MAX_NESTING:
            raise Place(self._report.file).error(_TOO_DEEP)
        members = self._members.get(kind, []) if kind and kind not in within else []
        declared = {member.text("name", ""): member for member in members}
        record = {name: self._value(member, (*within, kind)) for name, member in declared.items()}
        for entry in entries:
            name = entry.text("name", "")
            if "type" not in entry and name in declared:  # JSON gives no types within a class.
                entry = Table(declared[name].values | entry.values, entry.place)
            record[name] = self._value(entry, (*within, kind))
        return record

    def _value(self, entry: Table, within: tuple[str, ...]) -> Any:
        value, kind = entry.values.get("value"), entry.text("type", "")
        if isinstance(value, dict):
            members = property_list(
                entry if "properties" in entry else Table({"properties": value}, entry.place)
            )
            return self._record(members, entry.text("propertytype", entry.text("propertyType", "")), within)
        if kind == "list":
            if len(within) > MAX_NESTING:
                raise Place(self._report.file).error(_TOO_DEEP)
            items = entry.tables("value") if isinstance(value, list) else []
            return [self._value(item, (*within, "")) for item in items]
        try:
            return _PARSERS[kind](value) if kind in _PARSERS else "" if value is None else value
        except (TypeError, ValueError, OverflowError):
            return value

    def _flattened(self, entries: list[Table], depth: int) -> dict[str, Any]:
        if depth > MAX_NESTING:
            raise Place(self._report.file).error(_TOO_DEEP)
        plain, nested = {}, []
        for entry in entries:
            value = entry.values.get("value")
            if isinstance(value, dict):
                members = property_list(Table({"properties": value}, entry.place))
                kind = entry.text("propertytype", entry.text("propertyType", ""))
                nested += [self._flattened(members, depth + 1), self._defaults_of(kind, depth + 1)]
            else:
                plain[entry.text("name", "")] = value
        return _first_wins(plain, *nested)

    def _defaults_of(self, kind: str, depth: int) -> dict[str, Any]:
        if kind not in self._defaults:
            self._defaults[kind] = {}  # A class may contain itself.
            self._defaults[kind] = self._flattened(self._members.get(kind, []), depth)
        return self._defaults[kind]

    @cached_property
    def _members(self) -> dict[str, list[Table]]:
        for folder in self._report.file.resolve().parents:
            if projects := sorted(folder.glob("*.tiled-project")):
                break
        else:
            self._report.note("no .tiled-project file lies above the map, so classes have no default values")
            return {}
        path, *others = projects
        if others:
            self._report.warn(f"of several projects in one folder, classes were read from {path.name!r}")
        try:
            types = Table(parse_json(read_text(path), path), Place(path)).tables("propertyTypes")
            members = {entry.text("name"): entry.tables("members") for entry in types}
        except SceneError as error:
            self._report.warn(f"classes have no default values, because the project is unreadable: {error}")
            return {}
        self._report.files.append(path)
        self._report.note(f"the default values of classes come from {path.name!r}")
        return members


def _first_wins(*sources: dict[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for source in sources:
        merged |= {key: value for key, value in source.items() if key not in merged}
    return merged
