"""Rotated boxes."""

from typing import Any

import numpy as np

from ioukit._core import ops as core
from ioukit.io.detections.boxes import rotated_corners
from ioukit.ops.checks import finite_rows, require_rows
from ioukit.ops.pairs import overlaps
from ioukit.types.arrays import Floats


def rotated_box_iou(boxes1: Any, boxes2: Any, *, aligned: bool = False) -> Any:
    """Intersection over union of boxes given as (cx, cy, w, h, angle).

    The angle is in degrees, counter-clockwise as seen on an image whose y points down. The result
    has the shape that `box_iou` gives.

    >>> round(rotated_box_iou([0, 0, 4, 2, 0], [0, 0, 4, 2, 90]), 6)
    0.333333
    """
    first, second = checked_rotated(boxes1, "boxes1"), checked_rotated(boxes2, "boxes2")
    sides = rotated_shapes(first), rotated_shapes(second)
    found = overlaps(*sides, aligned=aligned, names="boxes1 and boxes2")
    return found.item() if first.ndim == second.ndim == 1 else found


def checked_rotated(given: Any, name: str) -> Floats:
    boxes = finite_rows(given, name, (5,))
    rows = np.atleast_2d(boxes)
    fault = "has a negative size. A rotated box is (cx, cy, w, h, degrees)."
    require_rows(name, rows, rows[:, 2:4] >= 0, fault)
    return boxes


def rotated_shapes(boxes: Floats) -> core.Shapes:
    return core.quads(rotated_corners(np.atleast_2d(boxes)))
