"""Projects of the LDtk level editor."""

from .reader import read_ldtk

__all__ = ["read_ldtk"]
