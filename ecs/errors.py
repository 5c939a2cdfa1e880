"""The errors that a world raises, and help with wording them."""

from collections.abc import Iterable
from difflib import get_close_matches


class NotFoundError(KeyError):
    """An entity, component, system or name that was asked for is not there."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put quotes round the sentence


class SnapshotError(ValueError):
    """Something cannot be saved, or a snapshot does not fit the world that it should fill."""


class StepLimitError(TimeoutError):
    """`World.step_until` ran out of ticks."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message that offers the known word nearest to a misspelt one, if there is one."""
    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""
