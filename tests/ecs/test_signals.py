from dataclasses import dataclass

import pytest

from wayfold.components import (
    AreaEntered,
    Obstacle,
    ObstacleChanged,
    ObstacleDespawned,
    ObstacleSpawned,
    Position,
)
from wayfold.ecs import Despawned, World

TRIANGLE = [(0, 0), (1, 0), (0, 1)]


@dataclass
class Ping:
    entity: int = 0


@dataclass
class Pong:
    pass


def test_handlers_run_in_order_and_what_they_emit_waits_its_turn():
    world, log = World(), []
    entity = world.spawn()
    world.connect(Ping, lambda _: (world.emit(Pong()), log.append("first")))
    world.connect(Ping, lambda _: log.append("second"), entity=entity)
    world.connect(Ping, lambda _: log.append("third"))
    world.connect(Pong, lambda _: log.append("pong"))
    world.connect(Pong, lambda _: log.append("at once"), immediate=True)
    world.emit(Ping(entity))
    assert log == ["at once", "first", "second", "third", "pong"]


def test_a_handler_for_one_entity_hears_only_it_and_goes_with_it():
    world, heard = World(), []
    mine, other = world.spawn(), world.spawn()
    for kind in (Ping, Despawned, AreaEntered):
        world.connect(kind, heard.append, entity=mine)
    world.emit(Ping(other), Ping(mine), AreaEntered(other, mine))
    world.despawn(mine)
    assert heard == [Ping(mine), AreaEntered(other, mine), Despawned(mine)]
    assert not world.listening(Ping)
    with pytest.raises(TypeError, match="Pong has no `entity`"):
        world.connect(Pong, print, entity=other)


def test_one_shot_and_disconnected_handlers_miss_signals_already_queued():
    world, once, never = World(), [], []
    world.connect(Ping, once.append, once=True)
    world.connect(Ping, lambda _: world.disconnect(Ping, never.append))
    world.connect(Ping, never.append)
    world.emit(Ping(1), Ping(2))
    assert (once, never) == ([Ping(1)], [])


def test_a_queued_despawn_handler_can_still_read_the_entity():
    world, seen = World(), []
    wall = world.spawn(Position(3, 4), Obstacle(TRIANGLE))
    world.connect(Ping, lambda _: (world.despawn(wall), world.spawn(Position(9, 9))))
    world.connect(
        ObstacleDespawned, lambda s: seen.append((world.alive(wall), world.get(s.entity, Position).x))
    )
    world.connect(ObstacleDespawned, lambda signal: world.despawn(signal.entity))
    world.emit(Ping())
    assert seen == [(False, 3)]
    assert not world.has(wall, Position)


def test_a_component_announces_its_coming_changing_and_going():
    world, heights = World(), []
    signals = world.record(ObstacleSpawned, ObstacleChanged, ObstacleDespawned)
    world.connect(
        ObstacleDespawned, lambda s: heights.append(world.get(s.entity, Obstacle).height), immediate=True
    )
    wall = world.spawn(Obstacle(TRIANGLE))
    world.get(wall, Obstacle).enabled = False
    world.step()
    world.add(wall, Obstacle(TRIANGLE, height=2))
    world.remove(wall, Obstacle)
    assert signals == [ObstacleSpawned(1), ObstacleChanged(1), ObstacleChanged(1), ObstacleDespawned(1)]
    assert (signals.ticks, heights, len(signals.of(ObstacleChanged))) == ([0, 0, 1, 1], [2], 2)


def test_a_handler_may_despawn_the_entity_whose_component_is_being_removed():
    world = World()
    wall = world.spawn(Obstacle(TRIANGLE))
    world.connect(ObstacleDespawned, lambda signal: world.despawn(signal.entity), immediate=True)
    world.remove(wall, Obstacle)
    assert not world.alive(wall)


def test_a_handler_that_raises_costs_the_others_nothing():
    world = World()
    world.connect(Ping, lambda signal: 1 / signal.entity)
    heard = world.record(Ping)
    with pytest.raises(ZeroDivisionError) as caught:
        world.emit(Ping(0), Ping(1))
    world.emit(Ping(2))
    assert caught.value.__notes__ == ["in a handler of Ping(entity=0) at tick 0"]
    assert heard == [Ping(0), Ping(1), Ping(2)]


def test_a_handler_that_would_never_be_awaited_is_refused():
    async def on_ping(signal):
        pass

    world = World()
    with pytest.raises(TypeError, match=r"`async def`.*on_ping"):
        world.connect(Ping, on_ping)
    assert not world.listening(Ping)
