"""The scenes of benchmarks/crowds.py, and small worlds of avoiding agents."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from wayfold.components import Avoidance, Body, NavAgent, Position

scenes = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "crowds.py")))

FIELD = [(-30, -30, 30, 30)]


def ground(boxes=FIELD, dt=scenes.DT):
    return scenes.crowd(boxes, [], [], dt)


def agent(world, start, goal=None, radius=0.5, speed=2, **avoidance):
    return world.spawn(Position(*start), Body(radius), NavAgent(speed, target=goal), Avoidance(**avoidance))


def assert_orderly(outcome, speed=2):
    assert outcome.overlap <= 1e-3
    assert outcome.into_wall <= 1e-5
    assert outcome.top_speed <= 1.25 * speed


def places(world):
    return world.column(Position)[world.rows(Position, Body)]


def astray(track):
    """How far a track gets from the line along x that it starts on."""
    return np.abs(track[:, 1] - track[0, 1]).max()
