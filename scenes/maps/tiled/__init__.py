"""Maps from the Tiled editor, in its XML and JSON forms."""

from .reader import read_tiled

__all__ = ["read_tiled"]
