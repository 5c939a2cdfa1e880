"""The saves and replays that release 0.1.0 wrote in mid-run open whole, and go on to finish."""

import math

import pytest
from scene_kit import VERSION_1

from wayfold.ai import Flee, Follow, Patrol, Wander
from wayfold.components import (
    AnyOf,
    Avoidance,
    Blueprint,
    Body,
    CellRef,
    Exit,
    Link,
    NavAgent,
    NavLayers,
    NavState,
    Obstacle,
    Position,
    Region,
    Script,
    Spawner,
    Timer,
)
from wayfold.scenes import View, load_plugin, load_world, replay, run_world, save_world, view_of, was_loaded
from wayfold.systems import AreaSystem, ExitSystem, NavGraphSystem, PathFollowSystem

FIXTURES = load_plugin(VERSION_1 / "make_saves.py")
Takings = FIXTURES.Takings
FENCE, JETTY, KIOSK = 50, 51, 52  # spawned since the last tick


@pytest.fixture
def fair():
    return load_world(VERSION_1 / "fair.save")


def of(world, path, kind):
    return world.get(world.find(path), kind)


def at(world, path):
    return tuple(of(world, path, Position))


def assert_the_fair_is_over(world):
    assert world.tick == 600
    for walker in world.group("walkers"):
        agent = world.get(walker, NavAgent)
        assert agent.state is NavState.ARRIVED
        assert math.dist(world.get(walker, Position), agent.target) < 1
    ends = {
        "Sailor": (52, 3),
        "Climber": (52, 27),
        "Courier": (22, 5),
        "Latecomer": (10, 20),
        "Watch": (20, 22),
        "Watch/Lantern": (20, 23),
        "Castaway": (60, 8),
        "Sentry": (20, 15),
    }
    for path, end in ends.items():
        assert at(world, path) == pytest.approx(end, abs=0.1), path
    for path in ("Sailor", "Climber", "Courier", "Latecomer", "Rambler", "Messenger"):
        assert of(world, path, NavAgent).state is NavState.ARRIVED, path
    assert of(world, "Castaway", NavAgent).state is NavState.UNREACHABLE
    assert math.dist(at(world, "Rambler"), at(world, "Tent")) < 2
    assert math.dist(at(world, "Dog"), at(world, "Watch")) < 1.5
    assert math.dist(at(world, "Thief"), at(world, "Watch")) >= 4
    assert math.dist(at(world, "Hen"), (28, 8)) <= 3
    assert not world.has(world.find("Watch"), Script)
    assert of(world, "Entrance", Spawner).finished and not world.group("visitors")
    assert of(world, "Gate", Exit).count == len(world.system(ExitSystem).departures) == 8
    assert of(world, "Bell", Takings).coins == 13 and of(world, "Oven", Timer).finished


def test_the_settings_and_the_ground_are_as_they_were_saved(fair):
    assert (fair.tick, fair.dt, fair.seed, len(fair.rows())) == (60, 1 / 30, 1, 49)
    assert view_of(fair) == View(y_up=False)
    graphs = fair.system(NavGraphSystem)
    assert (graphs.zone.area, tuple(graphs.size_classes)) == (1615.5, (0.3, 0.5))
    assert fair.system(PathFollowSystem).searches_per_tick == 6
    stall, ferry = of(fair, "Stall", Obstacle), of(fair, "Ferry", Link)
    assert (stall.height, stall.blocks_sight, of(fair, "Turnstile", Obstacle).layers) == (2, False, 1)
    assert (ferry.cost, ferry.two_way, of(fair, "Lift", Link).scripted) == (12, False, True)
    assert not of(fair, "Crate", Obstacle).enabled
    assert fair.has(JETTY, Region) and fair.get(KIOSK, Blueprint).connect == ((47, 27), (47, 3))


def test_agents_are_where_they_were_on_their_trips(fair):
    follow = fair.system(PathFollowSystem)
    states = {"Sailor": "CROSSING", "Climber": "CROSSING", "Rambler": "MOVING", "Castaway": "NO_WAY"}
    assert {path: of(fair, path, NavAgent).state.name for path in states} == states
    assert follow.path(fair.find("Sailor"))[-3:].tolist() == [[39, 3], [47, 3], [52, 3]]
    assert follow.remaining(fair.find("Courier")) == pytest.approx(14.2)
    assert of(fair, "Rambler", NavAgent).target == AnyOf(fair.find("Tent"), (59, 29))
    assert of(fair, "Rambler", NavLayers).mask == 2
    assert of(fair, "Messenger", NavAgent).target == fair.find("Sailor")
    assert (of(fair, "Walker0", Avoidance).priority, of(fair, "Sentry", Avoidance).yields) == (0.75, False)
    assert at(fair, "Loiterer") == pytest.approx((14, 21))  # displaced by the stall
    assert math.dist(at(fair, "Idler1"), (9.9, 13.6)) > 0.2


def test_scripts_timers_spawners_and_exits_are_where_they_were(fair):
    watch, dog, thief, hen = (of(fair, path, Script).behaviour for path in ("Watch", "Dog", "Thief", "Hen"))
    assert [type(script) for script in (watch, dog, thief, hen)] == [Patrol, Follow, Flee, Wander]
    assert (watch.stop, dog.target, thief.distance, hen.radius) == (1, fair.find("Watch"), 4, 3)
    assert of(fair, "Bell", Timer).left == pytest.approx(1) and of(fair, "Oven", Timer).paused
    assert of(fair, "Bell", Takings) == Takings(1)
    spawner = of(fair, "Entrance", Spawner)
    assert (spawner.spawned, spawner.count, spawner.rate) == (4, 8, 2.25)
    assert {Body, Avoidance, NavAgent} <= {type(component) for component in spawner.template}
    assert of(fair, "Gate", Exit).count == len(fair.system(ExitSystem).departures) == 3
    assert fair.system(AreaSystem).inside(fair.find("Entrance")) == fair.group("visitors") != []


def test_edits_that_no_tick_had_seen_count_at_the_next(fair):
    fair.step(2)
    assert fair.get(KIOSK, Obstacle).enabled and not fair.has(KIOSK, Blueprint)
    assert fair.has(FENCE, Obstacle) and len(fair.system(PathFollowSystem).path(fair.find("Courier"))) == 4


def test_a_pushed_idler_goes_back_to_its_place(fair):
    fair.step(240)
    assert at(fair, "Idler1") == pytest.approx((9.9, 13.6), abs=0.1)


def test_the_fair_goes_on_to_its_end(fair):
    fair.step(540)
    assert_the_fair_is_over(fair)


def test_an_old_save_that_is_saved_again_goes_on_bit_for_bit(fair, tmp_path):
    save_world(fair, tmp_path / "fair.save")
    again = load_world(tmp_path / "fair.save")
    for _ in range(5):
        assert again.checksum() == fair.checksum()
        fair.step(20)
        again.step(20)


@pytest.mark.parametrize(("name", "ticks"), [("fair.replay", 600), ("resumed.replay", 540)])
def test_a_replay_plays_to_its_end(name, ticks):
    with pytest.warns(UserWarning, match="an older Wayfold .* no checksum is compared"):
        played = replay(VERSION_1 / name)
    assert (played.ticks, played.first_difference, played.compared) == (ticks, None, False)
    assert was_loaded(played.world) == (name == "resumed.replay")
    assert_the_fair_is_over(played.world)


def test_a_replay_of_a_world_that_was_edited_after_its_build_starts_with_the_edit():
    with pytest.warns(UserWarning, match="an older Wayfold"):
        world = replay(VERSION_1 / "edited.replay").world
    assert at(world, "Drifter") == pytest.approx((1, 16))


def test_each_signal_that_was_sent_as_a_command_is_delivered():
    world = load_world(VERSION_1 / "signals.save")
    signals = world.record(*FIXTURES.SIGNALS)
    world.step()
    assert len({type(signal) for signal in signals}) == 26


def test_walkers_that_were_meeting_in_a_corridor_pass_each_other():
    world = load_world(VERSION_1 / "lanes.save")
    zone = world.system(NavGraphSystem).zone
    assert (zone.cell_size, len(zone.cells), view_of(world).projection) == ((8, 4), 4, "isometric")
    assert [of(world, path, CellRef).cell for path in ("Up0", "Drifter")] == [2, 4]
    outcome = run_world(world, limit=600)
    assert (outcome.finished, outcome.agents, outcome.arrived) == (True, 4, 4)
    assert [of(world, path, CellRef).cell for path in ("Up0", "Down1", "Drifter")] == [3, 4, 4]
