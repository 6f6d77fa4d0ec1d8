"""Panoptic quality and its two factors, by area and by boundary."""

from collections.abc import Iterator

import numpy as np

from ioukit.measure.segments import SegmentMatch
from ioukit.metrics.boundary import BAND_WIDTH
from ioukit.metrics.matching import PQ_PAPER, Verdicts
from ioukit.metrics.registry import Kind, Metric, Registry
from ioukit.types.arrays import Floats

_NOTHING_COUNTS = "the class has only crowds, and predictions on void"


def measure_areas(match: SegmentMatch, _: float | None) -> dict[str, Floats]:
    return match.verdicts(match.iou)


def measure_boundaries(match: SegmentMatch, width: float | None) -> dict[str, Floats]:
    verdicts = match.verdicts(np.minimum(match.iou, match.boundary_iou(width)))
    return {f"boundary_{name}": values for name, values in verdicts.items()}


def _metrics() -> Iterator[Metric]:
    entries = {
        "pq": ("Panoptic quality: `sq` times `rq`.", "Whether finding or outlining is at fault."),
        "sq": ("The mean IoU of the segments that match, above IoU 0.5.", "Unmatched segments."),
        "rq": ("TP / (TP + FP / 2 + FN / 2).", "How good a match is."),
    }
    for prefix in ("", "boundary_"):
        verdicts = Verdicts(prefix)
        formulas = {"pq": verdicts.pq, "sq": verdicts.sq, "rq": verdicts.f1}
        for name, (meaning, blind_to) in entries.items():
            yield Metric(
                prefix + name,
                formulas[name],
                f"`{name}` with the lesser of IoU and Boundary IoU." if prefix else meaning,
                blind_to,
                "Cheng et al. 2021" if prefix else PQ_PAPER,
                measure_boundaries if prefix else measure_areas,
                BAND_WIDTH if prefix else None,
                kind=Kind.RATIO,
                undefined=_NOTHING_COUNTS,
                formula="Σ IoU / (TP + FP / 2 + FN / 2)" if name == "pq" else "",
            )


REGISTRY = Registry(_metrics())
