"""What a sweep says on standard error while it runs."""

import sys
from typing import Self

from tqdm import tqdm

from .study import Failure, Row, Run

_LINES = 10  # of progress in a log, which cannot show a bar


class Progress:
    """A bar on a terminal, and elsewhere a line for each tenth of the runs. Failures are told either way."""

    def __init__(self, total: int, done: int, shown: bool) -> None:
        self._total, self._done, self._shown, self._failed = total, done, shown, 0
        self._traced = False
        if shown and done:
            self.tell(f"{done:,} of {total:,} runs were done before.")
        self._bar = tqdm(total=total, initial=done, unit="run", leave=False, disable=None if shown else True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def tell(self, message: str) -> None:
        """Print a message, above the bar if there is one."""
        tqdm.write(message, file=sys.stderr)

    def count(self, run: Run, result: Row | Failure) -> None:
        """Note that a run is over. Of all the tracebacks, only the first is shown."""
        if isinstance(result, Failure):
            details = "" if self._traced else result.details
            self._traced |= bool(details)
            self.tell(f"{details}Failed: {run}: {result.cause}")
            self._failed += 1
            self._bar.set_postfix(failed=self._failed, refresh=False)
        self._done += 1
        self._bar.update()
        tenth, before = (done * _LINES // self._total for done in (self._done, self._done - 1))
        if self._shown and self._bar.disable and tenth > before:
            self.tell(f"{self._done:,}/{self._total:,} runs")
