"""Runs on spawned processes of this machine."""

import contextlib
import os
import re
import signal
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

import loky
import psutil

from .parcel import Parcel, work
from .study import Failure, Row, Run

_parcel: Parcel  # in a worker


def on_processes(
    parcel: Parcel, runs: list[Run], workers: int | None
) -> Generator[tuple[Run, Row | Failure], None, None]:
    """Each run with its results, as they finish.

    A pool that loses a process fails all that it holds, so each worker is a pool of its own with one run.
    """
    waiting = iter(runs)
    pools: set[loky.ProcessPoolExecutor] = set()
    busy: dict[Future, tuple[Run, loky.ProcessPoolExecutor]] = {}

    def start_next(pool: loky.ProcessPoolExecutor | None = None) -> None:
        if (run := next(waiting, None)) is None:
            return
        if pool:
            with contextlib.suppress(BrokenExecutor), _ctrl_c_held():  # It may have died while it was idle.
                busy[pool.submit(_work, run)] = run, pool
                return
        pool = loky.ProcessPoolExecutor(1, initializer=_begin, initargs=(parcel, os.getpid()))
        pools.add(pool)
        with _ctrl_c_held():
            busy[pool.submit(_work, run)] = run, pool

    try:
        for _ in range(min(workers or loky.cpu_count(), len(runs))):
            start_next()
        while busy:
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                run, pool = busy.pop(future)
                error = future.exception()
                yield run, _death(error) if error else future.result()
                start_next(pool)
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=bool(busy))


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A terminal sends Ctrl-C to the workers too. One that is started in this block never hears of it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _death(error: BaseException) -> Failure:
    if not isinstance(error, BrokenExecutor):
        return Failure.of(error)
    code = re.search(r"exit codes of the workers are \{(.+?)\}", str(error))
    return Failure(f"its worker died: {code[1]}" if code else "its worker died")


def _begin(parcel: Parcel, parent: int) -> None:
    global _parcel
    _parcel = parcel
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """A sweep that is killed cannot stop its workers, so they watch for that."""
    with contextlib.suppress(psutil.NoSuchProcess):
        sweep = psutil.Process(parent)
        while sweep.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def _work(run: Run) -> Row | Failure:
    return work(_parcel, run)
