"""How every command ends when something goes wrong."""

import os
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any

import click

from .process import clean_ending, escape_what_cannot_be_encoded

BAD_INPUT = 2
INTERRUPTED = 130


class Refusal(click.ClickException):
    """Bad input, or an output that cannot be written: one message and no traceback."""

    exit_code = BAD_INPUT


class Wayfold(click.Group):
    """A group whose commands may simply raise `ValueError` or `OSError`.

    An error raised by a plugin's own code keeps its traceback, which its author needs.
    """

    def main(self, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        escape_what_cannot_be_encoded()
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with clean_ending(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: click.echo(f"Warning: {message}", err=True)
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except Exception as error:
            if not _is_bad_input(error) or _from_plugin(error, ctx.meta.get("plugins", ())):
                raise
            message = _message(error)
            if "is registered as" in message and not ctx.meta.get("plugins"):
                message += " (if it is your own, give its file with --plugin)"
            raise Refusal(message) from error


def _is_bad_input(error: BaseException) -> bool:
    """Whether this is a refusal, or one of Wayfold's own errors. Click sees to a closed pipe."""
    if isinstance(error, ValueError | OSError):
        return not isinstance(error, BrokenPipeError)
    return type(error).__module__.startswith("wayfold.")


def _message(error: Exception) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error) + "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
    if error.filename is None:
        _abandon_standard_output()
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror


def _abandon_standard_output() -> None:
    """If standard output is what failed, keep Python from failing on it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _from_plugin(error: BaseException | None, plugins: list[Path]) -> bool:
    """Whether an error, or its cause, passed through a plugin or a module of the user's beside it."""
    if error is None:
        return False
    for frame, _ in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "").partition(".")[0]
        file = Path(frame.f_code.co_filename)
        for plugin in plugins:
            beside = plugin.parent / module
            if file == plugin or (
                module != "wayfold" and (beside == file.with_suffix("") or beside in file.parents)
            ):
                return True
    return _from_plugin(error.__cause__, plugins)
