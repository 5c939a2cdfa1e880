"""The areas of Godot's collision shapes and navigation polygons."""

import functools

import numpy as np
import shapely

from ..limits import MAX_SEAMS
from ..repair import enclosed
from ..report import Place, Report
from ..shapes import (
    EMPTY,
    WALL_PIXELS,
    Array,
    Shape,
    apply,
    capsule,
    ellipse,
    moved,
    polygons,
    rotation,
    thin_wall,
    union,
)
from .project import Resource
from .properties import Properties, numbers_in, points_in

# Godot's default for how far apart the edges of two regions may be and still join.
_EDGE_CONNECTION_MARGIN = 1.0
# How far a world boundary reaches, until the ground is known and it can be trimmed.
_FAR = 1e8


def shape_area(shape: Resource, legacy: bool, transform: Array, place: Place, report: Report) -> Shape:
    """The area of a Shape2D under a transform. Segments are thin walls."""
    match shape.kind:
        case "RectangleShape2D":
            x, y = shape.vector("extents") if "extents" in shape else shape.vector("size", (20, 20)) / 2
            area = shapely.box(-x, -y, x, y)
        case "CircleShape2D":
            area = ellipse(2 * shape.size("radius", 10), 2 * shape.size("radius", 10))
        case "CapsuleShape2D":
            # Godot 3 measures the height between the centres of the ends, and Godot 4 over all.
            width = 2 * shape.size("radius", 10)
            area = capsule(
                width, shape.size("height", 20) + width if legacy else max(width, shape.size("height", 30))
            )
        case "ConvexPolygonShape2D":
            area = enclosed(shape.points("points"), shape.place, report)
        case "WorldBoundaryShape2D" | "LineShape2D":
            x, y = shape.vector("normal", (0, -1))
            edge = shape.number("distance", shape.number("d", 0)) / (np.hypot(x, y) or 1)
            area = moved(rotation(np.arctan2(y, x)), shapely.box(-_FAR, -_FAR, edge, _FAR))
        case "SegmentShape2D":
            return thin_wall(apply(transform, [shape.vector("a"), shape.vector("b", (0, 10))]), WALL_PIXELS)
        case "ConcavePolygonShape2D":
            ends = apply(transform, shape.points("segments"))
            return union(thin_wall(ends[index : index + 2], WALL_PIXELS) for index in range(0, len(ends), 2))
        case _:
            report.warn(f"skipped, because a {shape.kind} has no outline", place)
            return EMPTY
    area = moved(transform, area)
    if area.is_empty:
        report.warn("skipped, because it has no area", place)
    return area


def is_endless(area: Shape) -> bool:
    """Whether an area holds the half plane behind a world boundary."""
    return area.length > _FAR / 100


def polygon_area(node: Properties, transform: Array, report: Report) -> Shape:
    """The area of a CollisionPolygon2D or Polygon2D. One that is built from segments is hollow."""
    points = node.points("polygon") + node.vector("offset")
    if node.integer("build_mode", 0) == 1:
        return thin_wall(apply(transform, np.concatenate([points, points[:1]])), WALL_PIXELS)
    outline = points[: len(points) - node.integer("internal_vertex_count", 0, least=0)]
    return moved(transform, enclosed(outline, node.place, report))


def navigation_area(mesh: Resource, report: Report) -> Shape:
    """The area of a NavigationPolygon: its baked polygons or, failing those, its outlines."""
    if mesh.kind != "NavigationPolygon":
        raise mesh.place.error("this should be a NavigationPolygon")
    vertices, faces = mesh.points("vertices"), []
    for number, face in enumerate(mesh.items("polygons")):
        place = mesh.place.within(f"polygon {number}")
        indices = numbers_in(face, place)
        if (stray := indices[(indices < 0) | (indices >= len(vertices)) | (indices % 1 != 0)]).size:
            raise place.error(f"there is no vertex {stray[0]:g} among the {len(vertices)}")
        faces.append(enclosed(vertices[indices.astype(int)], place, report))
    if faces:
        return union(faces)
    outlines = [enclosed(points_in(item, mesh.place), mesh.place, report) for item in mesh.items("outlines")]
    if outlines:
        report.warn("not baked, so its outlines were used, with those inside others as holes", mesh.place)
    return functools.reduce(_add_outline, sorted(outlines, key=lambda area: -area.area), EMPTY)


def seams(regions: list[Shape], place: Place) -> list[Shape]:
    """The strips that close the hairline gaps across which Godot joins neighbouring regions."""
    strips, reach = [], _EDGE_CONNECTION_MARGIN
    for one, other in _neighbours(regions, place):
        both = one.union(other)
        closed = both.buffer(reach / 2, join_style="mitre").buffer(-reach / 2, join_style="mitre")
        near = one.buffer(reach, join_style="mitre").intersection(other.buffer(reach, join_style="mitre"))
        strip = closed.intersection(near)
        if strip.difference(both).area > 1e-6:
            strips += polygons(strip)
    return strips


def _neighbours(regions: list[Shape], place: Place) -> list[tuple[Shape, Shape]]:
    tree, pairs = shapely.STRtree(regions), []
    for index, region in enumerate(regions):
        near = np.sort(tree.query(region, predicate="dwithin", distance=_EDGE_CONNECTION_MARGIN))
        pairs += [(region, regions[other]) for other in near[near > index]]
        if len(pairs) > MAX_SEAMS:
            raise place.error(f"more than {MAX_SEAMS:,} pairs of regions touch, which is the limit")
    return pairs


def _add_outline(area: Shape, outline: Shape) -> Shape:
    return area.difference(outline) if area.covers(outline) else area.union(outline)
