"""What a straight move in plan costs and takes, on its own floor and on those that it goes on to."""

from ..jit import helper
from ..space.walls import Space
from ..zone.gates import MOST_GATES, Levels, first_gate, sheet_x
from .rates import Rates, cost_between, travel


@helper
def cost_across(
    rates: Rates, space: Space, levels: Levels, floor: int, x: float, y: float, to_x: float, to_y: float
) -> float:
    """`cost_between` from a point of a floor."""
    x, to_x, cost = sheet_x(levels, floor, x), sheet_x(levels, floor, to_x), 0.0
    for _ in range(MOST_GATES):
        share, shift = first_gate(levels.gates, levels.eps, x, y, to_x - x, to_y - y)
        if share > 1:
            break
        gate_x, gate_y = x + share * (to_x - x), y + share * (to_y - y)
        cost += cost_between(rates, space, x, y, gate_x, gate_y)
        x, y, to_x = gate_x + shift, gate_y, to_x + shift
    return cost + cost_between(rates, space, x, y, to_x, to_y)


@helper
def share_across(
    rates: Rates,
    space: Space,
    levels: Levels,
    floor: int,
    x: float,
    y: float,
    dx: float,
    dy: float,
    stride: float,
) -> float:
    """The fraction that `travel` gives, from a point of a floor."""
    x, done = sheet_x(levels, floor, x), 0.0
    for _ in range(MOST_GATES):
        share, shift = first_gate(levels.gates, levels.eps, x, y, dx, dy)
        if share > 1:
            break
        covered, stride = (
            travel(rates, space, x, y, share * dx, share * dy, stride) if share else (1.0, stride)
        )
        done += (1 - done) * share * covered
        if covered < 1:
            return done
        x, y, dx, dy = x + share * dx + shift, y + share * dy, (1 - share) * dx, (1 - share) * dy
    return done + (1 - done) * travel(rates, space, x, y, dx, dy, stride)[0]
