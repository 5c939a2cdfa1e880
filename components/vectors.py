"""Arithmetic on pairs of numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..ecs import register
from .checks import PointLike


class Arithmetic:
    """What anything that unpacks as `x, y` can work out. The other operand is any pair of numbers."""

    __slots__ = ()

    def __iter__(self) -> Iterator[float]:
        raise NotImplementedError

    def __add__(self, other: PointLike) -> Vector:
        if isinstance(other, np.ndarray):  # numpy broadcasts, and gives an array
            return NotImplemented
        (x, y), (dx, dy) = self, _pair(other)
        return Vector(x + dx, y + dy)

    def __sub__(self, other: PointLike) -> Vector:
        if isinstance(other, np.ndarray):
            return NotImplemented
        (x, y), (dx, dy) = self, _pair(other)
        return Vector(x - dx, y - dy)

    def __rsub__(self, other: PointLike) -> Vector:
        return Vector(*_pair(other)) - tuple(self)

    def __mul__(self, factor: float) -> Vector:
        if not isinstance(factor, int | float | np.number):
            return NotImplemented
        x, y = self
        return Vector(x * factor, y * factor)

    def __truediv__(self, divisor: float) -> Vector:
        if not isinstance(divisor, int | float | np.number):
            return NotImplemented
        x, y = self
        return Vector(x / divisor, y / divisor)

    def __neg__(self) -> Vector:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__

    @property
    def length(self) -> float:
        """The distance from the origin; of a velocity, the speed."""
        return math.hypot(*self)

    @property
    def angle(self) -> float:
        """The direction, in radians from +x toward +y."""
        x, y = self
        return math.atan2(y, x)

    def normalized(self) -> Vector:
        """The same direction with a length of 1. Zero stays zero."""
        return self / (self.length or 1.0)

    def rotated(self, angle: float) -> Vector:
        """Turned by some radians from +x toward +y."""
        (x, y), cos, sin = self, math.cos(angle), math.sin(angle)
        return Vector(x * cos - y * sin, x * sin + y * cos)

    def dot(self, other: PointLike) -> float:
        """The dot product."""
        (x, y), (u, v) = self, _pair(other)
        return x * u + y * v

    def distance_to(self, point: PointLike) -> float:
        """The straight distance to a point."""
        return (self - _pair(point)).length

    def direction_to(self, point: PointLike) -> Vector:
        """The unit vector toward a point, or zero at the point itself."""
        return (_pair(point) - self).normalized()


class _Pair(NamedTuple):
    x: float
    y: float


@register
class Vector(Arithmetic, _Pair):  # type: ignore[misc]
    """An `(x, y)` tuple with the arithmetic of `Position` and `Velocity`, which gives these.

    >>> (Vector(4, 6) - (1, 2)).length
    5.0
    """

    __slots__ = ()
    __iter__ = tuple.__iter__  # type: ignore[assignment]
    __repr__ = tuple.__repr__  # type: ignore[assignment]


def _pair(value: Any) -> tuple[float, float]:
    try:
        x, y = value
    except (TypeError, ValueError):
        raise TypeError(f"expected a pair of numbers, got {value!r}") from None
    return x, y
