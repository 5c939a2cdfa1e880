"""Maps from the Tiled editor, in its XML and JSON forms."""

from .reader import read_tiled
from .world import read_tiled_world

__all__ = ["read_tiled", "read_tiled_world"]
