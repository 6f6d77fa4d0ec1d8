"""The page's figures. Each section tries all of its plots, and keeps those that apply."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from ioukit.report.palette import MUTED
from ioukit.report.plots import classes, curves, detection, models, objects, scores
from ioukit.report.plots.canvas import NothingToPlotError
from ioukit.report.svg import KEPT_ID, as_svg
from ioukit.report.sweep import Sweep, sweep_of
from ioukit.results.result import Result


@dataclass(frozen=True, slots=True)
class Entry:
    plot: Callable[..., Axes]
    title: str
    caption: str
    tasks: tuple[str, ...] = ()  # Default: any for which the plot has something to show.


@dataclass(frozen=True, slots=True)
class Figure:
    title: str
    caption: str
    plots: list[str]  # one, or one for each model
    sweep: Sweep | None = None  # what its slider shows


def _f1_with_cursors(result: Result, ax: Axes) -> Axes:
    objects.f1_by_iou(result, ax)
    for step, threshold in enumerate(sweep_of(result._record).thresholds):
        ax.axvline(threshold, color=MUTED, linewidth=1, zorder=1, gid=f"{KEPT_ID}{step}")
    return ax


OF_CLASSES = (
    Entry(scores.class_scores, "Each class", "Weakest first. Lines are 95% intervals."),
    Entry(scores.case_scores, "Each case", "The median, the quartiles and the range."),
)
OF_TASKS = (
    Entry(detection.precision_recall, "Precision and recall", "The mean over the classes."),
    Entry(detection.ap_by_iou, "AP against IoU", "A steep fall means loose outlines."),
    Entry(detection.f1_by_score, "F1 against score", "The dot marks the best score to cut at."),
    Entry(detection.error_kinds, "Kinds of error", "The AP gained by mending one kind alone."),
    Entry(classes.confusion, "Confusion", "In percent of each reference class."),
    Entry(
        classes.score_by_size,
        "Score against size",
        "Up to 300 structures as dots, and the median of all as a line.",
    ),
    Entry(
        classes.aggregations,
        "One prediction, many means",
        "Average over classes · aggregation over cases. The headline is bold.",
        ("semantic",),
    ),
    Entry(
        classes.background_drift,
        "The background's pull",
        "The same errors, with more or less correct background around them.",
    ),
    Entry(
        objects.transcript_fates,
        "Fates of the molecules",
        "Gains come from outside the reference's cells, and so go beyond 100%.",
    ),
    Entry(objects.transcripts_by_iou, "Fates against IoU", "Brackets count the cells."),
    Entry(objects.iou_histogram, "Overlap", "How closely each object is matched."),
    Entry(_f1_with_cursors, "F1 against threshold", "Move the slider for the counts."),
    Entry(objects.object_fates, "Merges, splits and misses", "The objects that have no match."),
    Entry(
        objects.feature_damage,
        "Feature damage",
        "How often a measurement survives the outline. The dashes mark the aim.",
    ),
    Entry(detection.froc, "FROC", "A band is the 95% interval at each rate."),
    Entry(curves.signals, "The worst curve", "Both signals, and their difference."),
)
OF_COMPARISONS = (
    Entry(models.differences, "Paired differences", "Lines are 95% intervals, not corrected."),
    Entry(models.rank_stability, "Rank stability", "In percent of the resampled sets of cases."),
)
OF_GROUPS = (Entry(models.subgroups, "Subgroups", "Brackets count the cases."),)
OF_HISTORIES = (
    Entry(models.history, "History", "A ring marks the best run, and ! a significant drop."),
)


def figures(entries: Iterable[Entry], result: Result, subject: Any = None) -> list[Figure]:
    """The plots take `subject` if there is one, and else the result."""
    found = []
    for entry in entries:
        if entry.tasks and result.task not in entry.tasks:
            continue
        by_model = "model" in inspect.signature(entry.plot).parameters
        each = [{"model": model} for model in result.models] if by_model else [{}]
        with suppress(NothingToPlotError):
            plots = [as_svg(entry.plot, subject or result, **options) for options in each]
            sweep = sweep_of(result._record) if entry.plot is _f1_with_cursors else None
            found.append(Figure(entry.title, entry.caption, plots, sweep))
    return found
