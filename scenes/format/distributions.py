"""Values that a scene leaves to chance. Each turns a share from 0 to 1 into a value."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ...ecs import register
from ...ecs.fields import finite

_TAIL = 4.0  # the standard deviations at which a tail with no bound is cut off
_MOST_TRIALS = 64
_STANDARD = NormalDist()


class Distribution:
    """What stands in a file for a value that is drawn."""

    def at(self, share: float) -> Any:
        """The value below which this share of all draws fall."""
        raise NotImplementedError

    def extremes(self) -> list[Any]:
        """Values such that any draw will do for a field that takes them all."""
        return [self.at(0.0), self.at(1.0)]


Pick = Callable[[Distribution], Any]


def median(distribution: Distribution) -> Any:
    """Picks a value where any will do."""
    return distribution.at(0.5)


def at_random(rng: np.random.Generator) -> Pick:
    """Picks by one number of a generator for each value."""
    return lambda distribution: distribution.at(rng.random())


def trials() -> Iterator[Pick]:
    """Picks that between them give the extremes of all that they are used on: just one, if that is
    nothing."""
    number, needed = 0, 1

    def pick(distribution: Distribution) -> Any:
        nonlocal needed
        extremes = distribution.extremes()
        needed = max(needed, min(len(extremes), _MOST_TRIALS))
        return extremes[number % len(extremes)]

    while number < needed:
        yield pick
        number += 1


@register
@dataclass(frozen=True)
class Uniform(Distribution):
    """Any number from `min` to `max`."""

    min: float
    max: float

    def __post_init__(self) -> None:
        if self.max < self.min:
            raise ValueError(f"the max of Uniform, {self.max:g}, is below its min, {self.min:g}")

    def at(self, share: float) -> float:
        return min(self.min + share * (self.max - self.min), self.max)


@register
@dataclass(frozen=True)
class Normal(Distribution):
    """A bell curve, cut off at `min` and `max`. What is cut off is never drawn, and does not pile up
    there."""

    mean: float
    sd: float
    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        name = type(self).__name__
        if self.sd < 0:
            raise ValueError(f"the sd of {name} must not be negative, but is {self.sd:g}")
        low, high = self._bounds()
        if high < low:
            raise ValueError(f"the min and max of {name} leave it nothing to draw")

    def at(self, share: float) -> float:
        low, high = self._bounds()
        if low == high or self.sd == 0:
            return min(max(self.mean, low), high)
        if share in (0, 1):
            return high if share else low
        first, last = (_STANDARD.cdf(self._score(bound)) for bound in (low, high))
        score = _STANDARD.inv_cdf(min(max(first + share * (last - first), 1e-300), 1 - 1e-16))
        return min(max(self._value(score), low), high)

    def _bounds(self) -> tuple[float, float]:
        low = self._value(-_TAIL) if self.min is None else self.min
        return low, self._value(_TAIL) if self.max is None else self.max

    def _value(self, score: float) -> float:
        return self.mean + score * self.sd

    def _score(self, value: float) -> float:
        return (value - self.mean) / self.sd


@register
@dataclass(frozen=True)
class LogNormal(Normal):
    """A number whose logarithm is normal. `mean` and `sd` are those of the number itself."""

    def __post_init__(self) -> None:
        if self.mean <= 0:
            raise ValueError(f"the mean of LogNormal must be above 0, but is {self.mean:g}")
        if self.max is not None and self.max <= 0:
            raise ValueError(f"the max of LogNormal must be above 0, but is {self.max:g}")
        super().__post_init__()

    def _sigma(self) -> float:
        return math.sqrt(2 * math.log(math.hypot(1, self.sd / self.mean))) or 1e-300

    def _value(self, score: float) -> float:
        return self.mean * math.exp(self._sigma() * (score - self._sigma() / 2))

    def _score(self, value: float) -> float:
        return math.log(value / self.mean) / self._sigma() + self._sigma() / 2 if value > 0 else -math.inf


@register
@dataclass(frozen=True)
class Choice(Distribution):
    """One of some `values`, each as often as its weight says; without `weights`, all equally."""

    values: list[Any]
    weights: list[float] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.values, list) or not self.values:
            raise ValueError(f"a Choice needs a list of values to choose from, not {self.values!r}")
        if self.weights is None:
            return
        if not isinstance(self.weights, list) or len(self.weights) != len(self.values):
            raise ValueError(f"a Choice of {len(self.values)} values needs a list of as many weights")
        if min(map(finite, self.weights)) < 0 or not sum(self.weights):
            raise ValueError("the weights of a Choice must not be negative, nor all 0")

    def at(self, share: float) -> Any:
        sums = list(itertools.accumulate(self.weights or [1.0] * len(self.values)))
        return self.values[bisect.bisect_left(sums, max(share * sums[-1], math.ulp(0)))]

    def extremes(self) -> list[Any]:
        return self.values
