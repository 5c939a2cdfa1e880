"""Writes saves and replays in mid-run into a folder: `python make_saves.py FOLDER`.

The files beside this one were written by release 0.1.0. They are never written again, since old files must go
on loading. For a later format version, give the folder of that version.
"""

import sys
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

from wayfold import components
from wayfold.components import AnyOf, Blueprint, Link, NavAgent, NavState, Obstacle, Region, Timeout, Velocity
from wayfold.ecs import Component, World
from wayfold.scenes import Recorder, load_scene, register, save_world, send_command
from wayfold.systems import PathFollowSystem

SCENES = Path(__file__).parent
SIGNALS = [
    kind
    for kind in (getattr(components, name) for name in components.__all__)
    if is_dataclass(kind) and not issubclass(kind, Component | AnyOf)
]


@register
@dataclass(frozen=True)
class Errand:
    """A player's order."""

    unit: int
    to: tuple[float, float]


@register
@dataclass
class Takings:
    """A component of the user's own."""

    coins: int = 0


@register
def fairground(world):
    """Obeys errands. At each ring of the bell it takes a coin and, from the second on, works the lift."""

    def obey(errand):
        world.get(errand.unit, NavAgent).target = errand.to

    def ring(signal):
        takings = world.try_get(signal.entity, Takings) or Takings()
        world.add(signal.entity, Takings(takings.coins + 1))
        climber = world.find("Climber")
        if takings.coins and world.get(climber, NavAgent).state is NavState.CROSSING:
            world.system(PathFollowSystem).finish_crossing(climber)

    world.connect(Errand, obey)
    world.connect(Timeout, ring, entity=world.find("Bell"))


def box(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def write_harbour(folder):
    world = load_scene(SCENES / "scene.toml").build(seed=1)
    world.step(60)
    save_world(world, folder / "world.save")


def write_lanes(folder):
    world = load_scene(SCENES / "lanes.toml").build(seed=1)
    world.step(100)
    save_world(world, folder / "lanes.save")

    world = load_scene(SCENES / "lanes.toml").build(seed=1)
    world.add(world.find("Drifter"), Velocity(1, 0))
    edited = Recorder(world, every=10)
    world.step(30)
    edited.save(folder / "edited.replay")


def write_signals(folder):
    """A save with a waiting command of each built-in signal, so that a change to one needs a migration."""
    world = World()
    for kind in SIGNALS:
        send_command(world, kind(*(1 for _ in fields(kind))))
    save_world(world, folder / "signals.save")


def write_fair(folder):
    """A save with edits that no tick has seen yet, a replay from the scene, and one from that save."""
    world = load_scene(SCENES / "fair.toml").build(seed=1, setup="fairground")
    from_scene = Recorder(world, every=10)
    send_command(world, Errand(world.find("Courier"), (22.0, 5.0)), tick=80)
    world.step(600)
    from_scene.save(folder / "fair.replay")

    world = load_scene(SCENES / "fair.toml").build(seed=1, setup="fairground")
    send_command(world, Errand(world.find("Courier"), (22.0, 5.0)), tick=80)
    world.step(60)
    world.spawn(Obstacle(box(12, 6, 13, 10)))  # across the courier's path
    world.spawn(Region(box(20, -3, 24, 1)))
    world.spawn(Obstacle(box(50, 20, 52, 22), enabled=False), Blueprint([(47, 27), (47, 3)], radius=0.3))
    world.get(world.find("Crate"), Obstacle).enabled = False
    world.get(world.find("Ferry"), Link).two_way = False
    save_world(world, folder / "fair.save")
    from_save = Recorder(world, every=10)
    world.step(540)
    from_save.save(folder / "resumed.replay")


if __name__ == "__main__":
    for write in (write_harbour, write_lanes, write_signals, write_fair):
        write(Path(sys.argv[1]))
