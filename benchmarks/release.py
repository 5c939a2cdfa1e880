"""The last release, taken from git and run in a process of its own, so that any row can be set against it.

The work is a function of this package that takes the bench first. The other process imports that function's
module too, so the module must import without names that the release lacks.
"""

import io
import multiprocessing
import os
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from .harness import ROOT, Missing, attempt, with_peak_memory
from .table import versus

COMMIT = "05d70a8"
RELEASE = "0.1.0"
FOLDERS = ("ai", "cli", "components", "ecs", "lab", "nav", "scenes", "systems", "viewer")

_held = {}  # in the release's process, what `make` gave


def against_release(bench, work, rounds, make, *arguments, times=None, notes=""):
    """A row for the runner that `make(bench, *arguments)` gives, here and in the release by turns."""
    with in_release(bench, make, *arguments) as theirs:
        our_time, their_time = bench.race(rounds, make(bench, *arguments), theirs)
    return versus(work, our_time, RELEASE, their_time, times=times, notes=notes)


@contextmanager
def in_release(bench, make, *arguments):
    """A stand-in for the function that `make(bench, *arguments)` gives in the release, or a `Missing`."""
    process = attempt(_start, bench)
    if isinstance(process, Missing):
        yield process
        return
    with process:
        process.submit(_hold, make, bench, *arguments).result()
        yield lambda *given: process.submit(_call, *given).result()


def apart_in_release(bench, work, *arguments):
    """`bench.apart` in the release. Raises `Missing`."""
    with _start(bench) as process:
        return process.submit(with_peak_memory, work, bench, *arguments).result()


def release_environment(bench):
    """The environment in which a new `python -P` imports the release. Raises `Missing`."""
    return os.environ | {"PYTHONPATH": str(_extracted(bench))}


def _start(bench):
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _import_from, (_extracted(bench),))


def _import_from(folder):
    if "wayfold" in sys.modules:
        raise RuntimeError("the main script imported wayfold: run the benchmarks as python -m benchmarks")
    sys.path.insert(0, str(folder))


def _hold(make, *arguments):
    _held["runner"] = make(*arguments)


def _call(*arguments):
    return _held["runner"](*arguments)


def _extracted(bench):
    """A folder with the release in it, as the package `wayfold`."""
    if bench.tiny:
        raise Missing("a tiny run compiles no release")
    folder = bench.build / f"release-{COMMIT}"
    if not folder.exists():
        archive = _archive()
        bench.build.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=bench.build) as drafts:
            draft = Path(drafts, "release")
            archive.extractall(draft / "wayfold")
            (draft / "wayfold" / "__init__.py").touch()  # A plain package hides the installed namespace.
            draft.rename(folder)
    return folder.resolve()


def _archive():
    command = ["git", "archive", "--format=zip", COMMIT, *FOLDERS]
    try:
        done = subprocess.run(command, cwd=ROOT, capture_output=True)
    except FileNotFoundError:
        raise Missing("git is not installed") from None
    if done.returncode:
        raise Missing(f"git has no commit {COMMIT} here: the benchmarks need a clone with its whole history")
    return zipfile.ZipFile(io.BytesIO(done.stdout))
