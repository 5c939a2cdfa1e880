"""The parts of the picture that can be switched on and off."""

from collections.abc import Iterable

LAYERS = ("cells", "ids", "obstacles", "areas", "links", "agents", "paths", "graph", "names", "heights")


def key_of(layer: str) -> str:
    """The digit that switches a layer."""
    return "1234567890"[LAYERS.index(layer)]


def choose_layers(usual: Iterable[str], show: Iterable[str], hide: Iterable[str]) -> set[str]:
    """The usual layers, with some more and some fewer."""
    return (set(usual) | _checked(show)) - _checked(hide)


def _checked(names: Iterable[str]) -> set[str]:
    given = {names} if isinstance(names, str) else set(names)
    for name in given.difference(LAYERS):
        raise ValueError(f"there is no layer {name!r}; the layers are {', '.join(LAYERS)}")
    return given
