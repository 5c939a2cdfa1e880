"""Owns what pedestrians remember."""

import numpy as np

from ..jit import Array
from ..jit.lists import resized
from .gait import GAIT, Habits, People


class Gaits:
    """Each pedestrian's habits of the moment, by row."""

    habits = Habits()

    def __init__(self) -> None:
        self.records = np.zeros(0, GAIT)

    def make_room(self, capacity: int) -> None:
        if len(self.records) < capacity:
            self.records = resized(self.records, capacity)

    def people(self, settings: Array, walks: Array) -> People:
        """What `Crowd.steer_people` needs. `walks` says by row who is a pedestrian."""
        self.make_room(len(settings))
        return People(settings, walks, self.records, self.habits)
