import pytest

from wayfold.components import Timeout, Timer
from wayfold.ecs import World
from wayfold.systems import TimerSystem


def timed(timer, dt):
    world = World([TimerSystem()], dt=dt)
    return world, world.get(world.spawn(timer), Timer), world.record(Timeout)


@pytest.mark.parametrize(
    ("timer", "dt", "ticks", "fired"),
    [
        (Timer(1), 1 / 60, 200, [59]),
        (Timer(0), 1, 3, [0]),
        (Timer(0, repeat=True), 1, 3, [0, 1, 2]),
        (Timer(1.5, repeat=True), 1, 6, [1, 2, 4, 5]),
        (Timer(0.4, repeat=True), 1, 2, [0, 0, 1, 1, 1]),
        (Timer(0.1, repeat=True), 1 / 60, 3000, list(range(5, 3000, 6))),
    ],
)
def test_timeouts_come_in_the_tick_in_which_the_time_is_up(timer, dt, ticks, fired):
    world, _, timeouts = timed(timer, dt)
    world.step(ticks)
    assert timeouts.ticks == fired


def test_a_timer_pauses_and_restarts():
    world, timer, timeouts = timed(Timer(2, paused=True), 1)
    world.step(5)
    timer.paused = False
    world.step(5)
    assert timer.finished
    timer.seconds = 3
    world.step(5)
    assert timeouts.ticks == [6, 12]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seconds", [1e-12, 1e-320])
def test_a_tiny_timer_repeats_ten_thousand_times_a_tick(seconds):
    world, _, timeouts = timed(Timer(seconds, repeat=True), 1 / 30)
    world.step(3)
    assert [timeouts.ticks.count(tick) for tick in (1, 2)] == [10_000, 10_000]
