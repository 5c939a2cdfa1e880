"""An LDtk project: its definitions, and which levels lie where."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import SceneError
from ...files import read_text
from ..custom import Located, Reference
from ..draft import Draft
from ..report import Place, some
from ..shapes import Array
from ..tables import Table, parse_json

_ROWS = {"LinearHorizontal": (1, 0), "LinearVertical": (0, 1)}


@dataclass
class Level:
    """A level, with its top left corner in its `world`."""

    table: Table
    name: str
    world: str
    depth: int
    origin: Array
    size: Array


class Project:
    """The content of a `.ldtk` file. Definitions are by their uid."""

    def __init__(self, draft: Draft) -> None:
        self._draft, path = draft, draft.place.file
        if path.suffix.lower() == ".ldtkl":
            raise draft.place.error("this is one level of an LDtk project; open the .ldtk file, with --level")
        self.table = Table(parse_json(read_text(path), path), draft.place)
        definitions = Table(self.table.get("defs"), draft.place.within("defs"))
        self.layers, self.entities, self.tilesets = (
            {entry.integer("uid"): entry for entry in definitions.tables(key)}
            for key in ("layers", "entities", "tilesets")
        )

    def levels(self) -> list[Level]:
        """The levels to read. Worlds, and depths within one, lie over each other, so one of them is taken."""
        draft, worlds = self._draft, [self.table, *self.table.tables("worlds")]
        levels = [level for world in worlds for level in self._laid_out(world)]
        if draft.level:
            levels = [each for each in levels if draft.level.takes([each.name, each.world, str(each.depth)])]
            draft.level.require_all_found(draft.place, "level, world or depth")
        if not levels:
            raise draft.place.error("the project has no levels")
        world = levels[0].world
        depth = min((level.depth for level in levels if level.world == world), key=abs)
        kept = [level for level in levels if (level.world, level.depth) == (world, depth)]
        if others := [repr(level.name) for level in levels if (level.world, level.depth) != (world, depth)]:
            draft.report.warn(
                f"left out the levels in other worlds or depths; --level takes them: {some(others)}"
            )
        for level in kept:
            self._fetch(level)
        return kept

    def _laid_out(self, world: Table) -> Iterator[Level]:
        """In a linear layout the file gives no places, and each level follows the last."""
        along, reached = _ROWS.get(world.text("worldLayout", "")), np.zeros(2)
        for entry in world.tables("levels"):
            name = entry.text("identifier")
            table = Table(entry.values, self._draft.place.within(f"level {name!r}"))
            size = np.array([table.integer(key, least=1) for key in ("pxWid", "pxHei")], float)
            origin = reached if along else np.array([table.number(f"world{axis}", 0) for axis in "XY"])
            yield Level(
                table, name, world.text("identifier", ""), table.integer("worldDepth", 0), origin, size
            )
            reached = reached + size * (along or 0)

    def _fetch(self, level: Level) -> None:
        """Read a level that was saved in a file of its own."""
        if "layerInstances" in level.table:
            return
        name = level.table.text("externalRelPath")
        path = self._draft.place.file.parent / name.replace("\\", "/")
        try:
            level.table = Table(parse_json(read_text(path), path), Place(path, f"level {level.name!r}"))
        except SceneError as error:
            raise level.table.place.error(f"its file {name!r} cannot be used: {error}") from None
        self._draft.report.files.append(path)


def fields_of(owner: Table, origin: Array, grid: float) -> dict[str, Any]:
    """An entity's or a level's fields. A point is the middle of its cell, on a `grid` from `origin`."""

    def value_of(value: Any, place: Place) -> Any:
        if isinstance(value, dict) and "entityIid" in value:
            return Reference(Table(value, place).text("entityIid"))
        if isinstance(value, dict) and "cx" in value:
            cell = np.array([Table(value, place).number(key) for key in ("cx", "cy")])
            return Located(origin + (cell + 0.5) * grid)
        return value

    fields = {}
    for entry in owner.tables("fieldInstances"):
        value = entry.values.get("__value")
        fields[entry.text("__identifier")] = (
            [value_of(item, entry.place) for item in value]
            if isinstance(value, list)
            else value_of(value, entry.place)
        )
    return fields
