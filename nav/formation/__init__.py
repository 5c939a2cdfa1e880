"""Groups that march in shape. `Formation` is the front."""

from .formation import Formation, Way
from .march import MEMBER, PROGRESS, STATION

__all__ = ["MEMBER", "PROGRESS", "STATION", "Formation", "Way"]
