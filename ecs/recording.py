"""A list of the signals that a world has sent, for tests."""

from typing import Any, TypeVar

from .entities import Entities

T = TypeVar("T")


class Recording(list[Any]):
    """Signals in the order emitted. `ticks` holds the tick of each."""

    def __init__(self, world: Entities, kinds: tuple[type, ...]) -> None:
        if not kinds:
            raise TypeError("record needs at least one signal class")
        self.ticks: list[int] = []
        self._world = world
        self._connections = [world.connect(kind, self._note) for kind in dict.fromkeys(kinds)]

    def of(self, kind: type[T]) -> list[T]:
        """The signals of one type."""
        return [signal for signal in self if type(signal) is kind]

    def clear(self) -> None:
        """Forget what has been recorded, and go on recording."""
        super().clear()
        self.ticks.clear()

    def stop(self) -> None:
        """Record no more."""
        for connection in self._connections:
            self._world.disconnect(connection)

    def _note(self, signal: object) -> None:
        self.append(signal)
        self.ticks.append(self._world.tick)
