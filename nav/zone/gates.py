"""Where a move on the sheet crosses a join."""

import math

from ..jit import Array, helper

_PAST = 32.0  # in eps


@helper
def first_gate(gates: Array, eps: float, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """The fraction of a move at which it first leaves its floor through one of `Floors.gates`, and what to
    add to x there; infinity and 0 if it does not. A move that ends on a join has not left."""
    first, shift = math.inf, 0.0
    for gate in gates:
        wx, wy = gate[2] - gate[0], gate[3] - gate[1]
        before = wx * (y - gate[1]) - wy * (x - gate[0])
        after = before + wx * dy - wy * dx
        # A body can stand a hair past a join.
        if after < min(before, 0.0) and before > -_PAST * eps * math.sqrt(wx * wx + wy * wy):
            fraction = max(before, 0.0) / (before - after)
            along = (x + fraction * dx - gate[0]) * wx + (y + fraction * dy - gate[1]) * wy
            if 0 <= along <= wx * wx + wy * wy and fraction < first:
                first, shift = fraction, gate[4]
    return first, shift
