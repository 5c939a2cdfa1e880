"""A picture of one path on its map."""

import numpy as np
from numpy.typing import NDArray

from ..ecs import World
from ..nav import Path
from ..nav.geometry import Point
from . import palette
from .floors import ALL
from .rendering import render
from .sketch import Sketch

_SIZE = (1280, 800)


def render_route(world: World, path: Path, goal: Point, radius: float) -> NDArray[np.uint8]:
    """The map from above, with a path from a dot to a ring, which is red if the goal is out of reach."""
    start, end, floors = path.points[0], path.points[-1], set(path.floors)

    def draw(sketch: Sketch) -> None:
        sketch.path(path.points, palette.VOID, 5.5)
        sketch.path(path.points, palette.WARNING, 2.5)
        sketch.discs(path.points, palette.WARNING, pixels=2)
        if not path.reached:
            sketch.path([end, goal], palette.BAD, 1.5, dash=4)
        sketch.discs([start, end], palette.faded(palette.WARNING, 0.3), radius, pixels=0)
        sketch.discs([start], palette.SELECTED, pixels=5)
        sketch.discs([goal], palette.GOOD if path.reached else palette.BAD, pixels=7, ring=2.5)

    return render(
        world,
        _SIZE,
        hide=("agents", "paths", "heights"),
        draw=draw,
        floor=ALL if len(floors) > 1 else next(iter(floors), None),
    )
