"""Systems that join and leave a world, at any moment."""

from dataclasses import dataclass

import esper
import pytest

from wayfold.ecs import Phase, System, World
from wayfold.systems import MovementSystem


@dataclass
class Ping:
    pass


class Listener(System):
    def __init__(self):
        self.log = []

    def ready(self):
        self.world.connect(Ping, lambda _: self.log.append(("heard", self.world.tick)))
        self.world.guard(lambda *_: self.log.append("guarded"))

    def process(self, dt):
        self.log.append(("ran", self.world.tick))

    def _left_world(self):
        self.log.append("left")


class BuiltInListener(Listener, MovementSystem):
    pass


class Once(System):
    phase = Phase.INPUT

    def __init__(self, work):
        self.work = work

    def process(self, dt):
        self.world.remove_system(self)
        self.work()


def poke(world):
    world.emit(Ping())
    world.spawn()


@pytest.mark.parametrize(("kind", "later"), [(Listener, [("heard", 1), "guarded"]), (BuiltInListener, [])])
def test_a_users_handlers_outlast_their_system_and_built_in_ones_do_not(kind, later):
    world = World([system := kind()])
    world.remove_system(system)
    world.step()
    poke(world)
    assert system.log == ["left", *later]


@pytest.mark.parametrize("kind", [Listener, BuiltInListener])
def test_a_system_that_is_removed_in_mid_tick_has_that_tick_whole(kind):
    world = World([system := kind(), Once(lambda: (world.remove_system(system), world.emit(Ping())))])
    world.step(3)
    assert (system.log, world.systems) == ([("heard", 0), ("ran", 0), "left"], ())


def test_a_system_leaves_even_if_its_last_tick_fails():
    world = World([system := Listener(), Once(lambda: (world.remove_system(system), 1 / 0))])
    with pytest.raises(ZeroDivisionError):
        world.step()
    world.step()
    assert system.log == ["left"]


@pytest.mark.parametrize("kind", [Listener, BuiltInListener])
@pytest.mark.parametrize("moves", [False, True])
def test_a_system_that_is_added_again_hears_each_signal_once(kind, moves):
    system = kind()
    first = World([system, Once(lambda: (first.remove_system(system), second.add_system(system)))])
    second = World() if moves else first
    first.step()
    for world in {first, second}:
        poke(world)
    tick = second.tick
    second.step()
    assert system.log == ["left", ("heard", tick), "guarded", ("ran", tick)]
    with pytest.raises(ValueError, match="in a world already"):
        World([system])


def test_a_system_whose_ready_raises_leaves_nothing_behind():
    class Faulty(Listener):
        def ready(self):
            super().ready()
            raise LookupError

    world, system = World(), Faulty()
    with pytest.raises(LookupError):
        world.add_system(system)
    poke(world)
    assert (system.log, world.systems) == ([], ())


def test_what_a_resource_or_a_handler_connects_during_ready_is_not_the_systems():
    heard = []

    def index(world):
        world.connect(Ping, lambda _: heard.append("resource"))

    class Asker(MovementSystem):
        def ready(self):
            self.world.emit(Ping())
            self.world.resource(index)

    world = World()
    world.connect(Ping, lambda _: world.connect(Ping, lambda _: heard.append("handler")), once=True)
    world.remove_system(world.add_system(Asker()))
    world.emit(Ping())
    assert heard == ["handler", "resource"]


def test_the_revision_and_esper_follow_the_systems():
    world = World([first := Listener()])
    revisions = {world.revision}
    second = world.add_system(Listener())
    revisions.add(world.revision)
    world.remove_system(second)
    assert len(revisions | {world.revision}) == 3
    with world.activate():
        assert esper.get_processor(Listener) is first
