"""The command of any scoring task, built from the task's own options."""

import importlib
import json
import os
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from ioukit.cli.streams import emit, progress_bar, say
from ioukit.io.formats import RASTER_EXTENSIONS
from ioukit.io.models import name_paths
from ioukit.io.sources import existing
from ioukit.metrics.registry import registry_of
from ioukit.results.storage import destination
from ioukit.tasks import parsers
from ioukit.tasks.options import Options
from ioukit.types.errors import OptionError
from ioukit.types.text import flag

_EXTENSIONS = (*RASTER_EXTENSIONS, ".csv.gz", ".tsv.gz")  # those of more than one part matter
_ARGUMENTS = (
    "REF and each PRED are a file or a folder; files pair by name. Several PREDs are several "
    "models, which NAME=PATH can name."
)


def task_command(name: str, summary: str) -> click.Command:
    module = importlib.import_module(f"ioukit.tasks.{name}")
    parameters = [
        click.Argument(["reference"], metavar="REF"),
        click.Argument(["predictions"], metavar="PRED...", nargs=-1, required=True),
        *_declared(module.OPTIONS),
        click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
        click.Option(["--tables"], metavar="A,B", help="Add these further tables to the JSON."),
        click.Option(["--out"], metavar="DIR", help="Save result.npz, and each table as CSV."),
    ]
    metrics = ", ".join(metric.usage for metric in registry_of(name))
    return click.Command(
        name,
        callback=lambda **given: _run(module, **given),
        params=parameters,
        help=f"{summary}\n\n{_ARGUMENTS}",
        epilog=f"Metrics: {metrics}.",
    )


def _declared(options: type[Options]) -> list[click.Option]:
    declared = []
    for name, (spec, default) in options.specs().items():
        help = spec.help + (f" Default: {default}." if default else "")
        kind: dict[str, Any] = {"metavar": spec.metavar} if spec.metavar else {"is_flag": True}
        # Any option may be typed twice; `_given` decides what that means.
        declared.append(click.Option([flag(name)], help=help, multiple=bool(spec.metavar), **kind))
    return declared


def _given(options: type[Options], typed: dict[str, Any]) -> dict[str, Any]:
    given = {}
    for name, (spec, _) in options.specs().items():
        value = typed[name]
        if spec.metavar and not spec.repeatable and len(value) > 1:
            raise OptionError(f"{flag(name)} is given twice. Give it once; lists take commas.")
        if value:
            given[name] = value[0] if spec.metavar and not spec.repeatable else value
    return given


def _run(
    module: ModuleType,
    reference: str,
    predictions: tuple[str, ...],
    as_json: bool,
    tables: str | None,
    out: str | None,
    **typed: Any,
) -> None:
    task = module.TASK(module.OPTIONS.parse(_given(module.OPTIONS, typed)))
    existing(reference)
    models = _models(predictions)
    if tables and not as_json:
        raise OptionError("--tables adds to --json. With --out, every table is saved as CSV.")
    if out:
        _require_room(destination(out), [Path(reference), *models.values()])
    with progress_bar(not task.options.quiet) as progress:
        result = task.evaluate(Path(reference), models, progress)
    if out:
        result.save(out)
    if as_json:
        emit(json.dumps(result.to_dict(*parsers.items(tables or ""))))
    else:
        emit(repr(result))
    for warning in () if task.options.quiet else result.warnings:
        say("warning", warning)


def _models(arguments: tuple[str, ...]) -> dict[str, Path]:
    """A path that exists is a path, even with `=` in it, as in `runs/lr=0.1`."""
    split = [
        ("", text) if "=" not in text or os.path.lexists(text) else text.partition("=")[::2]
        for text in arguments
    ]
    unnamed = iter(name_paths([Path(path) for name, path in split if not name], _EXTENSIONS))
    models: dict[str, Path] = {}
    for given, path in split:
        name = given or next(unnamed)
        if name in models:
            raise OptionError(f"two models are named '{name}'. Name them apart, as NAME=PATH.")
        models[name] = existing(path)
    return models


def _require_room(out: Path, inputs: list[Path]) -> None:
    """Refuse a place that cannot work before the scoring, not after it."""
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    replaceable = nearest == out and out.suffix == ".npz"
    if not replaceable and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise OptionError(f"--out: {nearest} is not a folder that can be written to.")
    for source in inputs:
        if out.resolve().is_relative_to(source.resolve()):
            raise OptionError(f"--out {out} lies within the input {source}. Choose another place.")
