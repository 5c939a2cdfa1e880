"""A Godot project on disk: its files, the resources in them, and what `res://` stands for."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import SceneError
from ...files import decode, exists, read_bytes
from ..report import Place, Report, brief
from ..tables import Table
from .index import Index
from .properties import Properties
from .syntax import Call, Section, parse_sections

_BINARY_MARKS = (b"RSRC", b"RSCC")
_PREFIX = "res://"


class Resource(Properties):
    """A resource such as a shape or a tile set, with its class in `kind`."""

    kind = ""


@dataclass
class Document:
    """One text file. `legacy` says that Godot 3 wrote it; `main` is the resource of a `.tres`."""

    path: Path
    legacy: bool
    nodes: list[Section] = field(default_factory=list)
    internal: dict[Any, Resource] = field(default_factory=dict)
    external: dict[Any, Table] = field(default_factory=dict)
    main: Resource | None = None


class Project:
    """Opens files as they are needed, each once. Pictures and scripts never are."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._documents: dict[Path, Document] = {}
        self._root: Path | None = None
        self._index: Index | None = None

    def open(self, path: Path) -> Document:
        """The scene or resource file at a path."""
        if path not in self._documents:
            self._documents[path] = _read_document(path)
            self._report.files.append(path)
        return self._documents[path]

    def resource(self, owner: Table, key: str) -> Resource | None:
        """The resource that a property refers to; None if it is not set."""
        return self.resolve(owner.values[key], owner.place.within(key)) if key in owner else None

    def resolve(self, reference: Any, place: Place) -> Resource:
        """The resource behind a `SubResource(...)` or an `ExtResource(...)`."""
        match reference:
            case Call(name="SubResource", arguments=[str() | float() as key]):
                resource = self._documents[reference.file].internal.get(key)
                if resource is None:
                    raise place.error(f"there is no sub_resource with the id {_id(key)}")
                return resource
            case _:
                document = self.follow(reference, place)
                if document.main is None:
                    raise place.error(f"{document.path.name} holds no resource")
                return document.main

    def address(self, reference: Any, place: Place) -> str:
        """The path that an `ExtResource(...)` gives, as it is written."""
        entry = self._entry(reference, place)
        return entry.text("path", entry.text("uid") if "uid" in entry else None)

    def follow(self, reference: Any, place: Place) -> Document:
        """The file behind an `ExtResource(...)`. As in the editor, its uid counts before its path."""
        address, document = self.address(reference, place), self._documents[reference.file]
        uid = address if address.startswith("uid://") else self._entry(reference, place).text("uid", "")
        if address.startswith((_PREFIX, "uid://")):
            root = self._root_for(document, address, place)
            saved = Path(os.path.normpath(root / _relative(address)))
            self._index = self._index or Index(root)
            if (path := self._index.find(saved, uid)) != saved:
                self._report.note(f"{address!r} was found at {path.relative_to(root).as_posix()!r}")
        else:
            path = Path(os.path.normpath(reference.file.parent / address))
        try:
            return self.open(path)
        except SceneError as error:
            raise place.error(f"{address!r} cannot be used: {error}") from None

    def _entry(self, reference: Any, place: Place) -> Table:
        match reference:
            case Call(name="ExtResource", arguments=[str() | float() as key]):
                entry = self._documents[reference.file].external.get(key)
                if entry is None:
                    raise place.error(f"there is no ext_resource with the id {_id(key)}")
                return entry
            case _:
                raise place.error(f"expected a reference to a resource, not {brief(reference)}")

    def _root_for(self, document: Document, address: str, place: Place) -> Path:
        """The nearest folder with a project.godot, or else the nearest in which the most paths resolve."""
        if self._root is None:
            folders = list(document.path.resolve().parents)
            marked = [folder for folder in folders if exists(folder / "project.godot")]
            paths = [_relative(entry.text("path", "")) for entry in document.external.values()]
            able = [folder for folder in folders if exists(folder / _relative(address))]
            if not marked and not able:
                raise place.error(
                    f"{address!r} is in no folder above the scene, and there is no project.godot"
                )
            self._root = marked[0] if marked else max(able, key=lambda f: sum(exists(f / p) for p in paths))
            self._report.files += [self._root / "project.godot"] if marked else []
        return self._root


def _relative(address: str) -> str:
    return address.removeprefix(_PREFIX).lstrip("/")


def _id(key: str | float) -> str:
    return repr(key) if isinstance(key, str) else f"{key:g}"


def _read_document(path: Path) -> Document:
    data, place = read_bytes(path), Place(path)
    if data.startswith(_BINARY_MARKS):
        suffix = ".tscn" if path.suffix.lower() == ".scn" else ".tres"
        raise place.error(
            f"this is Godot's binary format; open it in Godot, choose Save As with the extension {suffix} "
            "to save it as text, and use that file in its place"
        )
    sections = parse_sections(decode(data, path), path)
    if not sections or sections[0].tag not in ("gd_scene", "gd_resource"):
        raise place.error("not a Godot file: it does not begin with [gd_scene] or [gd_resource]")
    header = Table(sections[0].heading, place.within("line 1"))
    version = header.integer("format", 3)
    if not 2 <= version <= 4:
        raise header.place.error(f"format {version} is unknown; Godot 3 writes 2, and Godot 4 writes 3 or 4")
    document = Document(path, legacy=version == 2)
    for section in sections[1:]:
        heading = Table(section.heading, place.within(f"line {section.line}"))
        if section.tag == "node":
            document.nodes.append(section)
        elif section.tag == "resource":
            document.main = _resource(section, header.text("type", ""), place)
        elif section.tag in ("ext_resource", "sub_resource"):
            if not isinstance(key := heading.get("id"), str | float):
                raise heading.wrong("id", "text or a number")
            if section.tag == "ext_resource":
                document.external[key] = heading
            else:
                document.internal[key] = _resource(section, heading.text("type"), place)
    return document


def _resource(section: Section, kind: str, place: Place) -> Resource:
    resource = Resource(section.properties, place.within(f"{kind} on line {section.line}"))
    resource.kind = kind
    return resource
