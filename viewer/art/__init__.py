"""A game's own pictures: the map's tiles, and sprites."""

from .scene import Art

__all__ = ["Art"]
