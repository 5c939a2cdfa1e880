"""A world's visibility graphs, and what building on them would do."""

from .placement import Placement
from .system import NavGraphSystem, graphs_of

__all__ = ["NavGraphSystem", "Placement", "graphs_of"]
