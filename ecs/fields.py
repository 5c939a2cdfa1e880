"""The fields of a `Component`: how they are declared, checked and stored."""

import builtins
import dataclasses
import math
import operator
import sys
from collections.abc import Callable
from dataclasses import MISSING, dataclass
from enum import IntEnum
from typing import Any

import numpy as np


def field(
    *,
    default: Any = MISSING,
    default_factory: Any = MISSING,
    init: bool = True,
    converter: Callable[[Any], Any] | None = None,
    after: Callable[[Any], None] | None = None,
    changed: Callable[[int], object] | None = None,
) -> Any:
    """Declare a field of a `Component`, as `dataclasses.field` does.

    `converter(value)` returns what to store, or raises ValueError or TypeError, at construction and
    at every assignment. `after(component)` runs once the value is stored, to keep other fields in
    step; if it raises, every field is put back. `changed` is a signal class that the world emits when
    this field is assigned or the component replaced. A field with `init=False` is for systems: it is
    saved and checksummed, but not shown.
    """
    return dataclasses.field(
        default=default,
        default_factory=default_factory,
        init=init,
        repr=init,
        metadata={"converter": converter, "after": after, "changed": changed},
    )


def finite(value: float) -> float:
    """A number as a float, unless it is NaN or infinite."""
    try:
        if math.isfinite(value):
            return float(value)
    except TypeError:
        raise TypeError(f"expected a number, got {value!r}") from None
    except OverflowError:
        pass
    raise ValueError(f"expected a finite number, got {value!r}")


def integer(value: Any, what: str = "", least: int | None = None) -> int:
    """A whole number of any size, or from `least` up."""
    try:
        number = operator.index(value)
    except TypeError:
        rule = f"{what} must be" if what else "expected"
        raise TypeError(f"{rule} a whole number, got {value!r}") from None
    if least is not None and number < least:
        raise ValueError(f"{what} must be at least {least}, got {value!r}")
    return number


def whole(value: int) -> int:
    """An integer that fits a column."""
    number = integer(value)
    if not -(2**63) <= number < 2**63:
        raise ValueError(f"{number} does not fit in 64 bits")
    return number


def flag(value: bool) -> bool:
    """True or False, but not a value that merely counts as one, such as the text "false"."""
    if isinstance(value, int | np.bool_ | np.integer) and value in (0, 1):
        return bool(value)
    raise TypeError(f"expected True or False, got {value!r}")


_NUMERIC: dict[Any, tuple[type, Callable[[Any], Any]]] = {
    float: (np.float64, finite),
    int: (np.int64, whole),
    bool: (np.bool_, flag),
}


@dataclass(frozen=True, slots=True)
class Layout:
    """Where and how one field is kept."""

    name: str
    dtype: type | None  # None for a Python object, which is kept in a list beside the column
    enum: type[IntEnum] | None
    default: Any
    converter: Callable[[Any], Any] | None
    after: Callable[[Any], None] | None
    changed: Callable[[int], object] | None


def lay_out(owner: type, declared: dataclasses.Field[Any]) -> Layout:
    """Choose a field's storage from its annotation."""
    kind: Any = declared.type
    if isinstance(kind, str):
        module = sys.modules.get(owner.__module__)
        kind = getattr(module, kind, getattr(builtins, kind, None))
    enum = kind if isinstance(kind, type) and issubclass(kind, IntEnum) else None
    dtype, check = (np.int64, enum) if enum else _NUMERIC.get(kind, (None, None))
    default = declared.default if declared.default is not MISSING else (0 if dtype else None)
    converter, after, changed = map(declared.metadata.get, ("converter", "after", "changed"))
    return Layout(declared.name, dtype, enum, default, converter or check, after, changed)
