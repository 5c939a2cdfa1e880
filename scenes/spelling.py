"""The wording of errors about names and values."""

import difflib
import reprlib
from collections.abc import Iterable

_MOST_LISTED = 16

_short = reprlib.Repr()
_short.maxstring = 60
_short.maxlevel = 3


def shown(value: object) -> str:
    """A value as a message quotes it, cut short if it is long."""
    return _short.repr(value)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is likely a misspelling of, if any."""
    choices = {choice.lower(): choice for choice in known}
    close = difflib.get_close_matches(str(name)[:200].lower(), choices, n=1, cutoff=0.7)
    return choices[close[0]] if close else None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that there is no `kind` called `name`, and offer the likely spelling or else the choices."""
    choices = sorted(set(known))
    message = f"unknown {kind} {shown(name)}"
    if close := nearest(name, choices):
        return f"{message}; did you mean {close!r}?"
    if 0 < len(choices) <= _MOST_LISTED:
        return f"{message}; the choices are {', '.join(choices)}"
    return message
