"""What box regression learns from: deltas against anchors, and assignment by IoU."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ioukit.ops import formulas
from ioukit.ops.boxes import box_iou
from ioukit.ops.checks import checked_boxes, finite_rows, like_rows, require_aligned
from ioukit.types.arrays import Floats, Ints


def encode_deltas(anchors: Any, targets: Any, stds: Sequence[float] | None = None) -> Floats:
    """The (Δx, Δy, Δw, Δh) that take each anchor to its target (Girshick et al. 2014).

    They are the centre's shift in anchor sizes and the logarithms of the sizes' ratios, divided by
    `stds`. Boxes in 3-D give six deltas. An anchor's side of length 0 counts as 1, and a target's
    gives the least ratio that `decode_deltas` allows.

    >>> encode_deltas([0, 0, 4, 2], [1, 1, 3, 5], stds=(0.1, 0.1, 0.2, 0.2)).round(4).tolist()
    [0.0, 10.0, -3.4657, 3.4657]
    """
    targets = checked_boxes(targets, "targets")
    deltas: Floats = formulas.encode(np, *_with_anchors(anchors, targets, "targets"), stds)
    return deltas[0] if targets.ndim == 1 else deltas


def decode_deltas(anchors: Any, deltas: Any, stds: Sequence[float] | None = None) -> Floats:
    """The boxes that `deltas` make of the anchors. A side changes at most 62.5-fold.

    >>> decode_deltas([[0, 0, 4, 2]], [[0.5, 0, 0, 0]]).tolist()
    [[2.0, 0.0, 6.0, 2.0]]
    """
    deltas = finite_rows(deltas, "deltas")
    boxes: Floats = formulas.decode(np, *_with_anchors(anchors, deltas, "deltas"), stds)
    return boxes[0] if deltas.ndim == 1 else boxes


def assign_boxes(
    proposals: Any,
    references: Any,
    positive: float = 0.5,
    negative: float | None = None,
    *,
    low_quality: float | None = None,
) -> Ints:
    """For each proposal the index of its reference, or `BACKGROUND` (-1) or `IGNORED` (-2).

    A proposal takes the first reference of greatest IoU, if that is at least `positive`. Below
    `negative`, which defaults to `positive`, it is background; between the two it is ignored.
    With `low_quality`, each reference in turn then claims the proposals that overlap it best, if
    by at least that IoU.

    >>> proposals = [[0, 0, 10, 9], [0, 0, 10, 5], [20, 20, 30, 30]]
    >>> assign_boxes(proposals, [[0, 0, 10, 10]], positive=0.7, negative=0.3).tolist()
    [0, -2, -1]
    """
    sides = checked_boxes(proposals, "proposals"), checked_boxes(references, "references")
    ious = box_iou(*like_rows(*sides, "proposals and references"))
    assigned: Ints = formulas.assign(np, ious, positive, negative, low_quality)
    return assigned


def _with_anchors(anchors: Any, others: Floats, name: str) -> tuple[Floats, Floats]:
    names = f"anchors and {name}"
    anchors, others = like_rows(checked_boxes(anchors, "anchors"), others, names)
    require_aligned(len(anchors), len(others), names)
    return anchors, others
