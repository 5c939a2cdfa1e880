"""Checks of what actions are given."""

from ...ecs.fields import whole


def as_entity(value: int, what: str) -> int:
    try:
        return whole(value)
    except TypeError:
        raise TypeError(f"{what} must be an entity, not {value!r}") from None
