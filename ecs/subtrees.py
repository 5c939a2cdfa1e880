"""Components that count for an entity's descendants too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .entities import Entities
from .tree import Parent


class Subtrees:
    """A resource: which rows have a component, or an ancestor that has."""

    def __init__(self, world: Entities) -> None:
        self._world = world
        self._known: dict[type, tuple[Any, Any, NDArray[np.bool_]]] = {}

    def mask(self, kind: type) -> NDArray[np.bool_]:
        """By row, and valid as long as `World.mask` is."""
        world = self._world
        roots, children = world.rows(kind), world.rows(Parent)
        if not len(roots) or not len(children):
            return world.mask(kind)
        known = self._known.get(kind)  # The world gives the same arrays until those components change.
        if not known or known[0] is not roots or known[1] is not children or len(known[2]) != world.capacity:
            mask, tree = world.mask(kind).copy(), world._tree
            for entity in tree.children.keys() & set(world.ids[roots].tolist()):
                mask[[world.row(member) for member in tree.family(entity)]] = True
            known = self._known[kind] = roots, children, mask
        return known[2]
