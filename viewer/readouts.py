"""What the panels say."""

from __future__ import annotations

import dataclasses
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..components import ALL_LAYERS, NavAgent, NavState, Obstacle
from ..ecs import Name, World
from . import palette
from .layers import LAYERS, key_of
from .palette import MUTED, TEXT, Colour

if TYPE_CHECKING:
    from .painter import Painter

_MOST_SYSTEMS = 14
_ROW_LENGTH = 32
_SHOWN_STATE = ("state", "spawned", "count")  # of the fields that systems keep, those that mean something


class Row(NamedTuple):
    """A line of a panel. A heading has room above it, and `dot` is the colour of a bullet."""

    left: str
    right: str = ""
    colour: Colour = TEXT
    dot: Colour | None = None
    heading: bool = False


def heading(text: str, right: str = "") -> Row:
    """The row that opens a section."""
    return Row(text, right, MUTED, heading=True)


def status(painter: Painter, title: str, pace: str, frame_rate: float) -> list[Row]:
    """The clock, the counts, each system's time and the layers."""
    world = painter.world
    return [
        Row(shorten(title, 16), pace, palette.WARNING if pace == "paused" else TEXT, heading=True),
        Row("press ? for the keys", colour=MUTED),
        Row("tick", f"{world.tick:,}"),
        Row("time", f"{world.time:,.1f} s"),
        Row("frames a second", f"{frame_rate:.0f}"),
        Row("entities", f"{len(world.rows()):,}"),
        Row("obstacles", f"{len(world.rows(Obstacle)):,}"),
        *_states(world),
        *_timings(world),
        *_graph(painter),
        heading("Layers", "key"),
        *(_layer(name, name in painter.layers) for name in LAYERS),
    ]


def inspection(world: World, selected: set[int]) -> list[Row]:
    """The components of the first selected entity."""
    entity = min(selected, default=0)
    if not world.alive(entity):
        return []
    number = f"#{entity}" if world.has(entity, Name) else ""  # a nameless entity's path is its number
    beside = f"and {len(selected) - 1:,} more" if len(selected) > 1 else number
    rows = [Row(shorten(world.path(entity), 18), beside, heading=True)]
    for component in world.components(entity):
        if not isinstance(component, Name):
            rows += _component(component)
    return rows


def describe(value: object) -> str:
    """A value in few characters."""
    if isinstance(value, Enum):
        return value.name.lower().replace("_", " ")
    if isinstance(value, float):
        return f"{round(value, 2) + 0.0:.10g}" if abs(value) >= 0.1 else f"{value + 0.0:.2g}"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"{len(value)} points" if value.shape[1:] == (2,) else f"array {value.shape}"
    if isinstance(value, tuple | list):
        return ", ".join(map(describe, value[:_ROW_LENGTH]))
    return getattr(value, "__name__", None) or str(value)


def shorten(text: str, most: int) -> str:
    """One line of at most so many characters."""
    line = " ".join(text[: 2 * most].split())
    return line if len(line) <= most else line[: most - 1] + "…"


def _component(component: object) -> list[Row]:
    """A row for each field; or one row in all, where the values speak for themselves."""
    title = shorten(type(component).__name__, 20)
    values = {name: describe(getattr(component, name, None)) for name in _field_names(component)}
    if values.get("layers") == str(ALL_LAYERS):
        values["layers"] = "all"
    if isinstance(component, NavAgent) and isinstance(component.target, int):
        values["target"] = f"#{component.target}"
    if len(values) < 2 or list(values) == ["x", "y"]:
        return [Row(title, shorten(", ".join(values.values()), _ROW_LENGTH - len(title)), palette.AGENT)]
    fields = [
        Row(f"   {shorten(name, 16)}", shorten(text, _ROW_LENGTH - len(name[:16])))
        for name, text in values.items()
    ]
    return [Row(title, colour=palette.AGENT), *fields]


def _field_names(component: object) -> list[str]:
    if not dataclasses.is_dataclass(component):
        return [name for name in getattr(component, "__dict__", ()) if not name.startswith("_")]
    built_in = type(component).__module__.startswith(NavAgent.__module__.rpartition(".")[0])
    fields = dataclasses.fields(component)
    return [field.name for field in fields if field.init or not built_in or field.name in _SHOWN_STATE]


def _states(world: World) -> list[Row]:
    rows = world.rows(NavAgent)
    counts = np.bincount(world.column(NavAgent)["state"][rows], minlength=len(NavState))
    return [
        heading("Agents", f"{len(rows):,}"),
        *(
            Row(describe(each), f"{counts[each]:,}", dot=palette.STATES[each])
            for each in NavState
            if counts[each]
        ),
    ]


def _timings(world: World) -> list[Row]:
    timings = world.timings
    slowest = sorted(timings, key=timings.__getitem__)[-_MOST_SYSTEMS:]
    return [
        heading("Systems", f"{sum(timings.values()) * 1e3:.2f} ms"),
        *(
            Row(shorten(name.replace("System", "") or name, 20), f"{seconds * 1e3:.2f}")
            for name, seconds in timings.items()
            if name in slowest
        ),
    ]


def _graph(painter: Painter) -> list[Row]:
    if not (graph := painter.graph):
        return []
    layers = "" if painter.nav_layers == 1 else f", layers {painter.nav_layers}"
    return [
        heading("Graph", f"radius {painter.radius:g}{layers}"),
        Row("edges", f"{len(graph.edges):,}"),
        Row("last added", f"{graph.added:,}", dot=palette.GOOD),
        Row("last dropped", f"{graph.dropped:,}", dot=palette.BAD),
    ]


def _layer(name: str, shown: bool) -> Row:
    return Row(name, key_of(name), TEXT if shown else MUTED, palette.AGENT if shown else palette.GROUND)
