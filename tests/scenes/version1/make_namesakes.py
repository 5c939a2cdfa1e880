"""A program whose own names became those of built-ins. Run by release 0.1.0, it wrote namesakes.save."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from wayfold.ai import Behaviour
from wayfold.ecs import System
from wayfold.scenes import load_scene, register, save_world

HERE = Path(__file__).parent


class Terrain(Enum):
    GRASS = 1
    MUD = 2


@register
@dataclass
class Heading:
    compass: str
    ground: Terrain = Terrain.GRASS


@register
@dataclass
class Properties:
    wealth: int = 0


@register
@dataclass
class Hidden:
    pass


@register
@dataclass
class InRange:
    target: str


@register
@dataclass
class Sequence(Behaviour):
    ticks: int = 0

    def process(self, dt):
        self.ticks += 1


@register
async def Delay(me, wealth):
    me.world.get(me.entity, Properties).wealth = wealth


class FormationSystem(System):
    ranks = 0

    def process(self, dt):
        self.ranks += 1

    def state(self):
        return {"ranks": self.ranks}

    def restore(self, state):
        self.ranks = state["ranks"]


@register
def drill(world):
    world.add_system(FormationSystem())


if __name__ == "__main__":
    world = load_scene(HERE / "namesakes.toml").build()
    world.step(10)
    save_world(world, HERE / "namesakes.save")
