"""A* over the web, from the goals toward the start.

The bound only decides how soon the answer comes: the search goes on until it has met every cheapest way, and
ties between them break on coordinates. Beacons, which are landmarks in the web, can so come and go freely.
"""

import math
from typing import Any, NamedTuple

from ..graph.edges import link_of
from ..graph.joins import FIRST_JOIN
from ..jit import Array, fixed_kernel, helper, inline
from ..jit.grid import bucket_at
from ..jit.lists import PoolFull, record, span
from ..planar import distance
from ..space.inflate import NO_NODE, NOTHING
from .cones import look_round
from .web import ACROSS, ALL_CONES, CONES, NO_SPOT, Land, Web, spot_at

BEACONS = 16
FAR = 1e300  # a beacon's level where it does not reach
_CAUTION = 1 - 1e-6  # keeps a bound under a sum of rounded costs

# A root has no parent, and leads straight to the goal at (x, y). Otherwise `link` leads to the parent.
# `last` is the cost on to the start, for the spots that it sees.
LABEL = record(parent="i4", link="i4", x="f8", y="f8", last="f8")
WAITING = record(estimate="f8", cost="f8", spot="i8")
STATE = record(
    size="i8",  # of the heap
    touched="i8",  # how many spots have a cost
    work="i8",  # spots taken from the heap since the last beacon or edit
    beacons="i8",
    thrift="f8",  # the least that a unit of straight line can cost; negative for a search with no bound
    left="f8",  # where the first floor's part of the sheet begins, and how wide each part is
    stride="f8",
    x="f8",  # the start, on the first floor's part
    y="f8",
    best="f8",
    spot="i8",  # the first of the best way
)


class Memory(NamedTuple):
    """A search's working memory."""

    state: Array  # one STATE
    costs: Array  # (spots,): infinite but for the `touched`
    labels: Array  # LABEL
    touched: Array
    heap: Array  # WAITING
    levels: Array  # (spots, BEACONS): the cost from each beacon
    aim: Array  # (BEACONS,): the start's levels
    end: Array  # one SPOT, for a start or a goal
    arcs: Array  # (2, CONES + 1): those of a goal, and of the start
    beams: Array


@inline
def _push(memory: Memory, estimate: float, cost: float, spot: int) -> None:
    heap, at = memory.heap, memory.state[0].size
    if at == len(heap):
        raise PoolFull
    memory.state[0].size += 1
    while at > 0 and estimate < heap[(at - 1) >> 1].estimate:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at].estimate, heap[at].cost, heap[at].spot = estimate, cost, spot


@inline
def _pop(memory: Memory) -> None:
    memory.state[0].size -= 1
    heap, size, at = memory.heap, memory.state[0].size, 0
    while 2 * at + 1 < size:
        child = 2 * at + 1 + (heap[2 * at + 2].estimate < heap[2 * at + 1].estimate)
        if heap[child].estimate >= heap[size].estimate:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = heap[size]


@inline
def _in_plan(state: Any, x: float) -> float:
    return x - math.floor((x - state.left) / state.stride) * state.stride if state.stride > 0 else x


@inline
def _bound(web: Web, memory: Memory, slot: int) -> float:
    """No more than the cost between the start and a spot."""
    state, spot = memory.state[0], web.spots[slot]
    if state.thrift < 0:
        return 0.0
    least = state.thrift * distance(state.x, state.y, _in_plan(state, spot.x), spot.y)
    for beacon in range(state.beacons):
        least = max(least, memory.aim[beacon] - memory.levels[slot, beacon])
    return least * _CAUTION


@helper
def _offer(
    web: Web, memory: Memory, slot: int, cost: float, parent: int, link: int, x: float, y: float
) -> None:
    """Reach a spot for no more than it has cost so far, from a parent or a goal at (x, y)."""
    state, label, held = memory.state[0], memory.labels[slot], memory.costs[slot]
    if cost == held and (x, y, link) >= (label.x, label.y, label.link):
        return
    if held == math.inf:
        memory.touched[state.touched] = slot
        state.touched += 1
    memory.costs[slot], label.parent, label.link, label.x, label.y = cost, parent, link, x, y
    if cost < held:
        _push(memory, cost + _bound(web, memory, slot), cost, slot)


@helper
def _follow_links(land: Land, web: Web, memory: Memory, slot: int) -> None:
    spot, nodes = web.spots[slot], land.graph.nodes
    for at in span(land.graph.filed, bucket_at(land.space.grid, spot.x, spot.y)):
        node = nodes[land.graph.filed.items[at].node]
        if node.partner != NO_NODE and node.x == spot.x and node.y == spot.y and node.toll < math.inf:
            other, link = (
                spot_at(land, web, nodes[node.partner].x, nodes[node.partner].y),
                link_of(node.owner),
            )
            cost = memory.costs[slot] + node.toll + land.space.eps  # so that no spot is its own ancestor
            if other != NO_SPOT and cost <= memory.costs[other]:
                _offer(web, memory, other, cost, slot, ACROSS if link >= FIRST_JOIN else link, spot.x, spot.y)


@helper
def _try_finish(web: Web, memory: Memory, slot: int) -> None:
    state, cost = memory.state[0], memory.costs[slot] + memory.labels[slot].last
    if cost == state.best and state.spot != NO_SPOT:
        spot, held = web.spots[slot], web.spots[state.spot]
        if (spot.x, spot.y) < (held.x, held.y):
            state.spot = slot
    elif cost < state.best:
        state.best, state.spot = cost, slot


@helper
def grow(land: Land, web: Web, memory: Memory) -> None:
    """Take spots from the heap until none can match the best way."""
    state, costs = memory.state[0], memory.costs
    while state.size > 0 and memory.heap[0].estimate <= min(state.best, FAR / 2):
        cost, slot = memory.heap[0].cost, memory.heap[0].spot
        _pop(memory)
        if cost > costs[slot]:
            continue
        spot, arcs = web.spots[slot], web.arcs[slot]
        state.work += 1
        if spot.stale:
            look_round(land, web, memory.beams, spot, arcs)
        if memory.labels[slot].last < math.inf:
            _try_finish(web, memory, slot)
        for at in range(CONES):
            total = cost + arcs[at].cost
            if (total <= costs[arcs[at].spot]) & (total < math.inf) & (total > cost):
                _offer(web, memory, arcs[at].spot, total, slot, NOTHING, spot.x, spot.y)
        if spot.linked:
            _follow_links(land, web, memory, slot)


@helper
def uproot(memory: Memory) -> None:
    state = memory.state[0]
    for at in range(state.touched):
        memory.costs[memory.touched[at]] = math.inf
    state.touched = state.size = 0


@helper
def look_from(land: Land, web: Web, memory: Memory, x: float, y: float, arcs: Array) -> None:
    """Fill `arcs` (CONES + 1,) with those of a free point, of which the last is to a spot at that very
    point."""
    end, same = memory.end[0], spot_at(land, web, x, y)
    end.x, end.y, end.stale = x, y, ALL_CONES
    look_round(land, web, memory.beams, end, arcs)
    arcs[CONES].spot, arcs[CONES].cost = max(same, 0), math.inf if same == NO_SPOT else 0.0


@helper
def plant(land: Land, web: Web, memory: Memory, goal: Any) -> None:
    """Root the tree at points along a SEGMENT, short of its ends unless it is a point."""
    length, arcs = distance(goal.ax, goal.ay, goal.bx, goal.by), memory.arcs[0]
    steps = math.ceil(length / land.spacing)
    for step in range(1 if steps else 0, max(steps, 1)):
        share = step / max(steps, 1)
        x, y = goal.ax + share * (goal.bx - goal.ax), goal.ay + share * (goal.by - goal.ay)
        look_from(land, web, memory, x, y, arcs)
        for arc in arcs:
            if arc.cost < math.inf and arc.cost <= memory.costs[arc.spot]:
                _offer(web, memory, arc.spot, float(arc.cost), NO_SPOT, NOTHING, x, y)


@helper
def aim_at(land: Land, web: Web, memory: Memory, x: float, y: float) -> None:
    """Look for ways to a start, first among the spots that the tree has."""
    state, arcs = memory.state[0], memory.arcs[1]
    for arc in arcs:
        memory.labels[arc.spot].last = math.inf
    look_from(land, web, memory, x, y, arcs)
    state.x, state.y, state.best, state.spot = _in_plan(state, x), y, math.inf, NO_SPOT
    for beacon in range(state.beacons):
        memory.aim[beacon] = FAR
    for arc in arcs:
        if arc.cost < math.inf:
            memory.labels[arc.spot].last = arc.cost
            if memory.costs[arc.spot] < math.inf:
                _try_finish(web, memory, arc.spot)
            for beacon in range(state.beacons):
                memory.aim[beacon] = min(memory.aim[beacon], memory.levels[arc.spot, beacon] + arc.cost)


@fixed_kernel
def light_beacon(land: Land, web: Web, memory: Memory) -> None:
    """Add a beacon at the spot that is farthest from the others, or from the last search's goals."""
    state, chosen, farthest = memory.state[0], NO_SPOT, -1.0
    for slot in range(len(web.spots)):
        away = FAR if state.beacons else memory.costs[slot]
        for beacon in range(state.beacons):
            away = min(away, memory.levels[slot, beacon])
        if web.spots[slot].live and farthest < away < FAR:
            chosen, farthest = slot, away
    if chosen == NO_SPOT:
        return
    uproot(memory)
    for arc in memory.arcs[1]:
        memory.labels[arc.spot].last = math.inf
    state.thrift, state.best = -1.0, math.inf
    _offer(web, memory, chosen, 0.0, NO_SPOT, NOTHING, 0.0, 0.0)
    grow(land, web, memory)
    for slot in range(len(web.spots)):
        memory.levels[slot, state.beacons] = min(memory.costs[slot], FAR)
    state.beacons, state.work = state.beacons + 1, 0
