"""Writes api.md from the public names, their signatures and their docstrings: `python docs/write_api.py`."""

import enum
import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from wayfold.components import ALL_LAYERS

FOLDERS = ["ecs", "nav", "components", "systems", "ai", "scenes", "viewer", "lab", "cli"]

HEAD = """\
# API

These are the public names, each imported from its folder, as in `from wayfold.ecs import World`. They keep
working from one release to the next. Whatever this manual does not name is internal, and may change.
Types are left out: the package is annotated for pyright, and `help` gives each name's whole docstring.
"""

CONSTANTS = {
    "ALL_LAYERS": "The mask of all 32 navigation layers.",
    "LAYERS": "The names that `show` and `hide` take.",
    "NOTHING": "What a cast hit, when its way was clear.",
    "ZONE": "What a cast hit, when that was the zone's own wall.",
}

# The members that users may rely on. A class's other members are for Wayfold's own use.
MEMBERS = {
    "World": """spawn despawn alive add remove get try_get has components query find path children group
        connect disconnect emit listening add_system remove_system system try_system systems resource guard
        step step_until advance interpolated dt time stepping timings rows row column mask
        record checksum snapshot restore activate""",
    "System": "ready process state restore before_save report",
    "Recording": "of clear stop",
    "Zone": """from_polygons from_grid from_floors from_cells from_names shape bounds area eps cell_size
        cells cell_at""",
    "NavGraph": """find_path find_paths find_nearest add_obstacle remove_obstacle add_link remove_link
        add_terrain remove_terrain add_region remove_region edges copy zone radius""",
    "FreeSpace": "contains nearest cast",
    "Spawner": "finished",
    "AreaSystem": "inside areas_of",
    "NavGraphSystem": "graph check_placement",
    "PathFollowSystem": "path remaining legs finish_crossing",
    "ZoneConstraintSystem": "real_velocity",
    "Behaviour": "ready process exit loaded",
    "Me": "position get move_to wait signal until run first finish connect",
    "Scene": "zone build instantiate with_parameters",
    "Recorder": "save",
    "Viewer": "run on_key on_draw fit frame close",
    "Painter": "draw fit close",
    "Camera": "to_screen to_ground pan zoom_at fit",
    "Sketch": "lines path polygon triangles discs text",
}

# Classes that Wayfold makes and hands out, or that users only derive from: their constructors are not shown.
NOT_CALLED = "Behaviour Component Connection FreeSpace Learners Me Recording Scene Sketch System Wait Zone"


class _Shown(str):
    """A default value, as a signature should print it."""

    __repr__ = str.__str__


def summary(thing: object) -> str:
    """The first paragraph of a thing's own docstring, on one line. Empty if it has none."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if inspect.isclass(thing) and text.startswith(f"{thing.__name__}("):  # made up by `dataclass`
        return ""
    first = " ".join(text.split("\n\n")[0].split())
    return re.sub(r"(?<!\\)\|", r"\\|", first)


def _default(value: object) -> _Shown:
    known = {repr(1 / 60): "1/60", repr(ALL_LAYERS): "ALL_LAYERS"}
    text = known.get(repr(value), repr(value))
    return _Shown("..." if text.startswith("<") else text)


def call(name: str, thing: object) -> str:
    """How a thing is written: with its parameters and their defaults, if it is called."""
    if name in NOT_CALLED.split() or not callable(thing):
        return name
    if inspect.isclass(thing) and issubclass(thing, enum.Enum | Exception):
        return name
    parameters = [
        item.replace(
            annotation=item.empty,
            default=item.empty if item.default is item.empty else _default(item.default),
        )
        for item in inspect.signature(thing).parameters.values()
        if item.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def rows(module: ModuleType) -> Iterator[tuple[str, str]]:
    """(How it is written, what it is) for each public name of a module, and then for its public members."""
    for name in module.__all__:
        thing = getattr(module, name)
        about = CONSTANTS.get(name) or (summary(thing) if callable(thing) else "")
        if about and inspect.isclass(thing) and issubclass(thing, enum.Enum):
            about += " " + ", ".join(f"`{member.name}`" for member in thing) + "."
        yield call(name, thing), about
        for member in MEMBERS.get(name, "").split():
            yield call(f"{name}.{member}", getattr(thing, member)), summary(getattr(thing, member))


def page() -> str:
    """The text of api.md."""
    lines = [HEAD]
    for folder in FOLDERS:
        module = importlib.import_module(f"wayfold.{folder}")
        lines += [f"## wayfold.{folder}\n", f"{summary(module)}\n", "| Name | Meaning |", "|---|---|"]
        lines += [f"| `{written}` | {about} |" for written, about in rows(module)] + [""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
