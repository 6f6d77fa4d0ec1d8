"""Plots of objects, and of the molecules in them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ioukit.report.palette import MOLECULES, MUTED, OBJECTS, colour_of
from ioukit.report.plots import canvas
from ioukit.report.sweep import sweep_of
from ioukit.results.lookup import only_model
from ioukit.results.result import Result
from ioukit.results.table import Table
from ioukit.types.arrays import Floats

_EDGES = np.arange(21) / 20
_MOST_FEATURES = 7


def iou_histogram(result: Result, ax: Axes | None = None) -> Axes:
    """Reference objects by their IoU, which is 0 for one that was missed. For detections, hits."""
    what, counts = _iou_counts(result)
    ax = canvas.prepared(ax, "IoU", what)
    for index, model in enumerate(result.models):
        ax.stairs(counts[index], _EDGES, fill=True, color=colour_of(index), alpha=0.14, lw=0)
        ax.stairs(counts[index], _EDGES, **canvas.series(index, model))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    canvas.shares(ax, "x")
    canvas.legend(ax)
    return ax


def _iou_counts(result: Result) -> tuple[str, list[Floats]]:
    if result.task == "detection":
        return "hits", [result.table("overlaps").where(model=m)["hits"] for m in result.models]
    if result.task == "transcripts":
        table = canvas.table_of(result, "transcripts", "cells")
    else:
        counted = [mark.name for mark in OBJECTS[:-1]]
        table = canvas.table_of(result, "instance", "objects").where(side="reference", fate=counted)
    ious = [table.where(model=model)["iou"] for model in result.models]
    return "reference objects", [np.histogram(own, _EDGES)[0] for own in ious]


def f1_by_iou(result: Result, ax: Axes | None = None) -> Axes:
    """Pooled F1 against the IoU that a match needs."""
    canvas.table_of(result, "instance", "objects")
    sweep = sweep_of(result._record)
    canvas.require(len(sweep.thresholds) > 1, "several thresholds, as with f1@0.1:0.95")
    ax = canvas.prepared(ax, "IoU threshold", "f1")
    for index, model in enumerate(result.models):
        f1 = sweep.rates["f1"][:, index]
        ax.plot(sweep.thresholds, f1, **canvas.series(index, model, markers=True))
    canvas.shares(ax)
    canvas.legend(ax)
    return ax


def object_fates(result: Result, ax: Axes | None = None) -> Axes:
    """The objects that were not matched, by what became of them: merges and splits among them."""
    table = canvas.table_of(result, "instance", "fates")
    fates = [mark.name for mark in OBJECTS if mark.is_error]
    bars = {r["model"]: np.array([r[fate.replace(" ", "_")] for fate in fates]) for r in table}
    label = f"objects, at IoU {result._record.settings['match_iou']:g}"
    ax = canvas.prepared(ax, label, rows=max(canvas.lines_for(len(fates), len(bars)), 10.75))
    canvas.bar_rows(ax, fates, bars, "{:,.0f}")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return ax


def feature_damage(result: Result, ax: Axes | None = None, *, model: str | None = None) -> Axes:
    """The share of the objects whose measurements stay within the tolerance, in bands of IoU."""
    record = result._record
    table = canvas.table_of(result, "instance", "damage_by_iou")
    table = table.where(model=only_model(record, model))
    tolerance = f"measured within {record.settings['feature_tolerance'] * 100:g}%"
    features = list(dict.fromkeys(table["feature"]))
    cut = f"; the first {_MOST_FEATURES} features" * (len(features) > _MOST_FEATURES)
    ax = canvas.prepared(ax, f"IoU of the pair{cut}", tolerance)
    ax.axhline(record.settings["feature_coverage"], color=MUTED, linewidth=0.8, linestyle="--")
    for index, feature in enumerate(features[:_MOST_FEATURES]):
        rows = table.where(feature=feature)
        middles = (rows["iou_from"] + rows["iou_to"]) / 2
        ax.plot(middles, rows["within"], **canvas.series(index, feature, markers=True))
    canvas.shares(ax, "x")
    canvas.shares(ax, percent=True)
    canvas.legend(ax)
    return ax


def transcript_fates(result: Result, ax: Axes | None = None) -> Axes:
    """Where the molecules end up, in percent of those in reference cells."""
    canvas.table_of(result, "transcripts", "genes")
    terms = {name: own.sum(axis=(1, 2)) for name, own in result._record.evidence.terms.items()}
    marks = [MOLECULES[k] for k in (0, 3, 1, 2)]  # Gains come last, beyond the whole.
    total = np.maximum(terms["reference_size"], 1)
    parts = {mark.name: terms[mark.name.replace(" ", "_")] / total for mark in marks}
    ax = canvas.prepared(ax, "of the molecules in reference cells", rows=1.6 * len(total))
    canvas.stacked_rows(ax, result.models, parts, [mark.colour for mark in marks])
    canvas.shares(ax, "x", percent=True)
    ax.set_xlim(0, max(1, np.sum(list(parts.values()), axis=0).max()) * 1.02)
    return ax


def transcripts_by_iou(result: Result, ax: Axes | None = None, *, model: str | None = None) -> Axes:
    """The fates of a cell's molecules against the cell's IoU."""
    table = canvas.table_of(result, "transcripts", "by_iou")
    rows: Table = table.where(model=only_model(result._record, model))
    marks = [MOLECULES[k] for k in (0, 3, 1)]
    parts = {mark.name: rows[mark.name.replace(" ", "_") + "_rate"] for mark in marks}
    ax = canvas.prepared(ax, "of their molecules", "cells by IoU", rows=9)
    titles = [f"{row['iou']} ({row['cells']:,})" for row in rows]
    canvas.stacked_rows(ax, titles, parts, [mark.colour for mark in marks])
    canvas.shares(ax, "x", percent=True)
    return ax
