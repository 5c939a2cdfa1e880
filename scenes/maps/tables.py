"""Checked access to the loosely typed data of JSON, XML attributes and Godot properties."""

import json
from pathlib import Path
from typing import Any, Self

from ..errors import SceneError
from .limits import MAX_COORDINATE
from .report import Place, brief


class Table:
    """A dictionary from a file. A missing or ill-typed value is refused with its key and place."""

    def __init__(self, values: Any, place: Place) -> None:
        if not isinstance(values, dict):
            raise place.error(f"expected keys and values, not {brief(values)}")
        self.values: dict[Any, Any] = values
        self.place = place

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        """The value under `key`, which must be there unless there is a default."""
        value = self.values.get(key)
        if value is None and default is None:
            raise self.place.error(f"{key!r} is missing")
        return default if value is None else value

    def wrong(self, key: str, expected: str) -> SceneError:
        """The error for a value that is not what was `expected`."""
        return self.place.error(f"{key!r} must be {expected}, not {brief(self.values.get(key))}")

    def number(self, key: str, default: float | None = None) -> float:
        """A finite number, which may be written as text."""
        try:
            value = float(self.get(key, default))
        except SceneError:
            raise
        except (TypeError, ValueError, OverflowError):
            raise self.wrong(key, "a number") from None
        if not abs(value) <= MAX_COORDINATE:
            raise self.wrong(key, f"a finite number within ±{MAX_COORDINATE:g}")
        return value

    def size(self, key: str, default: float | None = None) -> float:
        """A number that is not negative."""
        value = self.number(key, default)
        if value < 0:
            raise self.wrong(key, "zero or more")
        return value

    def integer(self, key: str, default: int | None = None, least: int = -(2**31)) -> int:
        """A whole number of 32 bits, from `least` up."""
        value = self.number(key, default)
        if not value.is_integer() or value >= 2**32:
            raise self.wrong(key, "a whole number of 32 bits")
        if value < least:
            raise self.wrong(key, f"at least {least}")
        return int(value)

    def flag(self, key: str, default: bool = False) -> bool:
        """True or false, in any of the usual spellings."""
        value = truth(self.get(key, default))
        if value is None:
            raise self.wrong(key, "true or false")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        """A string."""
        value = self.get(key, default)
        if not isinstance(value, str):
            raise self.wrong(key, "text")
        return value

    def choice(self, key: str, choices: tuple[str, ...], default: str | None = None) -> str:
        """One of the given strings."""
        value = self.text(key, default)
        if value not in choices:
            raise self.wrong(key, "one of " + ", ".join(filter(None, choices)))
        return value

    def items(self, key: str) -> list[Any]:
        """A list, empty if it is missing."""
        value = self.get(key, [])
        if not isinstance(value, list):
            raise self.wrong(key, "a list")
        return value

    def table(self, key: str) -> Self:
        """A nested table, empty if it is missing."""
        return type(self)(self.get(key, {}), self.place.within(key))

    def tables(self, key: str) -> list[Self]:
        """A list of nested tables."""
        numbered = enumerate(self.items(key))
        return [type(self)(item, self.place.within(f"{key}[{index}]")) for index, item in numbered]


def truth(value: object) -> bool | None:
    """What a value says when read as yes or no; None if it says neither."""
    if not isinstance(value, str | int | float):
        return None
    word = str(value).strip().lower()
    return True if word in ("true", "yes", "1") else False if word in ("false", "no", "0") else None


def parse_json(text: str, path: Path) -> Any:
    """The value in the JSON `text` of the file at `path`."""
    if not text.strip():
        raise SceneError(path, "", "the file is empty")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise SceneError(path, place, f"not valid JSON ({error.msg.removesuffix(' at')})") from None
    except RecursionError:
        raise SceneError(path, "", "the JSON is nested too deeply") from None
    except ValueError:
        raise SceneError(path, "", "the JSON holds a number with thousands of digits") from None
