"""Where a world came from, which viewers, saves and replays need to know."""

from ..ecs import World
from .format.scene_file import SceneFile
from .format.settings import View
from .registry import Setup, setup_named


class Origin:
    """A resource of each world. A world that was put together by hand has the defaults."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.name = ""
        self.view = View()
        self.loaded = False
        self.scene: SceneFile | None = None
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
