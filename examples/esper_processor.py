"""A system of your own, written in plain esper: rubble that crumbles away and opens a corridor."""

from dataclasses import dataclass

import esper

from wayfold.components import NavAgent, NavigationFinished, Obstacle, Position
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import default_systems


@dataclass
class Decay:
    seconds: float


class DecayProcessor(esper.Processor):
    def process(self, dt):
        for entity, decay in esper.get_component(Decay):
            decay.seconds -= dt
            if decay.seconds <= 0:
                esper.delete_entity(entity)


def announce(signal):
    print(f"{world.time:.1f} s: the miner is", "out" if signal.reached else "stopped by the rubble")


corridor = Zone.from_polygons([[(0, 0), (20, 0), (20, 2), (0, 2)]])
world = World([*default_systems(corridor), DecayProcessor()], dt=0.1)
world.spawn(Obstacle([(9, 0), (11, 0), (11, 2), (9, 2)]), Decay(seconds=5))
world.spawn(Position(1, 1), NavAgent(speed=4, target=(19, 1)))
world.connect(NavigationFinished, announce)
world.step(100)
