"""A quick share of the soak."""

import runpy
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import shapely
from layouts import in_soak
from storeys import overpass, world_on

from wayfold.components import Avoidance, Body, CellRef, OnFloor, Position, Velocity
from wayfold.ecs import Phase, System


@pytest.fixture
def soak(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return runpy.run_path(str(Path(__file__).with_name("__main__.py")))


def test_the_command_runs_a_world_by_its_seed(soak, monkeypatch, capsys):
    soak["WORLDS"][:] = [(lambda seed: soak["GameTrial"](seed, 30), 30)]
    sizes = "--seed 2 --agent-ticks 1 --crowds 1 --spawns 0 --worlds 0"
    monkeypatch.setattr(sys, "argv", ["soak", *sizes.split()])
    soak["main"]()
    assert "seeds 2 to 2" in (said := capsys.readouterr().out) and "paths checked" in said


@pytest.mark.parametrize("seed", [2, 3])
def test_a_town_with_all_features_stays_safe_goes_on_from_saves_and_settles(soak, seed):
    counts = soak["Medley"](seed, 30, share=1).run(100)
    assert counts["saves"] == 3 and counts["trips judged"] > 15 and counts["speeds checked"] > 50
    assert (counts["joins crossed"] > 0) == (seed == 2)


def test_the_gaps_from_legs_to_walls_are_shapelys(soak):
    rng = np.random.default_rng(0)
    legs, sides = (rng.uniform(0, 30, (n, 1, 2)) + rng.normal(size=(n, 2, 2)) for n in (300, 60))
    expected = shapely.distance(shapely.linestrings(legs), shapely.multilinestrings(sides))
    assert import_module("legs").gaps(legs[:, 0], legs[:, 1], sides, 1) == pytest.approx(expected.clip(0, 1))


class Shove(System):
    """Moves the first entity when nothing is left to stop it."""

    phase = Phase.LATE

    def __init__(self, to):
        self.to = to

    def process(self, dt):
        self.world.column(Position)[self.world.row(1)] = self.to


@pytest.mark.parametrize(
    ("to", "fault"), [((5, 0.1), "too near a wall"), ((11, 10), "left their floors"), ((5, 8.5), "overlap")]
)
def test_the_steward_sees_a_faulty_move(soak, to, fault):
    world = world_on(overpass())
    for y in (10, 8):
        world.spawn(Position(5, y), OnFloor("ground"), Velocity(), CellRef(), Body(0.4), Avoidance())
    steward = import_module("steward").Steward(world, Counter())
    steward.step()
    world.add_system(Shove(to))
    with pytest.raises(AssertionError, match=fault):
        steward.step()


HARD_VILLAGES = {
    "a vehicle turns on the spot beside an enemy": 8002,
    "a plank changes the far end of a wall that one slides along": 8005,
    "a plank cuts the side next to the wall that one slides along": 10026,
    "a detour ends right under its target": 8009,
    "bodies of two sizes come to a lift in one tick after a load": 9022,
    "a target moves a little during a detour to it": 9026,
    "a friend stands on a target that is in another avoidance layer": 10020,
}
HARD_VILLAGES |= in_soak(
    ("a pedestrian chooses to stand within a long step of a corner", 11024),
    ("there is room over a target, at the top of a ramp", 11113),
    ("one who leaves its slot turns back from a fast ramp", 11210),
    ("a formation holds one back as it rounds the corner of a storm", 11717),
    ("a vehicle gives up in a throng that later clears", 12032),
    ("another body keeps a vehicle a hair from its point", 12068),
)


@pytest.mark.parametrize("case", HARD_VILLAGES)
def test_a_village_stays_safe_and_settles_where(soak, case):
    assert soak["Medley"](HARD_VILLAGES[case], 100).run(300)["trips judged"]
