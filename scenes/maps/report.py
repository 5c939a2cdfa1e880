"""The account that a reader gives of a map: what it took, what it skipped, and where."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import SceneError
from .model import ImportedMap

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Place:
    """Somewhere in a file, in the words of its editor."""

    file: Path
    text: str = ""

    def within(self, part: str) -> "Place":
        """The place of something inside this one."""
        return Place(self.file, f"{self.text}, {part}" if self.text else part)

    def error(self, cause: str) -> SceneError:
        """The error that refuses what is here."""
        return SceneError(self.file, printable(self.text), printable(cause))


class Report:
    """Collects notes and warnings. Those that say the same of many places become one line."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.files = [file]
        self._notes: dict[str, dict[str, None]] = {}
        self._warnings: dict[str, dict[str, None]] = {}

    def note(self, text: str, place: Place | None = None) -> None:
        """Record how something was read."""
        self._add(self._notes, text, place)

    def warn(self, text: str, place: Place | None = None) -> None:
        """Record that something which could affect movement was skipped, repaired or assumed."""
        self._add(self._warnings, text, place)

    def deliver(self, **document: Any) -> ImportedMap:
        """The finished map, with the given keys in its scene document."""
        document = {"version": 1, "name": printable(self.file.stem), **document}
        files = tuple(dict.fromkeys(self.files))
        return ImportedMap(document, _lines(self._notes), _lines(self._warnings), files)

    def _add(self, table: dict[str, dict[str, None]], text: str, place: Place | None) -> None:
        places = table.setdefault(text, {})
        if place is not None:
            elsewhere = "" if place.file == self.file else place.file.name
            places[" ".join(filter(None, (elsewhere, place.text))) or "the file"] = None


def some(items: Iterable[str], most: int = 6, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    items = list(items)
    shown = separator.join(items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def brief(value: object) -> str:
    """A value from a file, short enough for a message."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def printable(text: str) -> str:
    """The text as a keyboard would type it, and without what a terminal would act on or could not encode."""
    return _UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text))


def _lines(table: dict[str, dict[str, None]]) -> tuple[str, ...]:
    lines = (f"{text}: {some(places, 4, '; ')}" if places else text for text, places in table.items())
    return tuple(map(printable, lines))
