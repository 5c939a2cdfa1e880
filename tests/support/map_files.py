"""Writing small maps in other programs' formats, and measuring what the readers make of them."""

import base64
import json
import struct

import numpy as np
import shapely

from wayfold.scenes.maps import MapOptions, read_map


class Imported:
    """A map that was read, with its shapes in absolute coordinates."""

    def __init__(self, path, **options):
        result = read_map(path, MapOptions(**options))
        self.document, self.files = result.document, result.files
        self.notes, self.warnings = "\n".join(result.notes), "\n".join(result.warnings)
        self.entities, self.positions, self.obstacles, self.areas = {}, {"": np.zeros(2)}, [], {}
        for table in self.document.get("entity", []):
            parent = table.get("parent", "")
            path = f"{parent}/{table.get('name', '')}".strip("/")
            origin = self.positions[parent] + table.get("Position", (0, 0))
            if "name" in table:
                assert path not in self.entities
                self.entities[path], self.positions[path] = table, origin
            if "Area" in table:
                self.areas[path] = shapely.Polygon(origin + table["Area"]["polygon"])
            if "Obstacle" in table and table["Obstacle"].get("enabled", True):
                self.obstacles.append(shapely.Polygon(origin + table["Obstacle"]["polygon"]))

    @property
    def zone(self):
        parts = self.document["zone"]["polygons"]
        rings = [(p["outline"], p["holes"]) if isinstance(p, dict) else (p, []) for p in parts]
        return shapely.MultiPolygon([shapely.Polygon(*polygon) for polygon in rings])

    @property
    def free(self):
        return self.zone.difference(shapely.union_all(self.obstacles)) if self.obstacles else self.zone

    @property
    def blocked(self):
        """The obstacles, and whatever was cut out of the zone's convex hull."""
        return shapely.union_all([self.zone.convex_hull.difference(self.zone), *self.obstacles])


def same(shape, expected):
    """Whether two areas agree. `expected` may be bounds or a list of corners."""
    if not isinstance(expected, shapely.Geometry):
        expected = shapely.box(*expected) if np.ndim(expected) == 1 else shapely.Polygon(expected)
    return expected.area > 0 and shape.symmetric_difference(expected).area < 1e-3


def save(folder, name, content):
    """Write text, bytes or JSON data to a file, and return its path."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def tmx(body, **attributes):
    """A Tiled map, by default of 4 x 3 square tiles of 10 pixels."""
    defaults = {"orientation": "orthogonal", "width": 4, "height": 3, "tilewidth": 10, "tileheight": 10}
    written = " ".join(f'{key}="{value}"' for key, value in (defaults | attributes).items())
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<map version="1.10" {written}>\n{body}\n</map>\n'


def tile_layer(name, tiles, width=4, height=3, attributes=""):
    """A Tiled layer with the given global id at each (column, row)."""
    rows = (",".join(str(tiles.get((x, y), 0)) for x in range(width)) for y in range(height))
    data = '<data encoding="csv">\n' + ",\n".join(rows) + "\n</data>"
    return f'<layer name="{name}" width="{width}" height="{height}" {attributes}>{data}</layer>\n'


def tileset(tiles="", attributes='tilewidth="10" tileheight="10"'):
    return f'<tileset firstgid="1" name="set" tilecount="9" {attributes}>{tiles}</tileset>\n'


def objects(name, *items, attributes=""):
    return f'<objectgroup name="{name}" {attributes}>\n' + "\n".join(items) + "\n</objectgroup>\n"


def node(name, kind=None, parent=".", heading="", **properties):
    """A node of a Godot scene. The root has no `parent`."""
    fields = [f'name="{name}"', kind and f'type="{kind}"', parent and f'parent="{parent}"', heading]
    lines = "".join(f"{key} = {value}\n" for key, value in properties.items())
    return f"[node {' '.join(filter(None, fields))}]\n{lines}\n"


def resource(kind, key, body):
    return f"[sub_resource type={json.dumps(kind)} id={json.dumps(key)}]\n{body}\n\n"


def mesh(key, left, top, right, bottom):
    """A rectangular NavigationPolygon."""
    corners = f"{left}, {top}, {right}, {top}, {right}, {bottom}, {left}, {bottom}"
    faces = "Array[PackedInt32Array]([PackedInt32Array(0, 1, 2, 3)])"
    return resource("NavigationPolygon", key, f"vertices = PackedVector2Array({corners})\npolygons = {faces}")


def tscn(*nodes, resources="", version=3, floor=True):
    """A Godot scene, by default with a region from -100 to 100 each way."""
    if floor:
        resources += mesh("floor", -100, -100, 100, 100)
        nodes = (node("Floor", "NavigationRegion2D", navigation_polygon='SubResource("floor")'), *nodes)
    return f"[gd_scene format={version}]\n\n{resources}{node('Level', 'Node2D', None)}{''.join(nodes)}"


def tile_records(cells):
    """Godot 4's twelve bytes for each (x, y, source, atlas x, atlas y, alternative)."""
    return b"".join(struct.pack("<hhHHHH", *cell) for cell in cells)


def tile_map_data(cells):
    return f'PackedByteArray("{base64.b64encode(bytes(2) + tile_records(cells)).decode()}")'


def ldtk_level(name, rows, x=0, entities=(), tiles=(), **more):
    """An LDtk level of cells of 10 pixels, whose IntGrid has a digit for each."""
    shared = {"__gridSize": 10, "__cWid": len(rows[0]), "__cHei": len(rows)}
    grid = {"intGridCsv": [int(digit) for digit in "".join(rows)], "autoLayerTiles": list(tiles)}
    sheet = {"__tilesetDefUid": 5, "__tilesetRelPath": "sheet.png"}
    layers = [
        shared | {"__identifier": "Things", "__type": "Entities", "entityInstances": list(entities)},
        shared | grid | sheet | {"__identifier": "Collisions", "__type": "IntGrid", "layerDefUid": 1},
    ]
    size = {"pxWid": 10 * len(rows[0]), "pxHei": 10 * len(rows)}
    return {"identifier": name, "worldX": x, "worldY": 0, "layerInstances": layers} | size | more


def ldtk_entity(kind, iid, x, y, **fields):
    listed = [{"__identifier": key, "__value": value} for key, value in fields.items()]
    box = {"px": [x, y], "width": 10, "height": 10, "__pivot": [0.5, 1]}
    return {"__identifier": kind, "iid": iid, "fieldInstances": listed} | box


def ldtk(*levels, **more):
    """An LDtk project, in which the IntGrid value 1 is rock and 2 a ladder."""
    values = [{"value": 1, "identifier": "rock"}, {"value": 2, "identifier": "ladder"}]
    sheet = {"uid": 5, "tileGridSize": 10, "enumTags": [{"enumValueId": "Moss", "tileIds": [3]}]}
    definitions = {"layers": [{"uid": 1, "intGridValues": values}], "tilesets": [sheet]}
    return {"jsonVersion": "1.5.3", "worldLayout": "Free", "defs": definitions, "levels": list(levels)} | more


def ring(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def feature(kind, coordinates, **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def collection(*features, **members):
    return {"type": "FeatureCollection", "features": list(features), **members}
