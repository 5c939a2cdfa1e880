"""The hard scenes for avoidance: how long each takes, the worst overlap and the top speed.

Bodies have radius 0.5 and speed 2, and a tick is 1/30 s.
"""

from dataclasses import dataclass

import numpy as np
import shapely

from wayfold.components import Avoidance, Body, NavAgent, NavState, Position
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import default_systems
from wayfold.systems.shared.ground import Ground

RADIUS, SPEED, DT = 0.5, 2.0, 1 / 30


def crowd(ground, starts, goals, dt=DT):
    """A world on the union of some boxes, with an agent for each start and goal."""
    world = World(default_systems(Zone.from_polygons([shapely.box(*box) for box in ground])), dt=dt)
    for start, goal in zip(starts, goals, strict=True):
        world.spawn(Position(*start), Body(RADIUS), NavAgent(SPEED, target=goal), Avoidance())
    return world


def block(columns, rows, x, y, apart=1.5):
    """Points in rows and columns, about a middle."""
    points = apart * np.mgrid[:columns, :rows].reshape(2, -1).T
    return points - points.mean(axis=0) + (x, y)


def head_on():
    return crowd([(-20, -20, 20, 20)], [(-8, 0), (8, 0)], [(8, 0), (-8, 0)])


def circle(count=200, radius=50):
    angles = np.arange(count) * 2 * np.pi / count
    starts = radius * np.c_[np.cos(angles), np.sin(angles)]
    return crowd([(-70, -70, 70, 70)], starts, -starts)


def door(columns=10, rows=20):
    starts = block(columns, rows, -15, 0)
    ground = [(-40, -25, -0.5, 25), (-1, -1.5, 1, 1.5), (0.5, -25, 40, 25)]
    return crowd(ground, starts, starts + np.array([30, 0]))


def corridor(width=3.0):
    west, east = block(2, 5, -21, 0), block(2, 5, 21, 0)
    ground = [(-30, -8, -15, 8), (-16, -width / 2, 16, width / 2), (15, -8, 30, 8)]
    return crowd(ground, [*west, *east], [*east, *west])


def one_point():
    return crowd([(-40, -40, 40, 40)], block(10, 10, -20, 0), [(10, 0)] * 100)


@dataclass
class Outcome:
    """`seconds` is infinite if the agents never all finished; `tracks` is (ticks, agents, 2)."""

    seconds: float
    overlap: float
    into_wall: float
    top_speed: float
    tracks: np.ndarray


def watch(world, limit, within=RADIUS):
    """Step until all agents have arrived and are `within` reach of their targets, or for `limit` seconds."""
    rows = world.rows(Position, Body, Avoidance)
    agents, radii = world.column(NavAgent), world.column(Body)[rows]
    goals, sent = np.c_[agents["target_x"], agents["target_y"]][rows], agents["has_point"][rows]
    tracks, seconds = [world.column(Position)[rows]], np.inf
    for tick in range(1, round(limit / world.dt) + 1):
        world.step()
        tracks.append(world.column(Position)[rows])
        there = (agents["state"][rows] == NavState.ARRIVED) & (np.hypot(*(tracks[-1] - goals).T) <= within)
        if sent.any() and there[sent].all():
            seconds = tick * world.dt
            break
    tracks = np.array(tracks)
    speed = np.linalg.norm(np.diff(tracks, axis=0), axis=2).max() / world.dt
    return Outcome(seconds, worst_overlap(tracks, radii), _into_wall(world, tracks, radii), speed, tracks)


def worst_overlap(tracks, radii):
    """The most by which two bodies overlap at any tick."""
    worst, order = 0.0, np.argsort(tracks[..., 0], axis=1)
    points, radii = np.take_along_axis(tracks, order[..., None], axis=1) @ (1, 1j), radii[order]
    for lag in range(1, points.shape[1]):  # In order of x, only bodies a few places apart can touch.
        apart = points[:, lag:] - points[:, :-lag]
        if apart.real.min() >= 2 * radii.max():
            break
        worst = max(worst, (radii[:, lag:] + radii[:, :-lag] - np.abs(apart)).max())
    return worst


def _into_wall(world, tracks, radii):
    ground = world.resource(Ground)
    free = ground.zone.shape.difference(
        shapely.union_all([shapely.Polygon(p) for p in ground.outlines().values()])
    )
    near = ~shapely.contains_xy(free.buffer(-1.1 * radii.max()), tracks[..., 0], tracks[..., 1])
    side = np.where(shapely.contains_xy(free, *tracks[near].T), 1, -1)
    clearance = side * shapely.distance(free.boundary, shapely.points(tracks[near]))
    return (np.broadcast_to(radii, near.shape)[near] - clearance).max(initial=0.0)


def run(tiny):
    scenes = [("two head-on", head_on, 10, RADIUS)]
    if not tiny:
        scenes += [
            ("200 across a circle", circle, 75, RADIUS),
            ("200 through a door", door, 90, RADIUS),
            ("10 each way in a corridor", corridor, 90, RADIUS),
            ("100 to one point", one_point, 60, np.inf),
        ]
    outcomes = [(label, watch(scene(), 2 * limit, within)) for label, scene, limit, within in scenes]
    return [
        (
            label,
            f"{each.seconds:.1f} s, overlap {each.overlap:.3f}, top speed {each.top_speed / SPEED:.2f} times",
        )
        for label, each in outcomes
    ]


if __name__ == "__main__":
    for label, figure in run(tiny=False):
        print(f"{label:30}{figure}")
