"""The report's plots, one by one.

Each takes its subject and an optional matplotlib `Axes`, and returns the `Axes` that it drew in.
`ax.figure.savefig("plot.svg")` saves it, as PNG or PDF too.
"""

from ioukit.report.plots.classes import aggregations, background_drift, confusion, score_by_size
from ioukit.report.plots.curves import signals
from ioukit.report.plots.detection import (
    ap_by_iou,
    error_kinds,
    f1_by_score,
    froc,
    precision_recall,
)
from ioukit.report.plots.models import differences, history, rank_stability, subgroups
from ioukit.report.plots.objects import (
    f1_by_iou,
    feature_damage,
    iou_histogram,
    object_fates,
    transcript_fates,
    transcripts_by_iou,
)
from ioukit.report.plots.scores import case_scores, class_scores

__all__ = [
    "aggregations",
    "ap_by_iou",
    "background_drift",
    "case_scores",
    "class_scores",
    "confusion",
    "differences",
    "error_kinds",
    "f1_by_iou",
    "f1_by_score",
    "feature_damage",
    "froc",
    "history",
    "iou_histogram",
    "object_fates",
    "precision_recall",
    "rank_stability",
    "score_by_size",
    "signals",
    "subgroups",
    "transcript_fates",
    "transcripts_by_iou",
]
