"""pyrvo: reciprocal avoidance alone, in open space."""

import math

import numpy as np
import pyrvo

DENSITY = 0.3  # agents a square unit
SIGHT, NEIGHBOURS, HORIZON = 5, 10, 2  # units, agents and seconds


class OpenCrowd:
    """Agents that each head for a random point of the square that they fill."""

    def __init__(self, bench, count, radius, speed, dt):
        self._bench, self._speed, side = bench, speed, math.ceil(math.sqrt(count))
        self._simulator = pyrvo.RVOSimulator(dt, SIGHT, NEIGHBOURS, HORIZON, HORIZON, radius, speed)
        rng, pitch = np.random.default_rng(0), DENSITY**-0.5
        places = pitch * np.argwhere(np.ones((side, side)))[:count] + rng.uniform(-0.3, 0.3, (count, 2))
        self._goals = rng.uniform(0, side * pitch, (count, 2))
        for place in places.tolist():
            self._simulator.add_agent(tuple(place))

    def walk(self, ticks):
        """Aim everybody afresh, and give the mean seconds of `do_step` alone over some ticks."""
        simulator = self._simulator
        places = map(simulator.get_agent_position, range(len(self._goals)))
        ahead = self._goals - [(place.x, place.y) for place in places]
        velocities = self._speed * ahead / np.linalg.norm(ahead, axis=1, keepdims=True)
        for agent, velocity in enumerate(velocities.tolist()):
            simulator.set_agent_pref_velocity(agent, tuple(velocity))
        return np.mean([self._bench.seconds(simulator.do_step) for _ in range(ticks)])
