"""A scene's [settings] and [view] tables."""

import inspect
from typing import Any

from ..systems import default_systems
from .origin import PROJECTIONS, View
from .places import Place
from .spelling import unknown
from .values import Scope

# Whatever `default_systems` takes beside the zone is a setting.
_KEYS = ("dt", *list(inspect.signature(default_systems).parameters)[1:])


def read_settings(table: Any, scope: Scope, place: Place) -> dict[str, Any]:
    """The time step and the options of the systems, with parameters filled in."""
    settings = {key: scope.resolve(value, place / key) for key, value in place.table(table, _KEYS).items()}
    if "dt" in settings and (place / "dt").number(settings["dt"]) <= 0:
        raise (place / "dt").expected("a time above zero", settings["dt"])
    if "searches_per_tick" in settings:
        settings["searches_per_tick"] = (place / "searches_per_tick").count(settings["searches_per_tick"], 1)
    if "size_classes" in settings:
        at = place / "size_classes"
        settings["size_classes"] = tuple(at.number(size, 0) for size in at.items(settings["size_classes"]))
    return settings


def read_view(table: Any, view: View, place: Place) -> View:
    """`view` with what the table says instead."""
    y_up = place.table(table, ("y_up", "projection")).get("y_up", view.y_up)
    if not isinstance(y_up, bool):
        raise (place / "y_up").expected("true or false", y_up)
    projection = (place / "projection").string(table.get("projection", view.projection))
    if projection not in PROJECTIONS:
        raise (place / "projection").error(unknown("projection", projection, PROJECTIONS))
    return View(y_up, projection)
