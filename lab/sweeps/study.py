"""What a sweep runs, and the row that one run gives."""

import copy
import itertools
import json
import statistics
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...ecs import World
from ...scenes import Outcome, Scene, SceneError, measurements, run_world
from ...scenes.registry import Setup, setup_named
from ...scenes.scene import pack_scene, unpack_scene
from ..checks import whole

Row = dict[str, Any]
Build = Callable[[dict[str, Any], int], World]
Measure = Callable[[World], Any]

TRAVEL = {
    "travel_min": min,
    "travel_median": statistics.median,
    "travel_mean": statistics.fmean,
    "travel_max": max,
}
RESULTS = {"ticks": int, "time": float, "finished": bool, "agents": int, "arrived": int}
RESULTS |= dict.fromkeys(TRAVEL, float) | {"checksum": str}
OWN_COLUMNS = ("run", "seed", *RESULTS, "error", "sweep")


class Run(NamedTuple):
    """One combination of parameters with one seed."""

    number: int
    parameters: dict[str, Any]
    seed: int

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in self.parameters.items()]
        return f"run {self.number} ({', '.join([*settings, f'seed {self.seed}'])})"


class Failure(NamedTuple):
    """Why a run gave no results: in one line, and with the traceback if there is one."""

    cause: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """The failure that an exception stands for."""
        cause = " ".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())])
        details = "" if isinstance(error, SceneError) else "".join(traceback.format_exception(error))
        return cls(" ".join(cause.split()), details)


def list_runs(parameters: Mapping[str, Iterable[Any]], seeds: int | Iterable[int]) -> list[Run]:
    """Every combination. The first parameter changes slowest, and the seed fastest."""
    if not isinstance(parameters, Mapping):
        raise TypeError(f"parameters must map each name to a list of values, got {parameters!r}")
    seeds = range(whole(seeds, "seeds", least=1)) if not isinstance(seeds, Iterable) else seeds
    axes = [_axis(values, f"parameter {name!r}") for name, values in parameters.items()]
    combinations = itertools.product(*axes, [whole(seed, "a seed") for seed in _axis(seeds, "seeds")])
    return [
        Run(number, dict(zip(parameters, values, strict=True)), seed)
        for number, (*values, seed) in enumerate(combinations)
    ]


def _axis(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{what} needs a list of values, such as [{values!r}]")
    if isinstance(values, set | frozenset):
        raise TypeError(f"{what} needs its values in an order, so give a list and not a set")
    values, seen = [value.tolist() if isinstance(value, np.generic) else value for value in values], set()
    if not values:
        raise ValueError(f"{what} has no values")
    for value in values:
        text = json.dumps(plain(value, what))
        if text in seen:
            raise ValueError(f"{what} has the value {value!r} twice")
        seen.add(text)
    return values


def plain(value: Any, what: str) -> Any:
    """A value as a row holds it: a number, a text, true or false, None, or lists and dicts of those."""

    def unwrap(item: Any) -> Any:
        if isinstance(item, np.ndarray | np.generic):
            return item.tolist()
        raise TypeError(f"{what} has a value that a table cannot hold: {item!r}; use numbers, text or lists")

    return json.loads(json.dumps(value, default=unwrap))


class SceneBuilder:
    """A scene as a `build(parameters, seed)` that holds all that was read for it, and so needs no file."""

    def __init__(self, scene: Scene) -> None:
        self.content = pack_scene(scene)
        self._scene: Scene | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {"content": self.content, "_scene": None}

    def __call__(self, parameters: dict[str, Any], seed: int, setup: Setup | str | None = None) -> World:
        if self._scene is None:
            self._scene = unpack_scene(self.content, "the scene")
        # The next run most likely differs in its seed alone, and then shares this one's zone and graph.
        self._scene = self._scene.with_parameters(parameters)
        return self._scene.build(seed, setup)


@dataclass
class Study:
    """How each run of a sweep is built, ended and measured."""

    build: Build | SceneBuilder
    setup: Setup | str | None
    ticks: int | None
    limit: int
    until: Callable[[World], object] | None
    measures: dict[str, Measure] = field(default_factory=dict)

    def perform(self, run: Run) -> Row | Failure:
        """The results and measures of a run, or what stopped it."""
        try:
            world = self._world(run)
            outcome = run_world(world, self.ticks, limit=self.limit, until=self.until)
            measured = {
                name: plain(measure(world), f"measure {name!r}") for name, measure in self.measures.items()
            }
            return _results(world, outcome) | measured
        except (Exception, SystemExit) as error:
            return Failure.of(error)

    def _world(self, run: Run) -> World:
        parameters = copy.deepcopy(run.parameters)
        if isinstance(self.build, SceneBuilder):
            return self.build(parameters, run.seed, self.setup)
        world = self.build(parameters, run.seed)
        if not isinstance(world, World):
            raise TypeError(f"build(parameters, seed) must return a World, got {world!r}")
        if self.setup is not None:
            (setup_named(self.setup) if isinstance(self.setup, str) else self.setup)(world)
        return world


def _results(world: World, outcome: Outcome) -> Row:
    # Times are whole numbers of ticks; rounding takes off what adding them up has put on.
    times = outcome.travel_times
    travel = {name: round(summary(times), 9) if times else None for name, summary in TRAVEL.items()}
    known = {**vars(outcome), **travel, "time": round(float(world.time), 9)}
    found = measurements(world).items()
    figures = {f"{path}.{name}": value for path, each in found for name, value in each.items()}
    return {name: known[name] for name in RESULTS} | figures
