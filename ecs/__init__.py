"""Worlds of entities, components, systems and signals, built on esper. Knows no geometry."""

from .component import Component
from .errors import NotFoundError, SnapshotError, StepLimitError
from .fields import field
from .recording import Recording
from .registry import register
from .signals import Connection, Despawned
from .system import Phase, System
from .tree import Groups, Name, Parent
from .world import World

__all__ = [
    "Component",
    "Connection",
    "Despawned",
    "Groups",
    "Name",
    "NotFoundError",
    "Parent",
    "Phase",
    "Recording",
    "SnapshotError",
    "StepLimitError",
    "System",
    "World",
    "field",
    "register",
]
