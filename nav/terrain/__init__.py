"""What ground costs to cross, and how fast it is walked. `TerrainMap` is the front."""

from .terrain_map import Patch, TerrainMap

__all__ = ["Patch", "TerrainMap"]
