import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import esper
import pytest

from wayfold.components import NavAgent, Obstacle, ObstacleDespawned, ObstacleSpawned, Position, Teleported
from wayfold.ecs import Name, Parent, Phase, SnapshotError, StepLimitError, System, World

TRIANGLE = [(0, 0), (1, 0), (0, 1)]


@dataclass
class Tag:
    value: int = 0


class Raw(esper.Processor):
    """A plain processor that does whatever it is given."""

    def __init__(self, work, phase=Phase.UPDATE, priority=0):
        self.work, self.phase, self.priority = work, phase, priority

    def process(self, dt):
        self.work()


class Drift(System):
    def process(self, dt):
        self.world.column(Position)[self.world.rows(Position), 0] += dt


def test_systems_run_by_phase_then_priority_then_age():
    log = []
    plan = {"d": (Phase.MOVE, 9), "b": (Phase.UPDATE, 0), "a": (Phase.UPDATE, 1), "c": (Phase.UPDATE, 0)}
    world = World(Raw(lambda name=name: log.append(name), *place) for name, place in plan.items())
    world.step()
    assert log == ["a", "b", "c", "d"]
    assert list(world.timings) == ["Raw#3", "Raw#2", "Raw#4", "Raw"]
    assert all(seconds > 0 for seconds in world.timings.values())


def test_a_system_says_which_other_it_lacks():
    class Needy(System):
        needs = (Drift,)

    world = World([Needy()])
    with pytest.raises(ValueError, match="Needy needs a Drift"):
        world.step()
    drift = world.add_system(Drift())
    world.step()
    with pytest.raises(ValueError, match="in a world already"):
        World([drift])


@pytest.mark.parametrize(
    "use", [lambda: World(dt=0), lambda: World(dt=float("nan")), lambda: World().step(-1)]
)
def test_bad_times_are_refused(use):
    with pytest.raises(ValueError, match="got"):
        use()


def test_raw_creations_count_when_the_processor_returns():
    def create():
        entity = esper.create_entity(Position(1, 2), NavAgent(1))
        esper.add_component(entity, Obstacle(TRIANGLE))
        esper.component_for_entity(entity, Position).y = 5
        esper.delete_entity(esper.create_entity(Obstacle(TRIANGLE)), immediate=True)

    world = World([Raw(create), Drift()], dt=1)
    spawned = world.record(ObstacleSpawned)
    world.step()
    assert list(world.query(Position)) == [(1, Position(2, 5))]
    assert (spawned, world.spawn()) == ([ObstacleSpawned(1)], 3)
    assert list(esper.get_entities()) == []


@pytest.mark.parametrize("immediate", [False, True])
def test_raw_deletions_signal_and_take_children(immediate):
    world, seen = World([Raw(lambda: esper.delete_entity(1, immediate))]), []
    wall = world.spawn(Position(3, 4), Obstacle(TRIANGLE))
    world.spawn(Parent(wall))
    world.connect(ObstacleDespawned, lambda signal: seen.append(world.get(signal.entity, Position).x))
    world.step()
    assert (seen, len(world.rows())) == ([3], 0)


def test_raw_edits_of_components_and_processors_work_outside_a_step():
    world = World(dt=1)
    first, second = world.spawn(Position(1, 2), Tag()), world.spawn(Tag())
    with world.activate():
        esper.add_component(second, esper.remove_component(first, Position))
        esper.try_remove_component(second, Tag)
        esper.delete_entity(99)
        esper.add_processor(Drift())
        third = world.spawn(Position(0, 0))
        assert [entity for entity, _ in esper.get_component(Position)] == [second, third]
    world.step()
    assert list(world.query(Position)) == [(second, Position(2, 2)), (third, Position(1, 0))]
    assert list(world.query(Tag)) == [(first, Tag())]


def test_raw_queries_come_in_id_order_and_ids_survive_clear_database():
    world = World()
    for index in range(1, 40):
        world.spawn(*([Tag()] if index in (7, 8, 33) else []))
    with world.activate():
        assert [entity for entity, _ in esper.get_components(Tag)] == [7, 8, 33]
        esper.clear_database()
        assert esper.create_entity(Tag()) == 40
    assert world.ids[world.rows()].tolist() == [40]


def test_a_world_can_be_stepped_inside_another_but_not_inside_itself():
    inner = World([Raw(lambda: esper.create_entity(Tag(1)))])
    outer = World([Raw(lambda: (inner.step(2), esper.create_entity(Tag(2))))])
    outer.step()
    assert [[tag.value for _, tag in world.query(Tag)] for world in (inner, outer)] == [[1, 1], [2]]
    outer.add_system(Raw(outer.step))
    with pytest.raises(RuntimeError, match="inside its own step"):
        outer.step()


def test_worlds_on_threads_do_not_mix():
    def run(value):
        world = World([Raw(lambda: [esper.create_entity(Tag(value)) for _ in range(10)])])
        world.step(200)
        return [tag.value for _, tag in world.query(Tag)]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [[value] * 2000 for value in range(3)]


@pytest.mark.parametrize("kind", [RuntimeError, KeyboardInterrupt])
def test_the_next_step_finishes_a_tick_that_failed(kind):
    log = []

    def fail_once():
        if "failed" not in log:
            log.append("failed")
            esper.create_entity(Tag())
            raise kind

    world = World([Raw(lambda: log.append("before")), Raw(fail_once), Raw(lambda: log.append("after"))])
    with pytest.raises(kind) as caught:
        world.step(5)
    assert (world.tick, caught.value.__notes__, esper.current_world) == (0, ["in Raw#2 at tick 0"], "default")
    with pytest.raises(SnapshotError, match="tick"):
        world.snapshot()
    world.step()
    assert (world.tick, log, len(world.rows(Tag))) == (1, ["before", "failed", "after"], 1)


@pytest.fixture
def ctrl_c():
    """Presses Ctrl-C. Python's own handler is in place, even where the tests run in the background."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_waits_for_the_end_of_the_tick(ctrl_c):
    world = World([Raw(lambda: world.tick == 3 and ctrl_c()), Drift()], dt=1)
    entity = world.spawn(Position(0, 0))
    with pytest.raises(KeyboardInterrupt):
        for _ in range(100):
            world.step()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert world.tick == world.get(entity, Position).x == 4


def test_a_second_ctrl_c_stops_a_system_that_hangs(ctrl_c):
    survived = []

    def hang():
        for press in range(1, 4):
            ctrl_c()
            survived.append(press)

    world = World([Raw(hang)])
    with pytest.raises(KeyboardInterrupt):
        world.step()
    assert (survived, world.tick) == ([1], 0)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_program_that_handles_ctrl_c_itself_is_left_alone(ctrl_c):
    heard = []
    world = World([Raw(ctrl_c)])
    signal.signal(signal.SIGINT, lambda *_: heard.append(world.tick))
    world.step(2)
    ctrl_c()
    assert heard == [0, 1, 2]


def test_step_until_counts_ticks_or_says_what_agents_were_doing():
    world = World()
    world.spawn(Name("Scout"), Position(1, 2), NavAgent(3, target=(5, 6)))
    assert world.step_until(lambda: world.tick == 4, limit=4) == 4
    with pytest.raises(StepLimitError, match=r"(?s)within 2 ticks.*Scout.*SEARCHING at \(1, 2\), target \(5"):
        world.step_until(lambda: False, limit=2)


def test_advance_keeps_the_remainder_and_interpolates_without_smearing():
    world = World([Drift()], dt=1)
    walker, jumper, doomed = (world.spawn(Position(0, 0)) for _ in range(3))
    assert (world.advance(0.75), world.advance(1.5)) == (0, 2)
    world.get(jumper, Position).x = 50
    world.emit(Teleported(jumper))
    world.despawn(doomed)
    newcomer = world.spawn(Position(9, 0))
    shown = world.interpolated(Position)
    assert [shown[world.row(entity), 0] for entity in (walker, jumper, newcomer)] == [1.25, 50, 9]
    assert world.advance(100, max_ticks=3) == 3
    assert world.advance(0) == 0


def test_a_plain_processor_need_not_take_dt():
    class Count(esper.Processor):
        def process(self):
            for _, tag in esper.get_component(Tag):
                tag.value += 1

    world = World([Count()])
    entity = world.spawn(Tag())
    world.step(3)
    assert world.get(entity, Tag).value == 3


def test_a_world_that_is_not_given_a_list_says_what_it_takes():
    with pytest.raises(TypeError, match="a list of systems"):
        World(System())


@pytest.mark.parametrize("process", [esper.process, esper.timed_process])
def test_espers_own_process_runs_a_tick(process):
    world = World([Drift()], dt=1)
    with world.activate():
        kept, doomed = esper.create_entity(Position(0, 0)), esper.create_entity(Position(0, 0))
        process()
        esper.delete_entity(doomed)
        process(1)
        with pytest.raises(ValueError, match=r"given 0\.5, but this world's tick is 1"):
            process(0.5)
    assert (world.tick, world.get(kept, Position).x, world.alive(doomed)) == (2, 2, False)


def test_espers_own_process_is_refused_within_a_tick():
    with pytest.raises(RuntimeError, match="inside its own step"):
        World([Raw(esper.process)]).step()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_while_another_thread_steps_can_step():
    inside, forked, outside = threading.Event(), threading.Event(), esper.current_world
    thread = threading.Thread(target=World([Raw(lambda: (inside.set(), forked.wait()))]).step)
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        try:
            signal.alarm(60)  # ends a child that hangs
            World().step()
            os._exit(esper.current_world != outside)
        finally:
            os._exit(2)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
