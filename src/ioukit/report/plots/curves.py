"""The plot of a traced curve."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ioukit.report import scores
from ioukit.report.palette import INK, MUTED, colour_of
from ioukit.report.plots import canvas
from ioukit.results.evidence import ClassInfo
from ioukit.results.lookup import only_model
from ioukit.results.result import Result
from ioukit.results.scoring import ALL_CASES
from ioukit.results.table import Table
from ioukit.types.arrays import Floats

_LEAP = 1.5  # median steps between positions, beyond which a line is broken


def signals(
    result: Result,
    ax: Axes | None = None,
    *,
    case: str | None = None,
    label: int | str | None = None,
    models: Sequence[str] | None = None,
) -> Axes:
    """One curve's reference and predicted signals, and under them their difference.

    By default it is the worst curve of the worst case, for all models. Both panels lie within `ax`.
    """
    table = canvas.table_of(result, "curve", "signals")
    case, info = worst_curve(result, case, label)
    table = table.where(case=case, label=info.label, name=info.name)
    ax = canvas.prepared(ax, rows=12)
    ax.set_axis_off()
    upper = canvas.prepared(ax.inset_axes((0, 0.36, 1, 0.64)), y=canvas.plain(info.title))
    lower = ax.inset_axes((0, 0, 1, 0.28), sharex=upper)
    canvas.prepared(lower, f"position in {canvas.plain(case, 40)}", "difference")
    upper.tick_params(labelbottom=False)
    lower.axhline(0, color=MUTED, linewidth=0.8)
    own = {
        m: table.where(model=m)
        for m in (only_model(result._record, m) for m in models or result.models)
    }
    position, reference, _ = _broken(max(own.values(), key=len))
    upper.plot(position, reference, color=INK, linewidth=1.5, label="reference")
    for name, rows in own.items():
        index, (position, reference, prediction) = result.models.index(name), _broken(rows)
        upper.plot(position, prediction, **canvas.series(index, name, width=1))
        lower.plot(position, prediction - reference, color=colour_of(index), linewidth=0.9)
    canvas.legend(upper)
    return ax


def worst_curve(result: Result, case: str | None, label: int | str | None) -> tuple[str, ClassInfo]:
    """Among those that the arguments leave open."""
    record = result._record
    request, cases = scores.request_of(record), record.evidence.cases
    scorer = scores.scorer_of(record, request)
    terms = scorer.terms(ALL_CASES)
    badness = np.fmax.reduce(scores.badness(request, scorer.score(terms).values), axis=0)
    open_ = (terms["reference_size"] + terms["predicted_size"]).any(axis=0)
    open_ &= np.array([case is None or name == str(case) for name in cases])[:, None]
    open_ &= [label is None or label in (info.label, info.name) for info in scorer.classes]
    canvas.require(open_.any(), "a case and a curve that the result has")
    row, column = np.argwhere(open_)[np.nan_to_num(badness[open_], nan=-np.inf).argmax()]
    return cases[row], scorer.classes[column]


def _broken(rows: Table) -> Floats:
    """Position, reference and prediction, with NaN where neither side has rows."""
    columns = np.array([rows[name] for name in ("position", "reference", "prediction")], float)
    steps = np.diff(columns[0])
    leaps = np.flatnonzero(steps > _LEAP * (np.median(steps) if len(steps) else 0)) + 1
    return np.insert(columns, leaps, np.nan, axis=1)
