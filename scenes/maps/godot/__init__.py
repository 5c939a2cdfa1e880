"""Text scenes from Godot 3 and 4."""

from .reader import read_godot

__all__ = ["read_godot"]
