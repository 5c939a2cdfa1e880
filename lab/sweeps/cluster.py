"""Runs on a Dask cluster."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from typing import Any

import cloudpickle
import distributed

from .parcel import Parcel, work
from .study import Failure, Row, Run


def on_cluster(
    scheduler: Any, parcel: Parcel, runs: list[Run], tell: Callable[[str], None]
) -> Generator[tuple[Run, Row | Failure], None, None]:
    """Each run with its results, as they finish. Dask gives the runs of a lost worker to another."""
    with _connected(scheduler) as client, _telling_of_losses(client, tell):
        if not client.nthreads():
            tell("The cluster has no workers yet; waiting for one.")
        # As the result of a task, the parcel can be made again when the workers that held it are lost.
        shared = client.submit(cloudpickle.loads, cloudpickle.dumps(parcel), key=f"parcel-{parcel.key}")
        suspects = []
        for run, result in _gather(client, shared, runs, f"run-{parcel.key}"):
            if isinstance(result, distributed.KilledWorker):
                suspects.append(run)
            else:
                yield run, result
        # Dask blames all that a worker held when it died. Only a run that kills on its own is at fault.
        for suspect in suspects:
            for run, result in _gather(client, shared, [suspect], f"retry-{parcel.key}"):
                killed = isinstance(result, distributed.KilledWorker)
                yield run, Failure("its worker died each time that it was tried") if killed else result


@contextlib.contextmanager
def _connected(scheduler: Any) -> Iterator[distributed.Client]:
    """A client for a scheduler's address or a cluster object. One that is given stays open."""
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield client


def _gather(
    client: distributed.Client, parcel: Any, runs: list[Run], prefix: str
) -> Iterator[tuple[Run, Any]]:
    by_key = {f"{prefix}-{run.number}": run for run in runs}
    # Runs go as bytes, or Dask would take a text among their parameters for the name of a task.
    tasks = client.map(_work, [cloudpickle.dumps(run) for run in runs], key=list(by_key), parcel=parcel)
    pending = {future.key: future for future in tasks}
    finished = distributed.as_completed(tasks, loop=client.loop)
    del tasks
    try:
        for future in finished:
            try:
                result = future.result()
            except distributed.KilledWorker as error:
                result = error
            except CancelledError as error:
                raise ConnectionError("the cluster has gone; the same sweep will go on from here") from error
            except Exception as error:
                result = Failure.of(error)
            pending.pop(future.key).release()
            yield by_key[future.key], result
    finally:
        for future in pending.values():
            future.release()


def _work(run: bytes, parcel: Parcel) -> Row | Failure:
    return work(parcel, cloudpickle.loads(run))


@contextlib.contextmanager
def _telling_of_losses(client: distributed.Client, tell: Callable[[str], None]) -> Iterator[None]:
    def hear(event: tuple[float, Any]) -> None:
        news = event[1]
        if isinstance(news, dict) and news.get("action") == "remove-worker" and not news.get("expected"):
            tell(f"The worker at {news.get('worker')} is lost; its runs go to another.")

    client.subscribe_topic("all", hear)
    try:
        yield
    finally:
        with contextlib.suppress(Exception):  # The scheduler may be what was lost.
            client.unsubscribe_topic("all")
