"""Plots of scored detections."""

import numpy as np
from matplotlib.axes import Axes

from ioukit.report.palette import MUTED, colour_of
from ioukit.report.plots import canvas
from ioukit.results.result import Result
from ioukit.results.table import Table
from ioukit.types.errors import OptionError
from ioukit.types.text import suggestion

_MOST_FAINT_CURVES = 25
_MOST_POINTS = 1500
_RATES = (1 / 8, 8)  # false positives per scan, as the challenges show them


def precision_recall(
    result: Result, ax: Axes | None = None, *, label: int | str | None = None
) -> Axes:
    """Precision against recall: the mean over the classes, or one class by its id or name.

    For a single model with up to 25 classes, each class is drawn faintly behind the mean.
    """
    table = _of_class(canvas.table_of(result, "detection", "curves"), label)
    ax = canvas.prepared(
        ax, f"recall, at IoU {result._record.settings['match_iou']:g}", "precision"
    )
    recall = np.unique(table["recall"])
    for index, model in enumerate(result.models):
        curves = table.where(model=model)["precision"].reshape(-1, len(recall))
        if len(result.models) == 1 and 1 < len(curves) <= _MOST_FAINT_CURVES:
            ax.plot(recall, curves.T, color=MUTED, linewidth=0.7, alpha=0.35)
        if len(curves):
            ax.plot(recall, curves.mean(axis=0), **canvas.series(index, model))
    canvas.shares(ax, "x")
    canvas.shares(ax)
    canvas.legend(ax)
    return ax


def ap_by_iou(result: Result, ax: Axes | None = None, *, label: int | str | None = None) -> Axes:
    """AP against the IoU that a hit needs: the mean over the classes, or one class."""
    table = _mean_or_class(canvas.table_of(result, "detection", "by_iou"), label)
    ax = canvas.prepared(ax, "IoU threshold", "ap")
    for index, model in enumerate(result.models):
        rows = table.where(model=model)
        ax.plot(rows["threshold"], rows["ap"], **canvas.series(index, model, markers=True))
    canvas.shares(ax)
    canvas.legend(ax)
    return ax


def f1_by_score(result: Result, ax: Axes | None = None, *, label: int | str | None = None) -> Axes:
    """F1 against the lowest score that is kept, with a dot at the best of the steps."""
    table = _mean_or_class(canvas.table_of(result, "detection", "scores"), label)
    ax = canvas.prepared(ax, "lowest score kept", "f1")
    for index, model in enumerate(result.models):
        rows = table.where(model=model)
        best = np.argsort(np.nan_to_num(rows["f1"]), kind="stable")[-1:].tolist()
        ax.plot(
            rows["score"], rows["f1"], markevery=best, **canvas.series(index, model, markers=True)
        )
    canvas.shares(ax)
    canvas.legend(ax)
    return ax


def error_kinds(result: Result, ax: Axes | None = None) -> Axes:
    """The AP that each model would gain if one kind of error alone were mended."""
    table = canvas.table_of(result, "detection", "errors")
    kinds = list(dict.fromkeys(table["kind"]))
    bars = {model: table.where(model=model)["ap_cost"] for model in result.models}
    label = f"gain in ap@{result._record.settings['match_iou']:g}"
    ax = canvas.prepared(ax, label, rows=max(canvas.lines_for(len(kinds), len(bars)), 10.75))
    canvas.bar_rows(ax, kinds, bars, "{:.3f}")
    return ax


def froc(result: Result, ax: Axes | None = None) -> Axes:
    """Sensitivity against false positives per scan, in its bootstrap band if it has one."""
    table = canvas.table_of(result, "froc", "curves")
    ax = canvas.prepared(ax, "false positives per scan", "sensitivity")
    most = np.nanmax(table["fp_per_scan"], initial=0)
    low = _RATES[0] if most >= 1 or most == 0 else 2 ** np.floor(np.log2(most / 16))
    high = min(_RATES[1], low * 64)
    in_steps = result._record.settings["protocol"] == "picai"
    for index, model in enumerate(result.models):
        rows = table.where(model=model)
        x, y = (np.append(0, rows[name]) for name in ("fp_per_scan", "sensitivity"))
        rates = np.geomspace(low, high, _MOST_POINTS)
        found = y[np.searchsorted(x, rates, "right") - 1] if in_steps else np.interp(rates, x, y)
        ax.plot(rates, found, **canvas.series(index, model))
        if "band" in result.table_names:
            band = result.table("band").where(model=model)
            ends = band["ci_low"], band["ci_high"]
            ax.fill_between(band["fp_per_scan"], *ends, color=colour_of(index), alpha=0.16, lw=0)
    canvas.logarithmic(ax, base=2)
    ax.xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
    ax.set_xlim(low, high)
    canvas.shares(ax)
    canvas.legend(ax)
    return ax


def _mean_or_class(table: Table, label: int | str | None) -> Table:
    return table.where(average="macro") if label is None else _of_class(table, label)


def _of_class(table: Table, label: int | str | None) -> Table:
    if label is None:
        return table
    column = "name" if isinstance(label, str) else "label"
    rows = table.where(**{column: label})
    if not len(rows):
        known = dict.fromkeys(str(key) for key in table[column] if key is not None)
        raise OptionError(f"no class with objects is {label!r}. {suggestion(label, known)}")
    return rows
