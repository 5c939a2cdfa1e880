"""What goes into a map reader, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class MapOptions:
    """How to read a map, where its conventions are not enough.

    `walkable` and `blocked` name exactly the layers, nodes or features that are ground and that are in
    the way. `cell_size` is the width and height of a corridor cell. `lonlat` says whether GeoJSON or WKT
    coordinates are degrees; None decides from the file. `level` names the storeys or levels to read.
    `unit` is the length of a drawing's unit or a picture's pixel: in metres, or a name such as "mm".
    `wall_width` is that of walls drawn as lines. `open_rooms` leaves the walls off rooms that have no door.
    `smooth` is how far the walls of a picture may grow so as to have fewer corners.
    """

    walkable: Sequence[str] = ()
    blocked: Sequence[str] = ()
    cell_size: tuple[float, float] | None = None
    lonlat: bool | None = None
    level: Sequence[str] = ()
    unit: float | str | None = None
    wall_width: float | None = None
    open_rooms: bool | None = None
    smooth: float | None = None

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        return {key: value for key, value in vars(self).items() if value not in (None, (), [])}


@dataclass(frozen=True)
class ImportedMap:
    """A map as a scene `document`, and the `files` that were read for it.

    `notes` say what was taken as walkable and as blocked. `warnings` say what was skipped, repaired or
    assumed and could affect movement.
    """

    document: dict[str, Any]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    files: tuple[Path, ...]
