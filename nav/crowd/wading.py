"""Keeps the steps that a crowd has steered to the speed of the ground that they cross."""

from ..follow.footing import share_in_time
from ..follow.trips import Agents
from ..jit import fixed_kernel
from ..motion.bodies import BodyClass, fits
from ..space.walls import Space
from ..terrain.rates import Rates
from .movers import STEERED, TOP_SPEED, Movers


@fixed_kernel
def wade(
    rates: Rates, space: Space, agents: Agents, body_class: BodyClass, crowd: Movers, count: int, dt: float
) -> None:
    """Cut the steps of the agents of one class, among the first `count` movers. Any part of a step that
    touches nobody touches nobody."""
    for index in range(count):
        me, here = crowd.movers[index], crowd.discs[index]
        row = me.row
        if me.kind == STEERED or not (crowd.navigates[row] and fits(agents.bodies, row, body_class)):
            continue
        memory, step, trip = crowd.memory[row], crowd.steps[row], agents.trips[row]
        if crowd.corners.heads[row].count or (memory.last_x == 0 and memory.last_y == 0):
            continue
        x, y, stride = memory.last_x * dt, memory.last_y * dt, TOP_SPEED * agents.settings[row].speed * dt
        share = share_in_time(rates, space, crowd.levels, me.row, here.x, here.y, x, y, stride)
        if share == 1:
            continue
        step.steered_x, step.steered_y = x * share, y * share
        memory.last_x, memory.last_y = memory.last_x * share, memory.last_y * share
        memory.expected_x, memory.expected_y = here.x + x * share, here.y + y * share
        if me.on_trip:
            agents.bodies.velocity[row, 0], agents.bodies.velocity[row, 1] = memory.last_x, memory.last_y
            trip.expected_x, trip.expected_y = memory.expected_x, memory.expected_y
        else:
            memory.away = not memory.dragged
