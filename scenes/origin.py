"""Where a world came from, which viewers, saves and replays need to know."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..ecs import World
from .registry import Setup, setup_named

if TYPE_CHECKING:
    from .scene import Scene

PROJECTIONS = ("flat", "isometric")


@dataclass(frozen=True)
class View:
    """How a scene asks to be drawn: whether y grows up the screen, and `"flat"` or `"isometric"`."""

    y_up: bool = True
    projection: str = "flat"


class Origin:
    """A resource of each world. A world that was put together by hand has the defaults."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.name = ""
        self.view = View()
        self.loaded = False
        self.scene: Scene | None = None
        self.setups: list[str] = []
        """The names of the registered setups that were run, to be run again on loading."""
        self.added: list[object] = []
        self.removed: list[object] = []
        """The systems that setups added and removed, which they will do again on loading."""

    def run_setups(self, *setups: Setup | str | None) -> None:
        """Call each setup once, however often it is named or given."""
        before = self._world.systems
        functions = [setup_named(setup) if isinstance(setup, str) else setup for setup in setups]
        for function in dict.fromkeys(function for function in functions if function is not None):
            function(self._world)
        self.setups = list(dict.fromkeys(setup for setup in setups if isinstance(setup, str)))
        self.added = [system for system in self._world.systems if system not in before]
        self.removed = [system for system in before if system not in self._world.systems]


def view_of(world: World) -> View:
    """The view of the scene that a world was built or loaded from, or the default one."""
    return world.resource(Origin).view


def was_loaded(world: World) -> bool:
    """Whether a world comes from a save. A setup asks this before it spawns or edits anything."""
    return world.resource(Origin).loaded
