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
    `acted` is called after each action.
    """

    def __init__(self, acted: Callable[[], object]) -> None:
        self._acted = acted
        self._built_in: dict[str, Binding] = {}
        self._presses: dict[str, Binding] = {}
        self._releases: dict[str, Binding] = {}
        self.down: set[str] = set()

    def bind(self, name: str, action: Callable[[], object], description: str, *, released: bool) -> None:
        """Give a key an action, in place of any that it had."""
        bindings, name = self._releases if released else self._presses, usual_name(name)
        bindings.pop(name, None)
        bindings[name] = Binding(action, description)

    def bind_built_in(self, name: str, action: Callable[[], object], description: str) -> None:
        """Give a key an action for as long as `bind` has given it none."""
        self._built_in[usual_name(name)] = Binding(action, description)

    def press(self, symbol: int, *, act: bool) -> None:
        """Note that a key has gone down, and perhaps act on it."""
        name = _name_of(symbol)
        self.down.add(name)
        if act and not _is_typed(name):
            self._act(self._bindings().get(name))

    def release(self, symbol: int) -> None:
        """Act on a key that has come up."""
        self._release(_name_of(symbol))

    def release_all(self) -> None:
        """Act as if every key had come up."""
        for name in sorted(self.down):
            self._release(name)

    def type(self, text: str) -> None:
        """Act on a typed character, unless it is one that `press` has seen to."""
        if _is_typed(text):
            self._act(self._bindings().get(text.upper()))

    def direction(self, left: str, right: str, down: str, up: str) -> tuple[float, float]:
        """Where those of four keys point on the screen that are held and have no action."""
        held = self.down - self._presses.keys() - self._releases.keys()
        return (right in held) - (left in held), (up in held) - (down in held)

    def rows(self) -> list[Row]:
        """A line of help for each description, with all its keys."""
        keys: dict[str, list[str]] = {}
        for name, binding in (*self._bindings().items(), *self._releases.items()):
            if binding.description:
                keys.setdefault(binding.description, []).append(name.title())
        return [Row(description, "  ".join(names)) for description, names in keys.items()]

    def _bindings(self) -> dict[str, Binding]:
        taken = self._presses.keys() | self._releases.keys()
        return {name: each for name, each in self._built_in.items() if name not in taken} | self._presses

    def _release(self, name: str) -> None:
        if name in self.down:
            self.down.remove(name)
            self._act(self._releases.get(name))

    def _act(self, binding: Binding | None) -> None:
        if binding:
            binding.action()
            self._acted()


def usual_name(name: str) -> str:
    """The one name of a key that has several, such as "." and "PERIOD"."""
    if not isinstance(name, str) or not (len(name) == 1 or isinstance(vars(key).get(name.upper()), int)):
        raise ValueError(f"{name!r} is not a key: give one character, or a name such as 'F5' or 'SPACE'")
    if len(name) == 1:
        return "SPACE" if name == " " else name.upper()
    return _name_of(getattr(key, name.upper()))


def _name_of(symbol: int) -> str:
    """The symbol of a letter, a digit or a sign is its character's code."""
    return chr(symbol).upper() if key.SPACE < symbol <= key.ASCIITILDE else key.symbol_string(symbol)


def _is_typed(name: str) -> bool:
    return len(name) == 1 and not (name.isascii() and name.isalpha())
