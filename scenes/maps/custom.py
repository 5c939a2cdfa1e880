"""The custom data of editors, as values that a scene file can hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .report import Place

_LARGEST = 1e50
_DEEPEST = 16


@dataclass(frozen=True)
class Reference:
    """Stands for the object with this id in the editor."""

    id: int | str


def plain(value: Any, place: Place, refer: Callable[[Reference], Any] | None = None, depth: int = 0) -> Any:
    """A value with each reference put through `refer`, or left as its id. What is unset is left out."""
    if depth > _DEEPEST:
        raise place.error(f"properties are nested more than {_DEEPEST} deep, which is the limit")
    if isinstance(value, Reference):
        return refer(value) if refer else value.id
    if isinstance(value, dict):
        pairs = ((_text(str(key)), plain(item, place, refer, depth + 1)) for key, item in value.items())
        return {key: item for key, item in pairs if item is not None}
    if isinstance(value, list | tuple):
        return [item for each in value if (item := plain(each, place, refer, depth + 1)) is not None]
    if isinstance(value, int | float) and not (abs(value) <= _LARGEST and math.isfinite(value)):
        return str(value)
    return _text(value) if isinstance(value, str) else value


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()
