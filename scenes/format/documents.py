"""Reading a scene file, and every file that it refers to, into documents."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import SceneError
from ..files import read_bytes, read_text
from ..maps import SUFFIXES, MapOptions, read_map
from ..saves.archive import SAVE, kind_of
from ..spelling import shown, unknown
from .places import Place

VERSION = 1
MAX_DEPTH = 32
BUNDLED = Path(__file__).parents[1] / "bundled"

_KEYS = (
    "version",
    "name",
    "description",
    "setup",
    "parameters",
    "settings",
    "view",
    "zone",
    "entity",
    "change",
    "order",
    "art",
)
_MAP_OPTIONS: dict[str, Callable[[Place, Any], Any]] = {
    "walkable": lambda place, value: tuple(place.strings(value)),
    "blocked": lambda place, value: tuple(place.strings(value)),
    "cell_size": Place.pair,
    "lonlat": Place.flag,
    "level": lambda place, value: tuple(map(str, value if isinstance(value, list) else [value])),
    "unit": lambda place, value: value if isinstance(value, str) else place.number(value),
    "wall_width": Place.number,
    "open_rooms": Place.flag,
    "smooth": Place.number,
}


@dataclass(eq=False)
class Document:
    """One file's content, in the shape of a TOML scene, before any parameter is filled in.

    `base` is the file that its zone comes from, and `instances` are those that its entities place.
    """

    table: dict[str, Any]
    place: Place
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    options: MapOptions = field(default_factory=MapOptions)
    base: "Document | None" = None
    instances: dict[str, "Document"] = field(default_factory=dict)

    def family(self) -> list["Document"]:
        """This document and all that it refers to, once each; each comes after those that it refers to."""
        found: dict[Document, None] = {}

        def visit(document: Document) -> None:
            if document not in found:
                for other in filter(None, [document.base, *document.instances.values()]):
                    visit(other)
                found[document] = None

        visit(self)
        return list(found)

    def lineage(self) -> list["Document"]:
        """The file that holds the zone, then each file that builds on it, down to this one."""
        return [*(self.base.lineage() if self.base else []), self]

    def entities(self) -> Iterator[tuple[dict[str, Any], Place]]:
        """Each [[entity]] with its place."""
        return (self.place / "entity").tables(self.table.get("entity", []))


def bundled_scenes() -> list[str]:
    """The names of the scenes that come with Wayfold."""
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def locate(source: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """The file that `source` means: a path from `folder`, or else a bundled scene's name."""
    path = folder / source
    name = os.fspath(source)
    if not re.fullmatch(r"[\w-]{1,100}", name) or path.is_file():
        return path
    if name not in bundled_scenes():
        cause = unknown("bundled scene", name, bundled_scenes())
        raise SceneError(name, "", f"{'this is a folder' if path.is_dir() else 'no such file'}, and {cause}")
    return BUNDLED / f"{name}.toml"


def read_document(source: str | os.PathLike[str], options: MapOptions) -> Document:
    """The document in a scene file or a map, with those that it refers to."""
    return _Reader().read(locate(source), options)


def check_header(table: Any, place: Place) -> None:
    """Refuse a table that is no scene, or a scene from a newer Wayfold."""
    if "version" not in place.table(table):
        raise place.error(f"a scene file starts with the line: version = {VERSION}")
    version = (place / "version").count(table["version"], least=1)
    if version > VERSION:
        cause = f"this scene has version {version} and this Wayfold reads up to {VERSION}; upgrade Wayfold"
        raise (place / "version").error(cause)
    place.table(table, _KEYS)
    for key in ("name", "description", "setup"):
        if not isinstance(table.get(key, ""), str):
            raise (place / key).expected("text in quotes", table[key])


class _Reader:
    """Reads each file once, however often it is placed, and notices a file that includes itself."""

    def __init__(self) -> None:
        self._done: dict[tuple[str, str], Document] = {}
        self._open: dict[str, Path] = {}

    def read(self, path: Path, options: MapOptions) -> Document:
        if path.suffix.lower() != ".toml":
            return _read_map(path, options)
        document = _read_toml(path)
        document.options = options
        if options != MapOptions() and not _names_map(document):
            cause = "options such as walkable and blocked are for maps, and this scene has its own zone"
            raise SceneError(path, "", cause)
        self._open[os.path.realpath(path)] = path
        if _names_map(document):
            place = document.place / "zone"
            zone = place.table(document.table["zone"], ("file", *_MAP_OPTIONS))
            options = _map_options(zone, place, options)
            document.base = self._follow(zone["file"], path, place / "file", options)
        for entity, place in document.entities():
            if "scene" in entity:
                instance = self._follow(entity["scene"], path, place / "scene", MapOptions())
                document.instances[entity["scene"]] = instance
        self._open.popitem()
        return document

    def _follow(self, name: Any, referrer: Path, place: Place, options: MapOptions) -> Document:
        if "\0" in place.string(name):
            raise place.expected("a file name", name)
        path = locate(name.replace("\\", "/"), referrer.parent)
        real = os.path.realpath(path)
        if real in self._open:
            chain = [*self._open.values(), path][list(self._open).index(real) :]
            raise place.error(f"scenes include each other in a cycle: {' -> '.join(p.name for p in chain)}")
        if len(self._open) >= MAX_DEPTH:
            raise place.error(f"scenes are nested more than {MAX_DEPTH} deep")
        if not os.path.exists(real):  # noqa: PTH110 - unlike Path.exists, it never raises
            raise place.error(f"no such file: {path}")
        key = (real, repr(options))
        if key not in self._done:
            self._done[key] = self.read(path, options)
        return self._done[key]


def _names_map(document: Document) -> bool:
    return "file" in (document.place / "zone").table(document.table.get("zone", {}))


def _map_options(zone: dict[str, Any], place: Place, given: MapOptions) -> MapOptions:
    """The options that a scene writes beside its map; those that the caller gave come first."""
    written = {key: _MAP_OPTIONS[key](place / key, value) for key, value in zone.items() if key != "file"}
    return MapOptions(**written | given.given())


def _read_toml(path: Path) -> Document:
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise SceneError(path, "", "lists or tables are nested too deeply") from None
    except ValueError as error:
        raise _syntax_error(path, text, str(error)) from None
    place = Place(str(path), text)
    check_header(table, place)
    return Document(table, place, (path,))


def _syntax_error(path: Path, text: str, message: str) -> SceneError:
    match = re.fullmatch(r"(.*) \(at (line (\d+), column \d+)\)", message, re.DOTALL)
    if not match:
        return SceneError(path, "", f"not valid TOML: {message}")
    line = text.split("\n")[int(match[3]) - 1].strip()
    cause = "a key is given twice" if match[1] == "Cannot overwrite a value" else match[1]
    return SceneError(path, match[2], f"not valid TOML ({cause}): {shown(line)}")


def _read_map(path: Path, options: MapOptions) -> Document:
    if kind := kind_of(path):
        reader = "load_world or `wayfold run`" if kind == SAVE else "replay or `wayfold replay`"
        raise SceneError(path, "", f"this is a {kind}, not a scene; open it with {reader}")
    if path.suffix.lower() not in SUFFIXES:
        read_bytes(path)  # A missing file is the likelier fault, so it is reported first.
        raise SceneError(path, "", f"a scene's name must end in one of .toml, {', '.join(SUFFIXES)}")
    found = read_map(path, options)
    return Document(found.document, Place(str(path)), found.files, found.notes, found.warnings, options)


def pack_documents(document: Document) -> list[dict[str, Any]]:
    """A document and those that it refers to as JSON values, so that a replay needs no other file."""
    index = {member: number for number, member in enumerate(document.family())}
    return [
        {
            "file": Path(member.place.file).name,
            "table": member.table,
            "base": member.base and index[member.base],
            "instances": {name: index[placed] for name, placed in member.instances.items()},
        }
        for member in index
    ]


def unpack_documents(packed: list[dict[str, Any]], container: str) -> Document:
    """The document that was packed into the file `container`."""
    family: list[Document] = []
    for item in packed:
        document = Document(item["table"], Place(f"{container} ({item['file']})"))
        check_header(document.table, document.place)
        document.base = None if item["base"] is None else family[item["base"]]
        document.instances = {name: family[number] for name, number in item["instances"].items()}
        family.append(document)
    return family[-1]
