"""The custom data of editors, as values that a scene file can hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .report import Place, printable
from .shapes import Array

_LARGEST = 1e50
_DEEPEST = 10


@dataclass(frozen=True)
class Reference:
    """Stands for the object with this id in the editor."""

    id: int | str


@dataclass(frozen=True, eq=False)
class Located:
    """A point on the map, or (n, 2) of them."""

    points: Array


def _as_it_stands(value: Reference | Located) -> Any:
    return value.id if isinstance(value, Reference) else value.points.tolist()


def plain(value: Any, place: Place, convert: Callable[[Any], Any] = _as_it_stands, depth: int = 0) -> Any:
    """A value with each `Reference` and `Located` put through `convert`. What is unset is left out."""
    if depth > _DEEPEST:
        raise place.error(f"properties are nested more than {_DEEPEST} deep, which is the limit")
    if isinstance(value, Reference | Located):
        return convert(value)
    if isinstance(value, dict):
        pairs = ((printable(str(key)), plain(item, place, convert, depth + 1)) for key, item in value.items())
        return {key: item for key, item in pairs if item is not None}
    if isinstance(value, list | tuple):
        return [item for each in value if (item := plain(each, place, convert, depth + 1)) is not None]
    if isinstance(value, int | float) and not abs(value) <= _LARGEST:
        return str(value)
    return _text(value) if isinstance(value, str) else value


def escaped(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A plain value, written so that a scene file does not take it for arithmetic or a short form."""
    if isinstance(value, Reference | Located):
        return convert(value)
    if isinstance(value, list):
        return [escaped(item, convert) for item in value]
    if isinstance(value, dict):
        table = {key * 2 if key in ("=", "@") else key: escaped(item, convert) for key, item in value.items()}
        return {"=": table} if table.keys() in ({"local"}, {"rectangle"}) else table
    return value[0] + value if isinstance(value, str) and value.startswith(("=", "@")) else value


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()
