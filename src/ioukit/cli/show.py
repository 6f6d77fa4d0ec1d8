"""`ioukit show`."""

from typing import Any

import click

from ioukit.cli import output
from ioukit.results.result import Result


@click.command("show", params=[*output.printing(), output.requiring()])
@click.argument("result")
def command(result: str, require: tuple[str, ...], **form: Any) -> int:
    """Print a saved RESULT again, or test conditions on it."""
    saved = Result.load(result)
    failures = saved.unmet(*require)
    output.show(saved, **form)
    return output.status_of(failures)
