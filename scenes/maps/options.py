"""Checking the options that only some formats follow."""

from collections.abc import Sequence

from .model import MapOptions
from .report import Place, Report, brief

METRES = {
    "mm": 0.001,
    "cm": 0.01,
    "dm": 0.1,
    "m": 1.0,
    "km": 1000.0,
    "in": 0.0254,
    "ft": 0.3048,
    "yd": 0.9144,
}

_PARTICULAR = ("level", "unit", "wall_width", "open_rooms", "smooth")
_LARGEST = 1e6


def check_options(options: MapOptions, uses: Sequence[str], report: Report) -> None:
    """Refuse a length that is none, and warn of an option that a reader does not use."""
    place, given = Place(report.file), options.given()
    unit_of(options, place)
    for key, least in (("wall_width", 1 / _LARGEST), ("smooth", 0)):
        if key in given and not (isinstance(given[key], int | float) and least <= given[key] <= _LARGEST):
            raise place.error(f"{_flag(key)} must be from {least:g} to {_LARGEST:g}, not {brief(given[key])}")
    for key in (key for key in _PARTICULAR if key in given and key not in uses):
        report.warn(f"{_flag(key)} has no effect on this kind of map")


def unit_of(options: MapOptions, place: Place) -> float | None:
    """The metres to one unit of the file, if the options say."""
    if options.unit is None:
        return None
    try:
        metres = METRES.get(str(options.unit).strip().lower()) or float(options.unit)
    except (TypeError, ValueError):
        metres = 0.0
    if not 1 / _LARGEST <= metres <= _LARGEST:
        raise place.error(
            f"--unit takes {', '.join(METRES)} or a length in metres, not {brief(options.unit)}"
        )
    return metres


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")
