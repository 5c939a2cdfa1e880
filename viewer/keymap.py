"""Which key does what."""

from collections.abc import Callable
from typing import NamedTuple

from pyglet.window import key

from .readouts import Row


class Binding(NamedTuple):
    """An action, and its line in the help."""

    action: Callable[[], object]
    description: str


class Keymap:
    """Keys by name: a letter, a pyglet name such as "F5" or "SPACE", or any other character.

    Digits and signs are matched by the character typed, so they work on every keyboard layout.
    """

    def __init__(self) -> None:
        self._bindings: dict[str, Binding] = {}
        self.held: set[str] = set()

    def bind(self, name: str, action: Callable[[], object], description: str = "") -> None:
        """Give a key an action, in place of any that it had."""
        name = _usual_name(name)
        self._bindings.pop(name, None)
        self._bindings[name] = Binding(action, description)

    def press(self, symbol: int) -> None:
        """Act on a key that has gone down."""
        name = key.symbol_string(symbol)
        if name in self._bindings:
            self._bindings[name].action()
        else:
            self.held.add(name)

    def release(self, symbol: int) -> None:
        """Note that a key has come up."""
        self.held.discard(key.symbol_string(symbol))

    def type(self, text: str) -> None:
        """Act on a typed character, unless it is one that `press` has seen to."""
        if text.upper() in self._bindings and not (text.isascii() and text.isalpha()):
            self._bindings[text.upper()].action()

    def direction(self, left: str, right: str, down: str, up: str) -> tuple[float, float]:
        """Where the held ones of four keys point on the screen."""
        return (right in self.held) - (left in self.held), (up in self.held) - (down in self.held)

    def rows(self) -> list[Row]:
        """A line of help for each description, with all its keys."""
        keys: dict[str, list[str]] = {}
        for name, binding in self._bindings.items():
            if binding.description:
                keys.setdefault(binding.description, []).append(name.title())
        return [Row(description, "  ".join(names)) for description, names in keys.items()]


def _usual_name(name: str) -> str:
    """The one name of a key that has several, such as "." and "PERIOD"."""
    if not isinstance(name, str) or not (len(name) == 1 or isinstance(vars(key).get(name.upper()), int)):
        raise ValueError(f"{name!r} is not a key: give one character, or a name such as 'F5' or 'SPACE'")
    if len(name) == 1:
        return "SPACE" if name == " " else name.upper()
    symbol = getattr(key, name.upper())  # that of a sign is its character's code
    return chr(symbol) if key.SPACE < symbol <= key.ASCIITILDE else key.symbol_string(symbol)
