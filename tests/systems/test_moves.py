"""Progress along a path is counted from the move that was made."""

import numpy as np
import pytest
from layouts import box, room
from walking import finish, where

from wayfold.components import (
    Area,
    AreaEntered,
    NavAgent,
    NavState,
    Obstacle,
    Position,
    Velocity,
    WaypointReached,
)
from wayfold.ecs import Phase, System, World
from wayfold.systems import ZoneConstraintSystem, default_systems


class Drag(System):
    phase = Phase.AVOID

    def __init__(self, share):
        self.share = share

    def process(self, dt):
        self.world.column(Velocity)[:] *= self.share


def round_a_wall(share, clamped=True):
    systems = [each for each in default_systems(room()) if clamped or type(each) is not ZoneConstraintSystem]
    world = World([*systems, Drag(share)], dt=0.5)
    world.spawn(Obstacle(box(9, 0, 11, 8)))
    world.spawn(Area(box(8.7, 7.7, 9.3, 8.3)))
    return (
        world,
        world.spawn(Position(8, 7), NavAgent(6, (15, 5))),
        world.record(WaypointReached, AreaEntered),
    )


@pytest.mark.parametrize("clamped", [True, False])
def test_an_agent_that_is_held_passes_nothing_until_it_is_let_go(clamped):
    world, agent, heard = round_a_wall(0, clamped)
    world.step(10)
    assert not heard and where(world, agent) == (8, 7)
    world.system(Drag).share = 1
    assert finish(world, agent) is NavState.ARRIVED
    assert np.allclose([each.point for each in heard.of(WaypointReached)], [(9, 8), (11, 8), (15, 5)])
    assert len(heard.of(AreaEntered)) == 1


def test_a_slowed_agent_passes_only_the_corners_that_it_gets_to():
    world, _, heard = round_a_wall(0.1)
    world.step(2)
    assert not heard


def test_a_waypoint_is_announced_once_the_agent_has_moved():
    world, agent, _ = round_a_wall(1)
    places = []
    world.connect(WaypointReached, lambda _: places.append(where(world, agent)))
    world.step()
    assert places == [where(world, agent)] and places[0][0] > 9
