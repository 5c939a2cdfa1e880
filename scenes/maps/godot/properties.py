"""Checked access to Godot's own value types."""

import base64
from typing import Any

import numpy as np

from ..repair import require_finite
from ..report import Place, brief
from ..shapes import IDENTITY, Array
from ..tables import Table
from .syntax import Call


class Properties(Table):
    """The properties of a node or resource. Godot leaves out those that have their default value."""

    def numbers(self, key: str) -> Array:
        """The numbers in a vector or a packed array; none if it is missing."""
        return numbers_in(self.get(key, []), self.place.within(key))

    def vector(self, key: str, default: tuple[float, float] = (0, 0)) -> Array:
        """A Vector2."""
        return self.exactly(2, key, "a Vector2") if key in self else np.array(default, dtype=float)

    def points(self, key: str) -> Array:
        """A packed array of Vector2, as (n, 2)."""
        return points_in(self.get(key, []), self.place.within(key))

    def transform(self, key: str) -> Array:
        """A Transform2D, which is written as its x axis, its y axis and its origin."""
        if key not in self:
            return IDENTITY
        return np.vstack([self.exactly(6, key, "a Transform2D").reshape(3, 2).T, (0, 0, 1)])

    def exactly(self, count: int, key: str, kind: str) -> Array:
        """A value of this `kind`, which is made of `count` numbers."""
        numbers = self.numbers(key)
        if len(numbers) != count:
            raise self.wrong(key, kind)
        return numbers

    def packed(self, key: str, item: str) -> bytes:
        """The memory of a packed array whose items have the numpy type `item`. Bytes may be in base64."""
        match self.values.get(key):
            case Call(arguments=[str(text)]):
                try:
                    return base64.b64decode(text, validate=True)
                except ValueError:
                    raise self.place.error(f"{key!r} is not valid base64") from None
            case _:
                return self.numbers(key).astype(np.int64).astype(item).tobytes()


def numbers_in(value: Any, place: Place) -> Array:
    """The numbers in a vector, a packed array or a plain one."""
    items = value.arguments if isinstance(value, Call) else value
    if not isinstance(items, list) or not all(type(item) is float for item in items):
        raise place.error(f"expected numbers, not {brief(value)}")
    return require_finite(np.array(items, dtype=float), place)


def points_in(value: Any, place: Place) -> Array:
    """The points in a packed array of Vector2."""
    numbers = numbers_in(value, place)
    if len(numbers) % 2:
        raise place.error(f"{len(numbers)} numbers do not make whole points")
    return numbers.reshape(-1, 2)
