"""`wayfold run`"""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import OUTPUT, SceneInput, json_option, print_json, print_rows, scene_input, seed_option

if TYPE_CHECKING:
    from ..ecs import World
    from ..scenes import Outcome

# The same as in wayfold.scenes, which --help must not import.
TICK_LIMIT = 36_000

ticks_option = click.option(
    "--ticks", type=click.IntRange(min=0), metavar="N", help="Run exactly this many ticks."
)
limit_option = click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=TICK_LIMIT,
    show_default=True,
    metavar="N",
    help="Without --ticks, stop after this many even if the run is not over.",
)


@click.command(short_help="Run a scene without a window, and sum it up.")
@scene_input
@ticks_option
@limit_option
@seed_option
@click.option("--trace", type=OUTPUT, metavar="OUT.csv", help="Write every mover's trajectory.")
@click.option(
    "--trace-every", type=click.IntRange(min=1), default=1, metavar="N", help="Trace each Nth tick."
)
@click.option(
    "--save", type=OUTPUT, metavar="OUT", help="Save the world at the end; FILE may be such a save."
)
@click.option("--record", type=OUTPUT, metavar="OUT", help="Record the run for `wayfold replay`.")
@json_option
def run(
    source: SceneInput,
    ticks: int | None,
    limit: int,
    seed: int | None,
    trace: Path | None,
    trace_every: int,
    save: Path | None,
    record: Path | None,
    as_json: bool,
) -> None:
    """Run a scene until its schedule is over and its agents have finished."""
    from ..scenes import Recorder, run_world, save_world
    from ..scenes.output import write_atomically
    from ..scenes.trace import Trace

    world = source.world(seed)
    resaved = save and source.is_save() and save.resolve() == Path(source.file).resolve()
    source.check_outputs(world, trace, record, None if resaved else save)
    recorder = Recorder(world) if record else None
    started = time.perf_counter()
    with ExitStack() as stack:
        tracer = Trace(stack.enter_context(write_atomically(trace)), trace_every) if trace else None
        watchers = [stack.enter_context(progress(ticks)), *([tracer] if tracer else [])]
        if tracer:
            tracer.write(world)
        outcome = run_world(world, ticks, limit=limit, each_tick=lambda _: [see(world) for see in watchers])
        if tracer:
            tracer.write(world)
    seconds = time.perf_counter() - started
    if recorder and record:
        recorder.save(record)
    if save:
        save_world(world, save)
    if ticks is None and not outcome.finished:
        click.echo(f"Warning: stopped unfinished at the limit of {limit:,} ticks; see --limit", err=True)
    if as_json:
        keys = ("ticks", "agents", "arrived", "checksum", "finished")
        print_json({key: getattr(outcome, key) for key in keys} | {"time": world.time})
    else:
        _summarise(world, outcome, seconds)


@contextmanager
def progress(total: int | None) -> Iterator[Callable[[World], None]]:
    """A function to call after each tick, which moves a bar if standard error is a terminal.

    With no `total` of ticks, the bar counts the agents that have finished.
    """
    from tqdm import tqdm

    from ..scenes.running import count_trips

    layout = "{desc} {bar} {n_fmt}/{total_fmt} {unit} [{elapsed}]"
    unit = "agents done" if total is None else "ticks"
    with tqdm(total=total, unit=unit, bar_format=layout, disable=None, leave=False, miniters=0) as bar:

        def advance(world: World) -> None:
            if not bar.disable:
                bar.set_description_str(f"{world.time:.1f} s", refresh=False)
                if total is None:
                    under_way, bar.total = count_trips(world)
                    bar.n = bar.total - under_way
                bar.update(0 if total is None else 1)

        yield advance


def _summarise(world: World, outcome: Outcome, seconds: float) -> None:
    from ..components import NavAgent, NavState
    from ..scenes.origin import Origin

    name = world.resource(Origin).name or "The world"
    click.echo(f"{name} {'finished' if outcome.finished else 'stopped'} after {outcome.ticks:,} ticks")
    rows = {
        "time": f"{world.time:.2f} s simulated, in {seconds:.2f} s",
        "agents": f"{outcome.agents:,}",
        "arrived": f"{outcome.arrived:,}",
    }
    states = Counter(agent.state for _, agent in world.query(NavAgent) if agent.state != NavState.ARRIVED)
    if states:
        counts = (f"{states[state]:,} {state.name.lower().replace('_', ' ')}" for state in sorted(states))
        rows["at the end"] = ", ".join(counts)
    if times := outcome.travel_times:
        middle = statistics.median(times)
        rows["travel time"] = f"least {min(times):.2f} s, median {middle:.2f} s, most {max(times):.2f} s"
    print_rows(rows | {"checksum": outcome.checksum})
