"""The HTML page: one file that needs nothing else."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ioukit.io.output import Writer, write_together
from ioukit.io.sources import existing
from ioukit.report import figures, grids, overview, scores
from ioukit.report.gallery.cards import Gallery, gallery_of, images_of
from ioukit.report.gallery.error_maps import error_map_writers, write_text
from ioukit.report.palette import THEMED, colour_of
from ioukit.results.headline import formatted
from ioukit.results.result import Result
from ioukit.types.errors import OptionError
from ioukit.types.text import counted, listed, printable

FILE_NAME, MAPS_FOLDER = "report.html", "error-maps"

_SUBJECTS = {
    "semantic": "Class maps",
    "instance": "Objects",
    "detection": "Detection",
    "froc": "FROC",
    "panoptic": "Panoptic segmentation",
    "transcripts": "Molecules in cells",
    "curve": "Curves",
}
_OUTLINES = "Reference objects are filled and predicted ones outlined, each by its fate."
_HOW_TO_READ = {
    "instance": _OUTLINES,
    "panoptic": _OUTLINES,
    "detection": "Reference boxes are dashed. Detections from score {score:g} on are solid.",
    "froc": "All candidates are drawn, whatever their scores.",
    "transcripts": "Each pixel has the fate of a molecule that lies in it.",
    "curve": "Each shows its worst curve.",
}


def write_report(
    result: Result,
    path: str | os.PathLike[str],
    *,
    images: str | os.PathLike[str] | None = None,
    pictures: bool = True,
    error_maps: bool = False,
) -> Path:
    """Write the page to a file that ends in `.html`, or as `report.html` into a folder.

    `images` is a folder of the cases' images, to draw the errors on. `pictures=False` leaves the
    gallery out. `error_maps` also writes each case's errors as a label image, beside the page.

    >>> write_report(evaluate_semantic([[0, 1, 1]], [[0, 1, 0]]), "results").name
    'report.html'
    """
    target, record = Path(path), result._record
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        target /= FILE_NAME
    if images is not None and not pictures:
        raise OptionError("--images serves the pictures, which --no-pictures leaves out.")
    shown = images_of(record, None if images is None else existing(images)) if pictures else None
    writers: dict[Path, Writer] = {}
    if error_maps:
        writers = error_map_writers(record, target.with_name(MAPS_FOLDER))
    writers[target] = partial(write_text, render(result, shown))
    write_together(writers, [*record.input_files(), *(shown or {}).values()])
    return target


def render(result: Result, images: dict[str, Path] | None) -> str:
    """Without `images`, not even an empty dictionary of them, there are no pictures."""
    record, by_case = result._record, scores.scores_by_case(result)
    gallery = Gallery(notes=["The pictures were left out on request."])
    if images is not None:
        gallery = gallery_of(result, by_case, images)
    links = {choice.case: f"case-{choice.case}" for choice, _ in gallery.cards}
    environment = _environment()
    script = environment.get_template("report.js").render()
    return environment.get_template("page.html").render(
        result=result,
        record=record,
        subject=_SUBJECTS[result.task],
        title=f"{listed(result.models, 3)} on {counted(len(record.evidence.cases), 'case')}",
        tiles=overview.tiles(record),
        sentences=list(overview.sentences(record)),
        cautions=[*result.findings, *overview.undefined_values(record), *result.warnings],
        class_grids=list(_class_grids(result)),
        class_figures=figures.figures(figures.OF_CLASSES, result),
        task_figures=figures.figures(figures.OF_TASKS, result),
        task_grids=list(_task_grids(result)),
        gallery=gallery,
        how_to_read=_HOW_TO_READ.get(result.task, "").format_map(record.settings),
        by_case=by_case,
        side_by_side=None,
        methods="",
        case_grid=grids.case_grid(record, by_case, links),
        metrics=list({request.metric.id: request.metric for request in record.requests}.values()),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _class_grids(result: Result) -> Iterator[grids.Grid]:
    record = result._record
    if by_class := grids.class_grid(record):
        yield by_class
    if whole := [r for r in record.requests if not scores.class_rows(record, r)]:
        if (overall := grids.overall_grid(record, whole)).lines:
            yield overall


def _task_grids(result: Result) -> Iterator[grids.Grid]:
    for name, caption in result._record.captions.items():
        table = result.table(name)
        alone = len(result.models) == 1 and table[table.columns[1]].dtype == object
        yield grids.plain_grid(table, caption + ".", ["model"] * alone)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ioukit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.filters |= {"number": formatted, "code_spans": _code_spans, "tint": _tint}
    return environment


def _shown(value: Any) -> Any:
    """Escaping leaves control characters, and one of those can reverse a line."""
    return printable(value) if type(value) is str else value


def _code_spans(text: str, code: str = "[^`]*") -> Markup:
    """Our own words mark code with backticks. Among users' names, `code` says what to expect."""
    parts = re.split(f"`({code})`", printable(text))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if k % 2 else part for k, part in enumerate(parts)
    )


def _tint(model: int) -> str:
    colour = colour_of(model)
    return f"var(--{THEMED[colour]})" if colour in THEMED else colour
