"""What to say when an optional package is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ImportError):
    """An optional package is not installed."""


@contextmanager
def needs_extra(extra: str, *packages: str) -> Iterator[None]:
    """Round imports of an extra's packages: if one is missing, say how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in packages:
            raise
        message = f"{error.name} is not installed; get it with: pip install 'wayfold[{extra}]'"
        raise MissingExtraError(message) from None
