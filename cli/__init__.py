"""The `wayfold` command.

Each command imports the rest of Wayfold only when it runs, so that `--help` answers at once.
"""

import click

from .check import check
from .convert import convert
from .group import Wayfold
from .path import path
from .render import render
from .replay import replay
from .run import run
from .sweep import sweep
from .view import view

COMMANDS = [
    run,
    path,
    check,
    view,
    render,
    convert,
    replay,
    sweep,
]


@click.group(cls=Wayfold, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wayfold")
def main() -> None:
    """Simulate agents that walk shortest paths through a changing world.

    FILE is a scene (.toml), a map from another program, or the name of a bundled scene. Try:

    \b
        wayfold run rts
    """


__all__ = ["main"]
