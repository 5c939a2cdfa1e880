"""The front of what terrain does to trips."""

from ..geometry import Floats, Ints
from ..motion import BodyClass
from ..terrain import Patch, TerrainMap
from .follower import PathFollower
from .footing import cut_steps, find_footing
from .repricing import reprice, repriced


def tread(
    follower: PathFollower, terrain: TerrainMap, kind: BodyClass, rows: Ints, tick: int, dt: float
) -> None:
    """Before a walk: note how the ground bears on those of some rows that are of a class."""
    ground = terrain.arrays, terrain.space.arrays
    find_footing(*ground, follower.agents, kind, follower.stride(), rows, terrain.least_cost, tick, dt)


def slow_down(follower: PathFollower, terrain: TerrainMap, kind: BodyClass, rows: Ints, dt: float) -> None:
    """Cut the steps of those of some rows that have been steered off their paths to the ground's speed."""
    cut_steps(terrain.arrays, terrain.space.arrays, follower.agents, kind, follower.stride(), rows, dt)


def review_terrain(
    follower: PathFollower,
    terrain: TerrainMap,
    kind: BodyClass,
    rows: Ints,
    changed: tuple[list[Patch], list[Patch]],
    entries: Floats,
    tick: int,
) -> None:
    """Before any other review: queue those of some rows whom the patches that have gone and come concern, if
    they are of a class. `entries` is what `Links.entries` gives."""
    ground, patches = (terrain.arrays, terrain.space.arrays), repriced(terrain, *changed)
    reprice(*ground, follower.agents, kind, rows, *patches, entries, terrain.least_cost, tick)
