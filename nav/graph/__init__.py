"""The visibility graph and its patch. `VisibilityGraph` is the front."""

from .links import Link, Links
from .visibility import VisibilityGraph

__all__ = ["Link", "Links", "VisibilityGraph"]
