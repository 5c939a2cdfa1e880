"""The storeys that a feature is on, as OpenStreetMap's Simple Indoor Tagging writes them."""

import math
import re
from collections.abc import Iterable, Mapping

_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,9})?"
_RANGE = re.compile(rf"({_NUMBER})\s*-\s*({_NUMBER})")
_MOST_IN_A_RANGE = 300


def levels_in(tags: Mapping[str, str]) -> frozenset[str]:
    """The levels in `level` and `repeat_on`: single ones, lists such as `0;1`, and ranges such as `-2-3`."""
    own = tags.get("level") or tags.get("level_id") or tags.get("storey") or tags.get("floor_id")
    if not own and re.fullmatch(_NUMBER, tags.get("floor", "")):  # Otherwise it may be a material.
        own = tags["floor"]
    text = f"{own or ''};{tags.get('repeat_on', '')}".replace("\N{MINUS SIGN}", "-").replace(
        "\N{EN DASH}", "-"
    )
    return frozenset(level for part in re.split("[;,]", text) for level in _expanded(part.strip()))


def level_name(text: str) -> str:
    """One spelling for each level: `+1` and `1.0` are `1`."""
    return f"{float(text) + 0.0:.12g}" if re.fullmatch(_NUMBER, text.strip()) else text.strip()


def height_of(level: str) -> float:
    """A level's number. One that has only a name comes after all others."""
    return float(level) if re.fullmatch(_NUMBER, level) else math.inf


def upwards(levels: Iterable[str]) -> list[str]:
    """Levels from the lowest up."""
    return sorted(levels, key=lambda level: (height_of(level), level))


def nearest_street(levels: Iterable[str]) -> str:
    """The level nearest to 0, the upper of two; "0" if there are none."""
    return min(levels, key=lambda level: (abs(height_of(level)), -height_of(level), level), default="0")


def _expanded(part: str) -> list[str]:
    if found := _RANGE.fullmatch(part):
        low, high = sorted(map(float, found.groups()))
        between = range(math.ceil(low), math.floor(high) + 1)[:_MOST_IN_A_RANGE]
        return [level_name(str(number)) for number in (low, *between, high)]
    return [level_name(part)] if part else []
