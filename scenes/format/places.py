"""Places in a scene document, so that each check can say where it failed."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..errors import SceneError
from ..spelling import shown, unknown

LARGEST = 1e50

_NUMERAL = re.compile(r"\s*[-+]?[\d.]+\s*$")
_HEADER = re.compile(r"\s*\[\[?\s*([\w-]+)\s*(\.[^\]]*)?\]\]?\s*(#.*)?$")


class Place(NamedTuple):
    """The keys that lead to a value in a file, with the checks that blame it.

    `text` is the file's TOML, or empty if it has none. `label` is the name of the entity concerned.
    """

    file: str
    text: str = ""
    keys: tuple[str | int, ...] = ()
    label: str = ""

    def __truediv__(self, key: str | int) -> "Place":
        return Place(self.file, self.text, (*self.keys, key), self.label)

    def error(self, cause: str) -> SceneError:
        """The error to raise for a fault here."""
        return SceneError(self.file, self._describe(), cause)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn a constructor's complaint about its arguments into an error at this place."""
        try:
            yield
        except SceneError:
            raise
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            cause = error.args[0] if isinstance(error, KeyError) and error.args else error
            raise self.error(str(cause)) from error

    def expected(self, what: str, value: object) -> SceneError:
        """The error for a value of the wrong kind."""
        return self.error(f"expected {what}, not {shown(value)}")

    def table(self, value: Any, keys: Collection[str] | None = None) -> dict[str, Any]:
        """`value`, which must be a table, with no other keys than `keys` if they are given."""
        if not isinstance(value, dict):
            raise self.expected("a table", value)
        for key in value:
            if not isinstance(key, str):
                raise self.expected("text as a key", key)
            if keys is not None and key not in keys:
                raise (self / key).error(unknown("key", key, keys))
        return value

    def tables(self, value: Any) -> Iterator[tuple[dict[str, Any], "Place"]]:
        """Each table of an array of tables, with its place."""
        if not isinstance(value, list):
            raise self.error(f"write each one under [[{self.keys[-1]}]], with two brackets")
        for index, item in enumerate(value):
            place = self / index
            name = place.table(item).get("name")
            yield item, place._replace(label=name) if isinstance(name, str) else place

    def items(self, value: Any) -> list[Any]:
        """`value`, which must be a list."""
        if not isinstance(value, list | tuple):
            raise self.expected("a list", value)
        return list(value)

    def flag(self, value: Any) -> bool:
        """`value`, which must be true or false."""
        if not isinstance(value, bool):
            raise self.expected("true or false", value)
        return value

    def string(self, value: Any) -> str:
        """`value`, which must be text that is not empty."""
        if not isinstance(value, str) or not value:
            raise self.expected("text in quotes", value)
        return value

    def strings(self, value: Any) -> list[str]:
        """`value` as a list of texts; one text is a list of one."""
        return [self.string(item) for item in ([value] if isinstance(value, str) else self.items(value))]

    def number(self, value: Any, least: float = -math.inf) -> float:
        """`value`, which must be a finite number and no less than `least`."""
        if not is_number(value):
            hint = ""
            if isinstance(value, str):
                hint = "; leave out the quotes" if _NUMERAL.match(value) else '; arithmetic starts with "="'
            raise self.error(f"expected a number, not {shown(value)}{hint}")
        if not abs(value) <= LARGEST:
            raise self.expected(f"a finite number, of at most {LARGEST:g}", value)
        if value < least:
            raise self.expected(f"{least:g} or more", value)
        return float(value)

    def count(self, value: Any, least: int = 0) -> int:
        """`value`, which must be a whole number and no less than `least`."""
        if not self.number(value, least).is_integer():
            raise self.expected("a whole number", value)
        return int(value)

    def point(self, value: Any) -> tuple[float, float]:
        """`value`, which must be a pair of finite numbers."""
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise self.expected("a point, [x, y]", value)
        return self.number(value[0]), self.number(value[1])

    def pair(self, value: Any) -> tuple[float, float]:
        """`value` as a width and a height; one number stands for both."""
        return self.point((value, value) if is_number(value) else value)

    def _describe(self) -> str:
        keys = list(self.keys)
        line = _find_line(self.text, keys)
        parts = [f"line {line}"] if line else []
        if len(keys) > 1 and isinstance(keys[1], int):
            parts.append(f"{keys[0]} {shown(self.label) if self.label else keys[1] + 1}")
            del keys[:2]
        if keys:
            parts.append("".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)[1:])
        return ", ".join(parts)


def is_number(value: object) -> bool:
    """Whether `value` is an integer or a float, and not true or false."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def _find_line(text: str, keys: list[str | int]) -> int | None:
    """The line of the deepest of `keys` that can be found: `tomllib` keeps no positions."""
    if not keys:
        return None
    lines = text.split("\n")
    section = _section(lines, keys)
    found = None
    if section:
        found, keys = section.start, keys[1:]
    elif len(keys) > 1 and isinstance(keys[1], int):
        keys = keys[:1]
    for key in (key for key in keys if isinstance(key, str)):
        pattern = re.compile(rf"""[^#]*(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""")
        rest = range(found or 0, section.stop if section else len(lines))
        found = next((number for number in rest if pattern.match(lines[number])), found)
    return None if found is None else found + 1


def _section(lines: list[str], keys: list[str | int]) -> range | None:
    """The lines of the table or the entry of an array of tables that `keys` begin with."""
    headers = [(number, match) for number, line in enumerate(lines) if (match := _HEADER.match(line))]
    starts = [number for number, match in headers if match[1] == keys[0] and not match[2]]
    index = keys[1] if len(keys) > 1 and isinstance(keys[1], int) else 0
    if index >= len(starts):
        return None
    later = (number for number, match in headers if number > starts[index] and not match[2])
    return range(starts[index], next(later, len(lines)))
