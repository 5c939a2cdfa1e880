"""The two commonest waits as behaviours, to be the steps of larger ones."""

from dataclasses import dataclass, field
from typing import Any

from ...components import NavAgent
from ...components.scripts import register_script
from ...nav.geometry import as_size
from ...systems.scripts import Behaviour, Wait


@register_script
@dataclass
class MoveTo(Behaviour):
    """Walks to a target of NavAgent's, and finishes with whether it arrived."""

    target: Any
    walking: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if self.target is None:
            raise TypeError("MoveTo needs a point or an entity, got None")
        self.target = NavAgent(speed=1, target=self.target).target

    def ready(self) -> None:
        self.walking = False

    def process(self, dt: float) -> Wait[Any]:
        if self.walking:
            return self.me.finish(self.me.result)
        self.walking = True
        return self.me.move_to(self.target)


@register_script
@dataclass
class Delay(Behaviour):
    """Finishes after some seconds."""

    seconds: float
    waiting: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.seconds = as_size(self.seconds, "seconds")

    def ready(self) -> None:
        self.waiting = False

    def process(self, dt: float) -> Wait[Any]:
        if self.waiting:
            return self.me.finish()
        self.waiting = True
        return self.me.wait(self.seconds)
