"""Ctrl-C that waits for the end of a tick."""

# `signal` wraps these functions to make enums of their results, which takes longer than a small tick.
from _signal import SIGINT, default_int_handler, getsignal, signal  # type: ignore
from types import FrameType


class Interrupt:
    """Within this context the first Ctrl-C only sets `pending`, and is raised on leaving.

    A second one is raised at once, so that a system that hangs can still be stopped. A program
    that handles SIGINT itself is left alone, and so is an outer `Interrupt`.
    """

    pending = False
    _installed = False

    def __enter__(self) -> "Interrupt":
        if getsignal(SIGINT) is default_int_handler:
            try:
                signal(SIGINT, self._note)
                self._installed = True
            except ValueError:  # Only the main thread may set a handler, and only it is interrupted.
                pass
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._installed:
            signal(SIGINT, default_int_handler)
        if self.pending and error is None:
            raise KeyboardInterrupt

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self.pending:
            raise KeyboardInterrupt
        self.pending = True
