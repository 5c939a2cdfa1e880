"""How every command ends when something goes wrong."""

import errno
import os
import sys
import warnings
from typing import Any

import click

BAD_INPUT = 2
INTERRUPTED = 130


class Refusal(click.ClickException):
    """Bad input, or an output that cannot be written: one message and no traceback."""

    exit_code = BAD_INPUT


class Wayfold(click.Group):
    """A group whose commands may simply raise `ValueError` or `OSError`.

    An error raised by a plugin's own code keeps its traceback, which its author needs.
    """

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: click.echo(f"Warning: {message}", err=True)
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except (ValueError, OSError) as error:
            if _passed_through(error, ctx.meta.get("plugins", ())):
                raise
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise
            raise Refusal(_message(error)) from error


def _message(error: Exception) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.filename is None:
        _abandon_standard_output()
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror


def _abandon_standard_output() -> None:
    """If standard output is what failed, keep Python from failing on it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _passed_through(error: BaseException, files: list[str]) -> bool:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename not in files:
        frames = frames.tb_next
    return frames is not None
