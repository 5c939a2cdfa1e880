"""Whether a tile or an object blocks, by the user's choice or else by the usual conventions."""

from ..conventions import BLOCKING, declared_blocking, mentions, says, unread_properties, words
from ..draft import Draft
from ..tables import Table
from .classes import Classes
from .documents import class_of
from .layers import Layer
from .tilesets import Tile


class Judge:
    """Gives the reason why something blocks, and warns of the signs that it does not follow."""

    def __init__(self, draft: Draft, classes: Classes) -> None:
        self._report, self._classes = draft.report, classes
        self._walls_are_given = bool(draft.blocked)

    def why_blocking(self, layer: Layer, tile: Tile | None, item: Table | None = None) -> str:
        """Why a tile or an object in this layer blocks; empty if it does not."""
        if layer.blocked:
            return "as given"
        reason = self._by_convention(layer, tile, item)
        if not self._walls_are_given:
            return reason
        if reason and not layer.blocks:
            self._report.warn(f"left open by --blocked, but would block {reason}", layer.place)
        return ""

    def _by_convention(self, layer: Layer, tile: Tile | None, item: Table | None) -> str:
        """The most particular sign wins: the object's, its tile's, the layer's, the tileset's."""
        for table in filter(None, (item, tile and tile.table)):
            if (marked := self._marked(table, class_of(table), layer)) is not None:
                return "by their properties or class" if marked else ""
        name = item.text("name", "") if item else ""
        if "".join(words(name)) in BLOCKING:
            return "by their name"
        if layer.blocks is False:
            return ""
        if layer.blocks and not layer.walkable:
            return "by the layer's name, class or properties"
        if tile and tile.has_shapes:
            return "as drawn in the tileset"
        if tile and self._marked(tile.tileset, tile.tileset.text("class", ""), layer):
            return "by the tileset's properties or class"
        if item and mentions(name, BLOCKING) and not self._walls_are_given:
            self._report.warn("named a little like a wall, but left open", item.place)
        return ""

    def _marked(self, table: Table, kind: str, layer: Layer) -> bool | None:
        """Whether something blocks by its own properties or class; None if they do not say."""
        properties = self._classes.properties(table, kind)
        if (declared := declared_blocking(properties)) is not None:
            return declared
        if not self._walls_are_given:
            for key in unread_properties(properties):
                self._report.warn(f"the property {key!r} is not understood", layer.place)
            if properties.get("bodyType", "static") != "static":
                self._report.warn("the property 'bodyType' is not understood", layer.place)
        return says(kind, BLOCKING) or properties.get("bodyType") == "static" or None
