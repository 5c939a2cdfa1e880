"""A node in its place in the tree, with what it inherits from there."""

from dataclasses import dataclass

from ..entities import Entity
from ..limits import MAX_NESTING
from ..repair import require_finite
from ..report import Place
from ..shapes import IDENTITY, Array
from .metadata import metadata_of
from .properties import Properties
from .tree import Node, local_transform

# These have no place in the plane, so their children start again from the origin.
_UNPLACED = frozenset(
    [
        "AnimationPlayer",
        "AnimationTree",
        "AudioStreamPlayer",
        "CanvasLayer",
        "HTTPRequest",
        "MultiplayerSpawner",
        "MultiplayerSynchronizer",
        "NavigationAgent2D",
        "Node",
        "ResourcePreloader",
        "SubViewport",
        "Timer",
        "Tween",
        "Viewport",
        "Window",
        "WorldEnvironment",
    ]
)
_PROCESS_INHERIT, _PROCESS_DISABLED = 0, 4


@dataclass
class Visit:
    """A node in its place in the tree. The options may call it by any of its `labels`, or its ancestors'."""

    node: Node
    path: str
    properties: Properties
    transform: Array
    entity: Entity
    labels: tuple[str, ...]
    parent: "Visit | None"
    depth: int

    @property
    def place(self) -> Place:
        return self.properties.place

    @property
    def own_labels(self) -> tuple[str, ...]:
        return (self.node.name, self.path, *self.node.groups)

    @property
    def is_frozen(self) -> bool:
        """Whether this is a rigid body that was made to stand still."""
        values = self.node.values
        return self.node.kind == "RigidBody2D" and (values.get("freeze") is True or values.get("mode") == 1)

    @property
    def is_processed(self) -> bool:
        """False under a disabled process mode, which takes bodies out of the physics."""
        mode = self.properties.integer("process_mode", _PROCESS_INHERIT)
        if mode == _PROCESS_INHERIT and self.parent:
            return self.parent.is_processed
        return mode != _PROCESS_DISABLED


def enter(node: Node, parent: Visit | None, scene: Place) -> Visit:
    """Paths leave out the root, as in `get_node`, so its children are entities without a parent."""
    above = parent if parent and parent.parent else None
    path = f"{above.path}/{node.name}" if above else node.name
    properties = Properties(node.values, scene.within(f"node {path!r}"))
    depth = parent.depth + 1 if parent else 0
    if depth > MAX_NESTING:
        raise scene.error(f"nodes are nested more than {MAX_NESTING} deep, which is the limit")
    transform = IDENTITY if node.kind in _UNPLACED else local_transform(properties)
    if node.kind == "CanvasLayer":
        transform = properties.transform("transform")
    if parent and node.kind not in _UNPLACED and not properties.flag("top_level"):
        transform = parent.transform @ transform
    require_finite(transform, properties.place)
    position = None if node.kind in _UNPLACED else transform[:2, 2]
    entity = Entity(properties.place, node.name, position, above.entity if above else None, node.groups)
    entity.id, entity.shows_id = path if parent else ".", False
    entity.properties = metadata_of(node, entity.id)
    entity.kind = kind if isinstance(kind := entity.properties.get("class"), str) else ""
    labels = (*(parent.labels if parent else ()), node.name, path, *node.groups)
    return Visit(node, path, properties, transform, entity, labels, parent, depth)


def why_intangible(visit: Visit) -> str:
    """Why nothing in Godot would meet this body or obstacle; empty if something would."""
    properties = visit.properties
    if visit.node.kind == "NavigationObstacle2D":
        counts = properties.flag("avoidance_enabled", True) or properties.flag("affect_navigation_mesh")
        return "" if counts else "its avoidance is disabled"
    if properties.integer("collision_layer", 1) == 0:
        return "it is on no collision layer"
    if not visit.is_processed and properties.integer("disable_mode", 0) == 0:
        return "its process mode is disabled"
    return ""
