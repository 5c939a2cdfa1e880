"""Readers for other programs' maps. Each gives a scene document and an account of how it read the file."""

from .formats import SUFFIXES, read_map
from .model import ImportedMap, MapOptions

__all__ = ["SUFFIXES", "ImportedMap", "MapOptions", "read_map"]
