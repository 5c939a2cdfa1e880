"""The node tree of a scene, with its instances expanded and their overrides applied."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..limits import MAX_NESTING, MAX_NODES
from ..report import Place, Report
from ..shapes import Array, rotation, scaling, translation
from ..tables import Table
from .project import Document, Project
from .properties import Properties
from .syntax import Call, Section

_SCENE_SUFFIXES = (".tscn", ".escn", ".scn", ".tres", ".res")


@dataclass(eq=False)
class Node:
    """One node. `kind` is its class, and `legacy` says that it has the defaults of Godot 3."""

    name: str
    kind: str
    legacy: bool
    values: dict[str, Any] = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)
    children: dict[str, "Node"] = field(default_factory=dict)

    @property
    def is_3d(self) -> bool:
        """Whether the node is in space. Godot 3's class names do not say so, but its transforms do."""
        transform = self.values.get("transform")
        in_space = isinstance(transform, Call) and transform.name in ("Transform", "Transform3D")
        return in_space or self.kind.endswith("3D") or self.kind == "Spatial"


class Builder:
    """Builds trees from scene files, and bounds how deep and how large they get."""

    def __init__(self, project: Project, report: Report) -> None:
        self._project, self._report = project, report
        self._open: list[Path] = []
        self._sizes: dict[Path, int] = {}
        self._nodes = 0

    def build(self, document: Document) -> Node:
        """A fresh tree for a scene."""
        self._nodes += self._size(document)
        if self._nodes > MAX_NODES:
            cause = f"with its instances, the scene has more than {MAX_NODES:,} nodes, which is the limit"
            raise Place(self._report.file).error(cause)
        return self._tree(document)

    def _size(self, document: Document) -> int:
        """How many nodes a scene expands to, found without expanding it."""
        place = Place(document.path)
        if document.path in self._open:
            names = [path.name for path in (*self._open[self._open.index(document.path) :], document.path)]
            raise place.error(f"the scene contains itself: {' > '.join(names)}")
        if len(self._open) > MAX_NESTING:
            raise place.error(f"instances are nested more than {MAX_NESTING} deep, which is the limit")
        if document.path not in self._sizes:
            self._open.append(document.path)
            scenes = [self._instanced(_heading(section, document)) for section in document.nodes]
            self._sizes[document.path] = sum(1 + (self._size(scene) if scene else 0) for scene in scenes)
            self._open.pop()
        return self._sizes[document.path]

    def _instanced(self, heading: Table) -> Document | None:
        if "instance_placeholder" in heading:
            self._report.warn("skipped, because only a script loads a placeholder", heading.place)
        if "instance" not in heading:
            return None
        address = self._project.address(heading.get("instance"), heading.place).lower()
        if not address.endswith(_SCENE_SUFFIXES) and not address.startswith("uid://"):
            self._report.warn("skipped, because imported models are not read", heading.place)
            return None
        return self._project.follow(heading.get("instance"), heading.place)

    def _tree(self, document: Document) -> Node:
        if not document.nodes:
            raise Place(document.path).error("there are no nodes in this file")
        root = self._node(document.nodes[0], document, None)
        for section in document.nodes[1:]:
            heading = _heading(section, document)
            parent = _descend(root, heading.text("parent"))
            is_new = "type" in heading or "instance" in heading
            if parent is None:
                fate = "it hangs from the root" if is_new else "its changes are dropped"
                self._report.warn(
                    f"its parent is not in the scene, so as in the editor {fate}", heading.place
                )
                if not is_new:
                    continue
                parent = root
            node = self._node(
                section, document, None if is_new else parent.children.get(heading.text("name"))
            )
            while parent.children.get(node.name, node) is not node:  # An instanced scene has gained the name.
                node.name += "2"
            parent.children[node.name] = node
        return root

    def _node(self, section: Section, document: Document, existing: Node | None) -> Node:
        """A new node or, for a heading with neither a type nor a scene, changes to an `existing` one."""
        heading = _heading(section, document)
        scene = self._instanced(heading)
        node = existing or (
            self._tree(scene) if scene else Node("", heading.text("type", ""), document.legacy)
        )
        if not node.kind and not heading.values.keys() & {"instance", "instance_placeholder"}:
            self._report.warn("skipped, because it has no type and overrides no node", heading.place)
        node.name = heading.text("name")
        node.values |= section.properties
        node.groups += [group for group in heading.items("groups") if isinstance(group, str)]
        return node


def local_transform(properties: Properties) -> Array:
    """The transform from a node's coordinates to its parent's."""
    if "transform" in properties:
        return properties.transform("transform")
    # A Control has no position; it is placed by the offsets of its edges, which Godot 3 calls margins.
    corner = [properties.number(f"offset_{e}", properties.number(f"margin_{e}", 0)) for e in ("left", "top")]
    position = properties.vector("position", (corner[0], corner[1]))
    angle = properties.number("rotation", math.radians(properties.number("rotation_degrees", 0)))
    skew = properties.number("skew", 0)
    lean = np.array([[1, -math.sin(skew), 0], [0, math.cos(skew), 0], [0, 0, 1]])
    return translation(*position) @ rotation(angle) @ lean @ scaling(*properties.vector("scale", (1, 1)))


def _heading(section: Section, document: Document) -> Table:
    name = section.heading.get("name")
    title = f"node {name!r}" if isinstance(name, str) else "node"
    return Table(section.heading, Place(document.path, f"{title} on line {section.line}"))


def _descend(root: Node, path: str) -> Node | None:
    node: Node | None = root
    for name in path.split("/"):
        if node is not None and name != ".":
            node = node.children.get(name)
    return node
