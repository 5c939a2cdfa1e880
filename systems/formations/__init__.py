"""Orders to groups, and the formations that they march in."""

from .orders import order_group
from .system import FormationSystem

__all__ = ["FormationSystem", "order_group"]
