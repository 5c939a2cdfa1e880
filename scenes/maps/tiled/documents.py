"""Opening Tiled's files. XML is recast in the layout of the JSON form, so that one reader serves both."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from ...files import decode, read_bytes
from ..limits import MAX_NESTING
from ..report import Place, brief
from ..tables import Table, parse_json

_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}
_IMAGE_KEYS = {"image": "source", "imagewidth": "width", "imageheight": "height", "transparentcolor": "trans"}
_DECLARED_ENCODING = re.compile(
    rb"""\s*<\?xml[^>]{0,80}encoding=["'](iso-8859-\d\d?|windows-125\d)["']""", re.I
)


def open_document(path: Path, kind: str) -> Table:
    """The content of a file that should hold a "map", a "tileset" or a "template"."""
    place, data = Place(path), read_bytes(path)
    declared = _DECLARED_ENCODING.match(data)
    try:
        text = decode(data, path, declared[1].decode() if declared else "utf-8")
    except LookupError:
        raise place.error("the declared encoding is unknown; save the file as UTF-8") from None
    if text.lstrip().startswith("<"):
        root = _parse_xml(text, place)
        document, found = Table(_recast(root, place, 0), place), root.tag
    else:
        document = Table(parse_json(text, path), place)
        found = document.text("type", "tileset" if "tilecount" in document else kind)
    if found != kind:
        advice = "; open a map that uses it" if kind == "map" and found in ("tileset", "template") else ""
        raise place.error(f"this is a {brief(found)} file, not a Tiled {kind}{advice}")
    return document


def property_list(table: Table) -> list[Table]:
    """Custom properties, each with a name and a value. Old JSON and nested values hold them as one object."""
    if isinstance(by_name := table.values.get("properties"), dict):
        return [Table({"name": name, "value": value}, table.place) for name, value in by_name.items()]
    return table.tables("properties")


def class_of(table: Table) -> str:
    """The class of an object or tile, which Tiled 1.9 alone did not call its type."""
    return table.text("class", "") or table.text("type", "")


def _parse_xml(text: str, place: Place) -> Element:
    blank_lines = text[: text.index("<")].count("\n")
    try:
        return fromstring(text.lstrip())
    except ParseError as error:
        line, column = error.position
        where = place.within(f"line {line + blank_lines}, column {column + 1}")
        raise where.error(f"not valid XML ({ErrorString(error.code)})") from None
    except DefusedXmlException:
        raise place.error("the XML declares entities, which are refused; Tiled never writes them") from None


def _recast(element: Element, place: Place, depth: int) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise place.error(f"elements are nested more than {MAX_NESTING} deep, which is the limit")
    table: dict[str, Any] = dict(element.attrib)
    lists: dict[str, list[Any]] = {}
    for child in element:
        match element.tag, child.tag:
            case _, "properties":
                table["properties"] = [_property(item, place, depth + 1) for item in child]
            case _, "data":
                table |= _tile_data(child)
            case _, "image":
                table |= {key: child.get(attribute) for key, attribute in _IMAGE_KEYS.items()}
            case "tile", "animation":
                table["animation"] = [dict(frame.attrib) for frame in child]
            case "property" | "item", "item":
                lists.setdefault("value", []).append(_property(child, place, depth + 1))
            case "object", "polygon" | "polyline":
                pairs = (pair.partition(",") for pair in child.get("points", "").split())
                table[child.tag] = [{"x": x, "y": y} for x, _, y in pairs]
            case "object", shape:
                table[shape] = True
            case "map" | "group", tag if tag in _LAYER_TYPES:
                layer = _recast(child, place, depth + 1) | {"type": _LAYER_TYPES[tag]}
                lists.setdefault("layers", []).append(layer)
            case ("map", "tileset") | ("tileset", "tile") | ("objectgroup", "object"):
                lists.setdefault(child.tag + "s", []).append(_recast(child, place, depth + 1))
            case "map" | "group", tag if tag != "editorsettings":
                lists.setdefault("layers", []).append({"name": child.get("name"), "type": tag})
            case _, tag:
                table[tag] = _recast(child, place, depth + 1)
    return table | lists


def _property(element: Element, place: Place, depth: int) -> dict[str, Any]:
    table = _recast(element, place, depth)
    if element.get("type") == "class":
        return table | {
            "value": {item.get("name", ""): item["value"] for item in table.get("properties", [])}
        }
    return {"value": element.text} | table


def _tile_data(data: Element) -> dict[str, Any]:
    def content(element: Element) -> Any:
        if data.get("encoding"):
            return element.text or ""
        return ",".join(tile.get("gid", "0") for tile in element.findall("tile"))

    chunks = [chunk.attrib | {"data": content(chunk)} for chunk in data.findall("chunk")]
    packing = {"encoding": data.get("encoding"), "compression": data.get("compression")}
    return packing | ({"chunks": chunks} if chunks else {"data": content(data)})
