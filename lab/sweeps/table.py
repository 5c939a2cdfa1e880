"""The rows of a sweep, and the CSV file that keeps them through a kill."""

import contextlib
import csv
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from ...scenes.measuring import FIGURES
from ...scenes.output import write_atomically
from ...scenes.spelling import shown
from ...scenes.trace import as_plain_text
from .identity import difference
from .study import OWN_COLUMNS, RESULTS, Failure, Row, Run, plain

_ADVICE = "give the output another name, or delete this file"


class Table:
    """A row for each run that is over. With a file, each is on the disk before `add` returns.

    The figures that the worlds themselves measure get their columns as they come, before `error`.
    """

    def __init__(self, runs: list[Run], measures: Iterable[str], mark: str) -> None:
        self._runs, self._mark = runs, mark
        self._parameters = [
            f"parameter_{name}" if name in OWN_COLUMNS else name for name in runs[0].parameters
        ]
        self.columns = ["run", *self._parameters, "seed", *RESULTS, *measures, "error", "sweep"]
        for name in self.columns:
            if not isinstance(name, str) or not name or not name.isprintable():
                raise ValueError(f"a parameter or a measure needs a printable name, got {name!r}")
            if self.columns.count(name) > 1:
                raise ValueError(f"two columns would be called {name!r}; give the measure another name")
        self._fixed = list(self.columns)
        self._rows: dict[int, Row] = {}
        self._path: Path | None = None

    def rows(self) -> list[Row]:
        """The rows so far, in the order of their runs."""
        return [self._rows[number] for number in sorted(self._rows)]

    def missing(self) -> list[Run]:
        """The runs that have no row."""
        return [run for run in self._runs if run.number not in self._rows]

    def add(self, run: Run, result: Row | Failure) -> None:
        """Enter what came of a run."""
        outcome = {"error": result.cause} if isinstance(result, Failure) else result
        if self._widen(outcome) and self._path:
            self._write(self._path)
        row = dict.fromkeys(self.columns) | self._start_of(run) | outcome
        if self._path:
            with _naming(self._path), self._path.open("ab") as file:
                file.write(_line(row.values()))
                file.flush()
                os.fsync(file.fileno())
        self._rows[run.number] = row

    @contextlib.contextmanager
    def kept_in(self, path: Path) -> Iterator[None]:
        """Take up the results that a file has, and add to it. If all goes well, it is left in order."""
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise ValueError(
                f"{path}: the output must be an ordinary file, so that the sweep can go on from it"
            )
        with _sole_use(path):
            if path.exists():
                self._read(path)
            self._write(path)
            self._path = path
            yield
            self._write(path)

    def _widen(self, names: Iterable[str]) -> bool:
        """Have a column for each of some names, and say whether any is new."""
        if not (new := set(names) - set(self.columns)):
            return False
        figures = sorted({*new, *self.columns} - set(self._fixed))
        self.columns = [*self._fixed[:-2], *figures, *self._fixed[-2:]]
        self._rows = {number: dict.fromkeys(self.columns) | row for number, row in self._rows.items()}
        return True

    def _start_of(self, run: Run) -> Row:
        values = zip(self._parameters, plain(list(run.parameters.values()), "a parameter"), strict=True)
        return {"run": run.number, **dict(values), "seed": run.seed, "sweep": self._mark}

    def _write(self, path: Path) -> None:
        with write_atomically(path) as file:
            file.write(_line(self.columns))
            file.writelines(_line(row.values()) for row in self.rows())

    def _read(self, path: Path) -> None:
        """Take the rows of the runs that went well, but not one that was cut off."""
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = ((number, line) for number, line in enumerate(file, 1) if line.strip(", \n"))
            _, header = next(lines, (0, None))
            names = [] if header is None else [_value(cell) for cell in _cells(header)]
            self._widen(
                name for name in names if isinstance(name, str) and name.rpartition(".")[2] in FIGURES
            )
            if header is not None and names != self.columns:
                raise ValueError(
                    f"{path}: this file has other columns, so it is from a different sweep or was saved in "
                    f"another form; {_ADVICE}"
                )
            for number, line in lines:
                cells = _cells(line)
                if line.endswith("\n") or cells[-1:] == [self._mark]:
                    try:
                        self._take(cells)
                    except ValueError as error:
                        raise ValueError(f"{path}: line {number}: {error}; {_ADVICE}") from None

    def _take(self, cells: list[str]) -> None:
        if len(cells) != len(self.columns):
            raise ValueError(f"it has {len(cells)} cells and not {len(self.columns)}")
        row = dict(zip(self.columns, map(_value, cells), strict=True))
        if row["sweep"] != self._mark:
            raise ValueError(f"this row is from a different sweep, with {difference(self._mark, cells[-1])}")
        number = row["run"]
        if type(number) is not int or not 0 <= number < len(self._runs):
            raise ValueError(f"this sweep has no run {shown(number)}")
        if row["error"] is not None:
            return
        for name, value in self._start_of(self._runs[number]).items():
            if row[name] != value and _cell(row[name]) != _cell(value):
                raise ValueError(
                    f"{name} should be {shown(value)} in run {number}, but is {shown(row[name])}"
                )
            row[name] = value
        for name, kind in RESULTS.items():
            row[name] = float(row[name]) if kind is float and type(row[name]) is int else row[name]
            if type(row[name]) is not kind and not (name.startswith("travel") and row[name] is None):
                raise ValueError(f"{name} cannot be {shown(row[name])}")
        self._rows[number] = row


@contextlib.contextmanager
def _sole_use(path: Path) -> Iterator[None]:
    """Keep a second sweep from writing the same file. The lock ends with its process, however that ends."""
    real = Path(os.path.realpath(path))
    lock = filelock.FileLock(real.with_name(f".{real.name[:200]}.lock"))
    with _naming(path):
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise ValueError(f"{path}: another sweep is writing this file now") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _line(values: Iterable[Any]) -> bytes:
    return (",".join(_quoted(_cell(value)) for value in values) + "\n").encode()


def _quoted(cell: str) -> str:
    """A cell as CSV has it. One with a semicolon is in quotes too, since many spreadsheets split there."""
    return '"' + cell.replace('"', '""') + '"' if any(mark in cell for mark in ',;"') else cell


def _cells(line: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), len(line)))
    return next(csv.reader([line]))


def _cell(value: Any) -> str:
    """A value as JSON, but text is bare unless it would then read back as something else, or span lines."""
    if value is None:
        return ""
    if isinstance(value, str) and value.isprintable() and _value(as_plain_text(value)) == value:
        return as_plain_text(value)
    return json.dumps(value)


def _value(cell: str) -> Any:
    if cell.startswith("'") and as_plain_text(cell[1:]) == cell:
        return cell[1:]
    try:
        return json.loads(cell.lower() if cell.lower() in ("true", "false") else cell)
    except (ValueError, RecursionError):
        return cell or None
