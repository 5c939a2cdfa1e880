"""A node's metadata, and the routes that are drawn as lines."""

import posixpath
from typing import Any

from ..custom import Reference
from ..shapes import Array
from .properties import Properties
from .syntax import Call
from .tree import Node

_PREFIX = "metadata/"


def metadata_of(node: Node, path: str) -> dict[str, Any]:
    """The metadata of the node at a path from the root, without the editor's own, which starts with `_`."""
    old = node.values.get("__meta__")
    found = {
        key.removeprefix(_PREFIX): value for key, value in node.values.items() if key.startswith(_PREFIX)
    }
    found = (old if isinstance(old, dict) else {}) | found
    return {str(key): _value(value, path) for key, value in found.items() if not str(key).startswith("_")}


def route_of(node: Node, properties: Properties, curve: Properties | None) -> Array | None:
    """The points of a Line2D, or those that the curve of a Path2D passes through."""
    if node.kind == "Line2D":
        return properties.points("points")
    # Each point of a curve comes after its two handles.
    return curve.table("_data").points("points")[2::3] if curve else None


def _value(value: Any, path: str) -> Any:
    match value:
        case float() if value.is_integer() and abs(value) < 2**53:
            return int(value)
        case list():
            return [_value(item, path) for item in value]
        case dict():
            return {key: _value(item, path) for key, item in value.items()}
        case Call(name="NodePath", arguments=[str(target)]):
            return Reference(posixpath.normpath(posixpath.join(path, target))) if target else None
        case Call(name="ExtResource" | "SubResource" | "Object"):
            return None
        case Call(arguments=[list() | dict() as typed]):
            return _value(typed, path)
        case Call():
            items = _value(value.arguments, path)
            return (
                [items[n : n + 2] for n in range(0, len(items), 2)] if "Vector2Array" in value.name else items
            )
    return value
