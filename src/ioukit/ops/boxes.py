"""Axis-aligned boxes, in 2-D and 3-D: their formats and their overlaps."""

from typing import Any

import numpy as np

from ioukit._core import ops as core
from ioukit.ops import formulas
from ioukit.ops.checks import FORMATS, checked_boxes, like_rows, require_choice
from ioukit.ops.pairs import overlaps
from ioukit.types.arrays import Floats


def box_convert(boxes: Any, in_fmt: str, out_fmt: str) -> Floats:
    """Convert between `xyxy` (corners), `xywh` (least corner, size) and `cxcywh` (centre, size).

    The same names serve for 3-D boxes, which have six numbers.

    >>> box_convert([10, 20, 4, 2], "xywh", "xyxy").tolist()
    [10.0, 20.0, 14.0, 22.0]
    """
    require_choice("in_fmt", in_fmt, FORMATS)
    converted: Floats = formulas.convert(np, checked_boxes(boxes, "boxes", in_fmt), in_fmt, out_fmt)
    return converted


def box_iou(boxes1: Any, boxes2: Any, *, aligned: bool = False) -> Any:
    """Intersection over union of boxes, given as (x1, y1, x2, y2) or (x1, y1, z1, x2, y2, z2).

    Two single boxes give a float; N and M boxes give an N x M array. With `aligned`, N and N boxes
    give N values, row by row. Coordinates are continuous, so a width is x2 - x1. Two boxes without
    area give 0.

    >>> box_iou([0, 0, 4, 2], [2, 0, 4, 2])
    0.5
    """
    return _measure(core.Measure.iou, boxes1, boxes2, aligned)


def generalized_box_iou(boxes1: Any, boxes2: Any, *, aligned: bool = False) -> Any:
    """GIoU: IoU less the share of the enclosing box that neither covers (Rezatofighi et al. 2019).

    It lies from -1 to 1, and takes and gives what `box_iou` does.

    >>> generalized_box_iou([0, 0, 1, 1], [3, 0, 4, 1])
    -0.5
    """
    return _measure(core.Measure.generalized, boxes1, boxes2, aligned)


def distance_box_iou(boxes1: Any, boxes2: Any, *, aligned: bool = False) -> Any:
    """DIoU: IoU less (distance between centres / enclosing box's diagonal)² (Zheng et al. 2020).

    It lies from -1 to 1, and takes and gives what `box_iou` does.

    >>> round(distance_box_iou([0, 0, 4, 2], [1, 1, 3, 5]), 6)
    0.045296
    """
    return _measure(core.Measure.distance, boxes1, boxes2, aligned)


def complete_box_iou(boxes1: Any, boxes2: Any, *, aligned: bool = False) -> Any:
    """CIoU: DIoU less v² / (1 − IoU + v), where v compares aspect ratios (Zheng et al. 2020).

    v = (4 / π²) (atan(w₁ / h₁) − atan(w₂ / h₂))², and in 3-D its mean over the three pairs of axes.
    CIoU lies from -1.5 to 1, and takes and gives what `box_iou` does.

    >>> round(complete_box_iou([0, 0, 4, 2], [1, 1, 3, 5]), 6)
    0.017817
    """
    return _measure(core.Measure.complete, boxes1, boxes2, aligned)


def _measure(measure: core.Measure, boxes1: Any, boxes2: Any, aligned: bool) -> Any:
    first, second = checked_boxes(boxes1, "boxes1"), checked_boxes(boxes2, "boxes2")
    sides = [core.boxes(rows, measure) for rows in like_rows(first, second, "boxes1 and boxes2")]
    found = overlaps(*sides, aligned=aligned, names="boxes1 and boxes2")
    return found.item() if first.ndim == second.ndim == 1 else found
