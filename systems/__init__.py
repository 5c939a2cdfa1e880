"""The built-in systems, which join components to `wayfold.nav`."""

from .defaults import default_systems, warm_up
from .ground import Ground
from .movement import MovementSystem, teleport
from .nav_graph import NavGraphSystem
from .path_follow import PathFollowSystem
from .placement import Placement
from .zone_constraint import ZoneConstraintSystem

__all__ = [
    "Ground",
    "MovementSystem",
    "NavGraphSystem",
    "PathFollowSystem",
    "Placement",
    "ZoneConstraintSystem",
    "default_systems",
    "teleport",
    "warm_up",
]
