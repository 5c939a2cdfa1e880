"""Finds the gaps that many paths share, and foretells how long each walker will wait there."""

from dataclasses import dataclass

import numpy as np

from ..cheapest import ACROSS
from ..follow import PathFollower
from ..geometry import Floats, Ints
from ..jit import Array
from ..jit.lists import ranges
from ..search import Routes
from ..space import NOTHING, FreeSpace

_MOST_CORNERS, _MOST_GAPS = 128, 16
_WIDEST = 30.0  # in radii
_FAN = np.exp(1j * np.linspace(-1.2, 1.2, 17))  # the rays that look for the far side of a gap


def _complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def _real(points: Array) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def ways_ahead(follower: PathFollower, rows: Ints) -> Routes:
    """What is left of some walkers' paths, each from where it stands, on the sheet."""
    (counts, stored), following = follower.paths_of(rows), follower.trips["next"][rows]
    ahead, left = np.cumsum(counts) - counts + following, counts - following
    kept, opens = stored[ranges(ahead, left)], np.cumsum(left) - left
    here = follower.agents.bodies.position[rows]
    points = np.insert(np.column_stack([kept["x"], kept["y"]]), opens, here, axis=0)
    levels = follower.agents.bodies.levels
    floors = np.insert(kept["floor"], opens, levels.floor[rows])
    first = opens + np.arange(len(rows))
    cost = np.hypot(*(points[first + 1] - here).T) + stored["rest"][ahead]
    links = np.insert(kept["link"], opens, NOTHING)
    counts = left + 1
    if levels.stride:  # A router's routes have both ends of each hop over a join.
        hops = np.setdiff1d(np.flatnonzero(np.diff(floors) * (links[1:] == NOTHING)) + 1, first)
        points, floors = (
            np.insert(points, hops, points[hops], axis=0),
            np.insert(floors, hops, floors[hops - 1]),
        )
        links[hops], first = ACROSS, first + np.searchsorted(hops, first)
        links, counts = np.insert(links, hops, NOTHING), np.diff(first, append=len(points))
        points[:, 0] += levels.stride * floors
    return Routes(points, links, first, counts, cost, follower.trips["reaches"][rows])


def distances_to(gap: Floats, ways: Routes) -> Floats:
    """How far along each way it first walks through a (2, 2) gap; infinite if it never does."""
    ends = ranges(ways.first + 1, ways.count - 1)
    owners = np.repeat(np.arange(len(ways.count)), ways.count - 1)
    (a, b), points = _complex(gap), _complex(ways.points)
    start, end = (points[ends - 1] - a) / (b - a), (points[ends] - a) / (b - a)  # The gap is now 0 to 1.
    legs, walked = np.abs(points[ends] - points[ends - 1]), ways.links[ends] == NOTHING
    legs[ways.links[ends] == ACROSS] = 0
    before = np.cumsum(legs) - legs
    before -= before[np.searchsorted(owners, owners)]
    across = np.flatnonzero(((start.imag > 0) != (end.imag > 0)) & walked)
    share = start.imag[across] / (start.imag - end.imag)[across]
    within = np.abs(start.real[across] + share * (end - start).real[across] - 0.5) <= 0.5
    distances = np.full(len(ways.count), np.inf)
    np.minimum.at(distances, owners[across][within], (before[across] + share * legs[across])[within])
    return distances


def gaps_on(space: FreeSpace, radius: float, ways: Routes) -> list[Floats]:
    """The (2, 2) lines from wall to wall at the corners that most ways turn at. Of two close together, the
    shorter is kept."""
    points, inner = _complex(ways.points), ranges(ways.first + 1, np.maximum(ways.count - 2, 0))
    _, sample, uses = np.unique(points[inner], return_index=True, return_counts=True)
    busiest = np.argsort(-uses, kind="stable")[:_MOST_CORNERS]
    at = inner[sample[busiest]]
    back, on = points[at - 1] - points[at], points[at + 1] - points[at]
    inward = np.exp(1j * np.angle(np.exp(1j * np.angle(back)) + np.exp(1j * np.angle(on))))
    # Paths also bend in the open: on terrain, and where a crowd has moved them.
    on_wall = space.cast(_real(points[at]), _real(points[at] + 0.1 * radius * inward))[0] < 1
    corners, rays = points[at[on_wall]], -inward[on_wall, None] * _FAN
    starts = np.repeat(corners, len(_FAN))
    reach = space.cast(_real(starts), _real(starts + _WIDEST * radius * rays.ravel()))[0].reshape(rays.shape)
    widths, across = _WIDEST * radius * reach.min(axis=1), rays[np.arange(len(rays)), reach.argmin(axis=1)]
    middles, kept = corners + across * widths / 2, []
    for each in np.argsort(widths, kind="stable"):
        apart = np.abs(middles[kept] - middles[each]) > widths[each] / 2 + 2 * radius
        if widths[each] < _WIDEST * radius and apart.all():
            kept.append(each)
    kept = sorted(kept)[:_MOST_GAPS]
    return [_real(corners[each] + across[each] * np.array([-radius, widths[each] + radius])) for each in kept]


def barrier_in(gap: Floats) -> Floats:
    """A thin polygon that shuts a gap."""
    a, b = _complex(gap)
    return _real(a + (b - a) * np.array([-0.01j, 1 - 0.01j, 1 + 0.01j, 0.01j]))


@dataclass
class Queue:
    """Those who will pass a gap, served in the order of their distances from it."""

    gap: Floats
    service: float  # the mean seconds that each takes
    pace: float  # their mean speed
    arrivals: Floats  # in order
    cleared: Floats  # when the gap is free of all who come before each, and lastly of all

    @classmethod
    def at(cls, gap: Floats, ways: Routes, speeds: Floats, grounds: Floats) -> "Queue | None":
        """`grounds` is the area that each walker takes up in a stream. None if nobody passes the gap."""
        distances = distances_to(gap, ways)
        if not len(passing := np.flatnonzero(distances < np.inf)):
            return None
        passing, pace = passing[np.argsort(distances[passing], kind="stable")], speeds[passing].mean()
        arrivals, services = (
            distances[passing] / pace,
            grounds[passing] / (pace * np.hypot(*(gap[1] - gap[0]))),
        )
        served = np.cumsum(services)
        cleared = served + np.maximum.accumulate(arrivals - served + services)
        return cls(gap, services.mean(), pace, arrivals, np.append(0, cleared))

    def waits(self, ways: Routes) -> Floats:
        """The seconds for which a walker on each way would wait here."""
        arrivals = distances_to(self.gap, ways) / self.pace
        return np.maximum(self.cleared[np.searchsorted(self.arrivals, arrivals)] - arrivals, 0.0)

    def waits_at_back(self, ways: Routes) -> Floats:
        """The same, were each to go behind the whole queue that it meets."""
        arrivals = distances_to(self.gap, ways) / self.pace
        ends = self.cleared[np.append(self.cleared[:-1] <= self.arrivals, True)]
        starts = np.searchsorted(self.arrivals[self.cleared[:-1] <= self.arrivals], arrivals)
        return np.maximum(ends[starts] - arrivals, 0.0)
