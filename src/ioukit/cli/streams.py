"""The standard streams: output, messages and the progress bar."""

import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from ioukit.types.errors import IoukitError
from ioukit.types.text import printable


def emit(text: str = "") -> None:
    try:
        click.echo(text)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise IoukitError(f"the output cannot be written: {error.strerror}.") from error


def say(level: str, message: str) -> None:
    """Wrapped for a person at a terminal, and on one line for a log."""
    text = printable(f"{level}: {message}")
    if sys.stderr.isatty():
        width = max(shutil.get_terminal_size().columns, 40)
        indent = " " * (len(level) + 2)
        text = textwrap.fill(
            text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
    click.echo(text, err=True)


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[..., None] | None]:
    """A bar that disappears when the work is done. A pipe or a log gets none."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        rows = {"cases": bar.add_task("cases", total=None)}

        def report(done: int, total: int | None, unit: str = "cases") -> None:
            """A pass over a large case's blocks has a second bar while it lasts."""
            if unit not in rows:
                rows[unit] = bar.add_task(unit)
            bar.update(rows[unit], completed=done, total=total)
            if done == total and unit != "cases":
                bar.remove_task(rows.pop(unit))

        yield report
