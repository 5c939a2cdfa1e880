"""A map's layers, taken out of their groups, and what each is for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..conventions import BLOCKING, declared_blocking, says
from ..limits import MAX_NESTING
from ..report import Place
from ..shapes import Array
from ..tables import Table
from .documents import properties_of


@dataclass(frozen=True)
class Layer:
    """A layer with what it inherits from its groups.

    `labels` are what the options may call it. `blocks` is what its names and properties say, if anything.
    """

    table: Table
    path: str
    labels: tuple[str, ...]
    offset: Array
    blocks: bool | None
    scrolls: bool

    @property
    def kind(self) -> str:
        """Tiled's type of the layer, such as "tilelayer"."""
        return self.table.text("type")

    @property
    def place(self) -> Place:
        """The layer, for messages."""
        return self.table.place


def layers_of(document: Table) -> list[Layer]:
    """Every layer that is not a group, hidden ones too, since collision layers usually are hidden."""
    return list(_within(Layer(document, "", (), np.zeros(2), None, False), 0))


def _within(group: Layer, depth: int) -> Iterator[Layer]:
    if depth > MAX_NESTING:
        raise Place(group.place.file).error(
            f"groups are nested more than {MAX_NESTING} deep, which is the limit"
        )
    for entry in group.table.tables("layers"):
        name, kind = entry.text("name", ""), entry.text("class", "")
        path = f"{group.path}/{name}" if group.path else name
        table = Table(entry.values, Place(entry.place.file, f"layer {path!r}"))
        blocks = declared_blocking(properties_of(table))
        if blocks is None:
            blocks = says(name, BLOCKING) or says(kind, BLOCKING) or group.blocks
        layer = Layer(
            table,
            path,
            (*group.labels, name, path, kind),
            group.offset + np.array([table.number("offsetx", 0), table.number("offsety", 0)]),
            blocks,
            group.scrolls or table.number("parallaxx", 1) != 1 or table.number("parallaxy", 1) != 1,
        )
        if layer.kind == "group":
            yield from _within(layer, depth + 1)
        else:
            yield layer
