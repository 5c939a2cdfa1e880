"""Writing a loaded scene or map as a scene file."""

import os
import re
from pathlib import Path
from typing import Any

import tomli_w

from ..errors import SceneError
from ..files import MAX_FILE_BYTES
from ..output import write_atomically
from .documents import BUNDLED, Document
from .scene_file import SceneFile

_WIDTH = 100


def write_scene(scene: SceneFile, path: str | os.PathLike[str]) -> None:
    """Write a TOML scene that behaves as `scene` does. The file appears whole or not at all.

    The scene's parameters become the defaults. Files that it refers to are named from the new folder.
    """
    if Path(path).suffix.lower() != ".toml":
        raise SceneError(path, "", "a scene's name must end in .toml")
    document = scene._document
    table = _relocated(document, Path(path).parent)
    if scene._given:
        table["parameters"] = table["parameters"] | scene._given
    remarks = [] if document.place.text else [f"Converted from {Path(document.place.file).name}."]
    remarks += [*document.notes, *(f"Warning: {warning}" for warning in document.warnings)]
    comments = "".join(f"# {''.join(c if c.isprintable() else ' ' for c in line)}\n" for line in remarks)
    data = (comments + _as_toml(table)).encode(errors="replace")
    if len(data) > MAX_FILE_BYTES:
        raise SceneError(path, "", f"it would have {len(data):,} bytes, and the limit is {MAX_FILE_BYTES:,}")
    with write_atomically(path) as file:
        file.write(data)


def _relocated(document: Document, folder: Path) -> dict[str, Any]:
    def name(other: Document) -> str:
        file = Path(other.place.file)
        if file.parent == BUNDLED:
            return file.stem
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()

    table = dict(document.table)
    if document.base:
        table["zone"] = {"file": name(document.base), **document.base.options.given()}
    if "art" in table:
        images = (Path(document.place.file).parent / table["art"].get("folder", "")).resolve()
        table["art"] = table.pop("art") | {
            "folder": Path(os.path.relpath(images, folder.resolve())).as_posix()
        }
    if document.instances:
        table["entity"] = [
            entity | {"scene": name(document.instances[entity["scene"]])} if "scene" in entity else entity
            for entity in table["entity"]
        ]
    return table


def _as_toml(table: dict[str, Any]) -> str:
    """TOML laid out as people write scenes; tomli-w alone would give each coordinate a line of its own."""
    sections = [(f"[{key}]\n", value) for key, value in table.items() if isinstance(value, dict)]
    listed = ("entity", "change", "order")
    sections += [(f"[[{key}]]\n", item) for key in listed for item in table.get(key, [])]
    sections.sort(key=lambda section: section[0] == "[art]\n")  # It is long, and not for reading.
    top = {key: value for key, value in table.items() if not isinstance(value, dict | list)}
    return "\n".join(header + _pairs(content) for header, content in [("", top), *sections])


def _pairs(table: dict[str, Any]) -> str:
    return "".join(f"{_key(key)} = {_value(value)}\n" for key, value in table.items() if value is not None)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{_key(key)} = {_value(item)}" for key, item in value.items() if item is not None]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return _array([_value(item) for item in value])
    if isinstance(value, float):
        return repr(float(value))
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")


def _array(items: list[str]) -> str:
    if sum(len(item) + 2 for item in items) <= _WIDTH:
        return f"[{', '.join(items)}]"
    lines = [""]
    for item in items:
        if lines[-1] and (item[0] == '"' or len(lines[-1]) + len(item) > _WIDTH):
            lines.append("")
        lines[-1] += f" {item},"
    return "[\n" + "".join(f"    {part}\n" for line in lines for part in line[1:].split("\n")) + "]"
