"""Sensitivity against false positives per scan, and its summaries."""

from typing import NamedTuple

import numpy as np

from ioukit.measure.ranking import FALSE, TRUE
from ioukit.metrics.ranked import Ranked
from ioukit.metrics.registry import Kind, Metric, Parameter, Registry, Scope
from ioukit.types.arrays import Floats

LUNA_RATES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_RATE = Parameter("FP", "a number of false positives a scan", lambda r: r >= 0, "1", required=True)


class Froc(NamedTuple):
    """A point for each distinct score, falling."""

    scores: Floats
    hits: Floats
    false: Floats
    lesions: float
    scans: float


def standard_rates(protocol: str) -> tuple[float, ...]:
    return LUNA_RATES[1:] if protocol == "camelyon16" else LUNA_RATES


def froc(view: Ranked) -> Froc:
    if "froc" not in view.kept:
        verdicts, weights = view.ranking.verdicts_at(), view.weights()
        rows = np.flatnonzero((weights > 0) & ((verdicts == TRUE) | (verdicts == FALSE)))
        scores = view.ranking.scores[rows]
        last = np.flatnonzero(np.diff(scores, append=-np.inf))
        hits, false = (
            np.cumsum(weights[rows] * (verdicts[rows] == v))[last] for v in (TRUE, FALSE)
        )
        lesions = float(view.ranking.references(0, view.draws)[0])
        view.kept["froc"] = Froc(scores[last], hits, false, lesions, float(view.draws.sum()))
    found: Froc = view.kept["froc"]
    return found


def sensitivities(view: Ranked, rates: Floats) -> Floats:
    curve, protocol = froc(view), view.settings["protocol"]
    points = len(curve.scores)
    # These two challenges' tools score a miss as 0, and then drop the lowest score from the curve.
    if protocol in ("camelyon16", "picai") and points:
        all_lesions = view.draws[view.ranking.reference_cases].sum()  # those too small too
        points -= bool(curve.hits[-1] == all_lesions or curve.scores[-1] <= 0)
    false = np.append(0, curve.false[:points] / curve.scans)
    share = np.append(0, curve.hits[:points]) / curve.lesions
    if protocol == "picai":
        return np.asarray(share[np.searchsorted(false, rates, "right") - 1])
    return np.asarray(np.interp(rates, false, share))


def sensitivity(view: Ranked) -> Floats:
    return sensitivities(view, np.array([view.parameter]))


def cpm(view: Ranked) -> Floats:
    rates = np.array(standard_rates(view.settings["protocol"]))
    return np.atleast_1d(sensitivities(view, rates).mean())


def average_precision(view: Ranked) -> Floats:
    curve = froc(view)
    gains = np.diff(curve.hits, prepend=0) * curve.hits / (curve.hits + curve.false)
    return np.atleast_1d(gains.sum() / np.float64(curve.lesions))


def auroc(view: Ranked) -> Floats:
    ranking, draws = view.ranking, view.draws
    highest = np.full(len(draws), -np.inf)
    np.maximum.at(highest, ranking.cases, ranking.scores)
    ill = (
        np.bincount(ranking.reference_cases[ranking.reference_counts[0]], minlength=len(draws)) > 0
    )
    level = np.unique(highest, return_inverse=True)[1]
    positive, negative = np.bincount(level, draws * ill), np.bincount(level, draws * ~ill)
    beaten = np.cumsum(negative) - negative / 2
    return np.atleast_1d(positive @ beaten / (positive.sum() * negative.sum()))


_ENTRIES = (
    (
        "sensitivity",
        sensitivity,
        "The share of lesions found at this many false positives a scan.",
        "Every other rate, and how well a lesion is outlined.",
        "Bunch et al. 1978",
    ),
    (
        "cpm",
        cpm,
        "The mean sensitivity at 1/8 to 8 false positives a scan; for CAMELYON16 from 1/4.",
        "Which of those rates a clinic can bear.",
        "Niemeijer et al. 2011",
    ),
    (
        "ap",
        average_precision,
        "The sum of each step in recall times the precision there, with no envelope.",
        "Scans that are correctly empty.",
        "Saha et al. 2024",
    ),
    (
        "auroc",
        auroc,
        "The chance that a scan with a lesion has a higher top score than one without.",
        "Whether that top score lies on the lesion.",
        "Hanley and McNeil 1982",
    ),
)

REGISTRY = Registry(
    Metric(*entry, None, _RATE if entry[0] == "sensitivity" else None, Kind.RANKED, Scope.MAP)
    for entry in _ENTRIES
)
