"""Telling ground from walls: by the names that map makers usually give them, or by the user's choice."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from .report import Place, some
from .tables import truth


def vocabulary(text: str) -> frozenset[str]:
    """The words of `text`, and their plurals."""
    return frozenset(word + ending for word in text.split() for ending in ("", "s"))


BLOCKING = vocabulary(
    "barrier blocked blocker blocking collidable collide collider collision impassable nonwalkable nowalk "
    "notwalkable obstacle obstruction solid unwalkable wall"
)
WALKABLE = vocabulary("navigable navigation navmesh passable walkable")
_NEGATIONS = vocabulary("no non not without")
_SCENERY = vocabulary("art deco decal decor decoration light shadow")
_ABOUT_MOVEMENT = BLOCKING | WALKABLE | vocabulary("cost enter exit oneway speed surfable swim water way")
_ABOUT_RATES = vocabulary("factor move movement multiplier path terrain travel walk")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_FILLER = re.compile(r"(?:layer|map|mask|object|tile)s?$")


def words(name: str) -> list[str]:
    """The words of a name in lower case, however they are joined: `OuterWalls_2` has "outer" and "walls"."""
    return re.findall(r"[^\W\d_]+", _WORD_BREAK.sub(" ", name).casefold())


def says(name: str, meaning: frozenset[str]) -> bool:
    """Whether a name has a word with this meaning, and does not deny it or speak of its scenery."""
    found = words(name)
    if _FILLER.sub("", "".join(found)) in meaning:
        return True
    return mentions(name, meaning) and (_NEGATIONS | _SCENERY).isdisjoint(found)


def mentions(name: str, meaning: frozenset[str]) -> bool:
    """Whether a name has a word with this meaning, whatever else it says."""
    return not meaning.isdisjoint(words(name))


def denies(name: str, meaning: frozenset[str]) -> bool:
    """Whether a name has a word with this meaning right after a negation, as `No collision` has."""
    return any(first in _NEGATIONS and second in meaning for first, second in pairwise(words(name)))


def unread_properties(keys: Iterable[str]) -> list[str]:
    """Those of these names of properties that seem to be about movement."""
    return [key for key in keys if mentions(key, _ABOUT_MOVEMENT) and not rate_named(key)]


def rate_named(key: str) -> str | None:
    """Whether a property is a terrain's "cost" or its "speed", as `move_cost` and `SpeedFactor` are."""
    subject = [word for word in words(key) if word not in _ABOUT_RATES]
    return subject[0] if subject in (["cost"], ["speed"]) else None


def declared_blocking(properties: Mapping[str, Any]) -> bool | None:
    """What a property such as `collides` or `walkable` says about blocking; None if there is none."""
    for key, value in properties.items():
        answer = truth(value)
        if answer is not None and (subject := [word for word in words(key) if word not in ("is", "has")]):
            if "".join(subject) in BLOCKING:
                return answer
            if "".join(subject) in WALKABLE:
                return not answer
    return None


class Selection:
    """The names that the user gave to one option. It is false when there are none."""

    def __init__(self, option: str, names: Sequence[str]) -> None:
        self._option = option
        self._names = {_folded(name): name for name in ([names] if isinstance(names, str) else names)}
        self._offered: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._names)

    def takes(self, labels: Iterable[str]) -> bool:
        """Whether a thing that goes by these labels was chosen, in any case."""
        if not self._names:
            return False
        folded = {_folded(label): label for label in labels if label}
        self._offered.update(folded)
        return not self._names.keys().isdisjoint(folded)

    def require_all_found(self, place: Place, kind: str) -> None:
        """Refuse a name that nothing went by, after everything has been offered to `takes`."""
        for key, name in self._names.items():
            if key not in self._offered:
                close = difflib.get_close_matches(key, self._offered, 1)
                known = some(map(repr, self._offered.values()), 20) or "none"
                hint = f"did you mean {self._offered[close[0]]!r}?" if close else f"there are: {known}"
                raise place.error(f"--{self._option} {name!r} matches no {kind}; {hint}")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
