"""Stopping time for some entities."""

from dataclasses import dataclass

from ..ecs import register


@register
@dataclass(frozen=True, slots=True)
class Paused:
    """An entity and its descendants stand still, with their scripts, timers and spawners, until it is
    removed."""
