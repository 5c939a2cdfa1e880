"""Turns bodies to face the way that they move."""

import math

from ..jit import Array, fixed_kernel, inline


@inline
def wrapped(angle: float) -> float:
    """The same direction, within half a turn of 0."""
    return angle if abs(angle) <= math.pi else (angle + math.pi) % math.tau - math.pi


@fixed_kernel
def turn(headings: Array, velocity: Array, steps: Array, rows: Array, dt: float) -> None:
    """Turn each of some rows toward its velocity. One that pivots turns as it wants, however it is pushed."""
    for row in rows:
        heading, step, x, y = headings[row], steps[row], velocity[row, 0], velocity[row, 1]
        if step.pivots:
            x, y, step.pivots = step.wanted_x, step.wanted_y, False
        if 0 < abs(x) + abs(y) < math.inf:
            course, most = math.atan2(y, x), heading.turn_rate * dt
            error = wrapped(course - heading.angle)
            turned = wrapped(heading.angle + math.copysign(most, error)) if abs(error) > most else course
            heading.angle = turned
