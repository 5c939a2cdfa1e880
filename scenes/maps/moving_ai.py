"""The grid maps of the Moving AI benchmarks."""

from pathlib import Path

from ..errors import SceneError
from ..files import read_text
from .model import ImportedMap, MapOptions

_TO_GRID = str.maketrans(".GS@OTW", "...####")


def read_moving_ai(path: Path, options: MapOptions) -> ImportedMap:
    """Read a `.map` file: four lines of header, then one character a tile."""
    lines = read_text(path).split()
    if "map" not in lines:
        raise SceneError(path, "", "the line 'map' that ends the header is missing")
    grid = [row.translate(_TO_GRID) for row in lines[lines.index("map") + 1 :]]
    document = {"version": 1, "name": path.stem, "view": {"y_up": False}}
    document["zone"] = {"grid": grid, "cell_size": 1}
    return ImportedMap(document, ("walkable: the tiles '.', 'G' and 'S'",), (), (path,))
