"""Small worlds to look at."""

import numpy as np

from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import default_systems


def box(x0, y0, x1, y1):
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def field():
    """An empty world, 20 by 10."""
    return World(default_systems(Zone.from_polygons([box(0, 0, 20, 10)])))


def count_like(picture, colour, within=30):
    """How many pixels are about a colour."""
    return int((np.abs(picture.astype(int) - colour[:3]).max(axis=-1) <= within).sum())
