"""Built-in systems that are added or removed at any moment work as if they had always been so."""

import numpy as np
import pytest
from layouts import box, room
from walking import finish, state, where

from wayfold.components import (
    Area,
    Avoidance,
    Body,
    Exit,
    NavAgent,
    NavState,
    Obstacle,
    Position,
    Velocity,
    WaypointReached,
)
from wayfold.ecs import Phase, System, World
from wayfold.systems import (
    BlueprintSystem,
    ExitSystem,
    MovementSystem,
    NavGraphSystem,
    PathFollowSystem,
    ZoneConstraintSystem,
    default_systems,
)

KINDS = [type(system) for system in default_systems(room())]


def town(systems):
    world = World(systems, dt=0.1)
    world.spawn(Obstacle(box(9, 0, 11, 7)))
    return world, [
        world.spawn(Position(x, 2), Body(0.4), NavAgent(3, (20 - x, 4)), Avoidance()) for x in (2, 18)
    ]


class Once(System):
    def __init__(self, act, phase):
        self.act, self.phase = act, phase

    def process(self, dt):
        self.world.remove_system(self)
        self.act()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("phase", [None, Phase.INPUT, Phase.MOVE, Phase.LATE])
def test_a_system_that_is_swapped_for_a_new_one_in_mid_trip_takes_over(kind, phase):
    world, agents = town(default_systems(room()))
    world.step(20)

    def swap():
        world.remove_system(world.system(kind))
        world.add_system(next(each for each in default_systems(room()) if type(each) is kind))

    swap() if phase is None else world.add_system(Once(swap, phase))
    world.step(2)
    world.spawn(Obstacle(box(9, 7, 11, 8)))
    for _ in range(150):
        world.step()
        assert (
            world.system(NavGraphSystem)
            .graph(0.4)
            .space.contains([where(world, each) for each in agents])
            .all()
        )
    assert [state(world, each) for each in agents] == [NavState.ARRIVED] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_system_that_comes_after_the_entities_gives_the_same_run(kind):
    (early, _), systems = town(default_systems(room())), default_systems(room())
    late, _ = town([each for each in systems if type(each) is not kind])
    late.add_system(next(each for each in systems if type(each) is kind))
    early.step(60), late.step(60)
    assert np.array_equal(early.column(Position), late.column(Position))


def test_agents_stand_still_without_path_following():
    world, agents = town(default_systems(room()))
    world.step(10)
    world.remove_system(world.system(PathFollowSystem))
    before = [where(world, each) for each in agents]
    world.step(10)
    assert [where(world, each) for each in agents] == before


def test_size_classes_go_with_their_system():
    world = World([NavGraphSystem(room(), [2]), MovementSystem(), ZoneConstraintSystem(room())], dt=1)
    ball = world.spawn(Position(5, 5), Body(0.5), NavAgent(1))
    world.get(ball, Velocity).x = -10
    world.step()
    world.remove_system(world.system(NavGraphSystem))
    assert where(world, ball)[0] == pytest.approx(2)
    world.step()
    assert where(world, ball)[0] == pytest.approx(0.5)


def test_a_world_can_be_given_another_zone_once_no_system_names_the_old_one():
    world, (agent, _) = town(default_systems(room()))
    world.get(agent, NavAgent).target = (30, 5)
    assert finish(world, agent) is NavState.UNREACHABLE
    for kind in (NavGraphSystem, ZoneConstraintSystem):
        world.remove_system(world.system(kind))
    for kind in (NavGraphSystem, ZoneConstraintSystem):
        world.add_system(kind(room(40)))
    assert finish(world, agent) is NavState.ARRIVED


def test_a_late_exit_system_takes_those_who_wait_in_an_exit():
    world = World([each for each in default_systems(room()) if type(each) is not ExitSystem])
    world.spawn(Area(box(0, 0, 5, 5)), Exit())
    waiting = world.spawn(Position(1, 1), Body(0.2))
    world.step()
    world.add_system(ExitSystem())
    assert not world.alive(waiting)


def test_a_system_that_is_removed_in_mid_tick_serves_those_that_leave_with_it():
    world, agents = town(default_systems(room()))
    leaving = [world.system(kind) for kind in (NavGraphSystem, PathFollowSystem, BlueprintSystem)]
    world.add_system(Once(lambda: [world.remove_system(each) for each in leaving], Phase.INPUT))
    world.step(3)
    assert [state(world, each) for each in agents] == [NavState.MOVING] * 2
    with pytest.raises(KeyError, match="no NavGraphSystem"):
        world.system(NavGraphSystem)


def test_a_corner_counts_in_its_own_tick_though_a_clamp_is_added_in_it():
    world = World([NavGraphSystem(room()), PathFollowSystem(), MovementSystem()], dt=0.5)
    world.spawn(Obstacle(box(9, 0, 11, 8)))
    world.spawn(Position(8, 7), NavAgent(4, (15, 5)))
    world.add_system(Once(lambda: world.add_system(ZoneConstraintSystem(room())), Phase.INPUT))
    heard = world.record(WaypointReached)
    world.step()
    assert len(heard) == 1
