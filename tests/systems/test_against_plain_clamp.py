"""The constraint against a clamp that knows nothing but the cells' polygons."""

from itertools import pairwise

import numpy as np
import pytest
from layouts import Layout, seeds

from wayfold.components import CellRef, Position, Velocity
from wayfold.ecs import World
from wayfold.systems import MovementSystem, ZoneConstraintSystem
from wayfold.systems.shared.moves import WorldMoves


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


class PlainClamp:
    """A move goes on for as long as one polygon or another holds it."""

    def __init__(self, zone):
        self.polygons, self.hair = [each for cell in zone.cells for each in cell.polygons], 8 * zone.eps

    def stretch_in(self, polygon, start, step):
        sides = np.roll(polygon, -1, axis=0) - polygon
        depth = cross(sides, start - polygon) + self.hair * np.hypot(*sides.T)
        rate = cross(sides, step)
        if (depth[rate == 0] < 0).any():
            return np.inf, -np.inf
        at = -depth / np.where(rate == 0, 1, rate)
        return at[rate > 0].max(initial=-np.inf), at[rate < 0].min(initial=np.inf)

    def share(self, start, end):
        """How much of a move is made before it would leave all polygons."""
        gone = 0.0
        for enter, leave in sorted(self.stretch_in(each, start, end - start) for each in self.polygons):
            if enter <= gone:
                gone = max(gone, leave)
        return min(gone, 1.0)


@pytest.mark.parametrize("seed", seeds(15))
def test_a_point_goes_just_as_far_as_the_polygons_let_it_and_then_slides_within_them(seed):
    layout = Layout(seed)
    zone, rng, plain = layout.zone, layout.rng, PlainClamp(layout.zone)
    world = World([MovementSystem(), ZoneConstraintSystem(zone)], dt=1)
    for _ in range(30):
        polygon = plain.polygons[rng.integers(len(plain.polygons))]
        start = rng.dirichlet(np.ones(len(polygon))) @ polygon
        world.spawn(
            Position(*start), Velocity(*rng.normal(size=2) * rng.choice([1, 30]) * layout.scale), CellRef()
        )
    rows, cells = world.rows(CellRef), {cell.id: cell for cell in zone.cells}
    starts, steps = world.column(Position)[rows], world.column(Velocity)[rows]
    world.step()
    counts, bends = world.resource(WorldMoves).bends_of(rows)
    shares = [plain.share(start, start + step) for start, step in zip(starts, steps, strict=True)]
    assert min(shares) < 1 == max(shares)
    for row, start, step, share, turns in zip(
        rows, starts, steps, shares, np.split(bends, counts.cumsum()), strict=False
    ):
        end = world.column(Position)[row]
        points = np.array([start, *turns, end])
        assert points[1] == pytest.approx(start + share * step, abs=1e-3 * layout.scale, rel=0)
        assert all(plain.share(a, b) == 1 for a, b in pairwise(points))
        own = cells[world.column(CellRef)["cell"][row]].polygons
        assert any(plain.stretch_in(each, end, np.zeros(2))[1] > 0 for each in own)
