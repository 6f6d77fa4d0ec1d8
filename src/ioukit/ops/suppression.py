"""Non-maximum suppression. No N x N matrix is made, and equal scores go in input order."""

import math
from typing import Any

import numpy as np

from ioukit._core import ops as core
from ioukit.io.memory import to_array
from ioukit.ops.checks import checked_boxes, numbers, require_choice, require_rows, require_within
from ioukit.ops.masks import checked_masks, mask_shapes
from ioukit.ops.rotated import checked_rotated, rotated_shapes
from ioukit.types.arrays import Array, Floats, Ints
from ioukit.types.case import InMemory
from ioukit.types.errors import InputError, OptionError

# The defaults of Soft-NMS, from its paper.
LINEAR_IOU, SIGMA, LEAST_SCORE = 0.3, 0.5, 0.001


def nms(boxes: Any, scores: Any, iou_threshold: float, *, shape: str = "box") -> Ints:
    """Keep the best box, drop those whose IoU with it is above the threshold, and repeat.

    Returns the indices kept, best first. With `shape` as `box`, `rotated` or `mask`, `boxes` is
    what `box_iou`, `rotated_box_iou` or `mask_iou` takes.

    >>> nms([[0, 0, 4, 4], [0, 0, 4, 3], [5, 5, 6, 6]], [0.8, 0.9, 0.1], 0.5).tolist()
    [1, 2]
    """
    return batched_nms(boxes, scores, None, iou_threshold, shape=shape)


def batched_nms(
    boxes: Any, scores: Any, idxs: Any, iou_threshold: float, *, shape: str = "box"
) -> Ints:
    """`nms` within each class, or any other group: `idxs` has a number or a name for each box.

    >>> batched_nms([[0, 0, 4, 4], [0, 0, 4, 3]], [0.8, 0.9], ["cat", "dog"], 0.5).tolist()
    [1, 0]
    """
    require_within("iou_threshold", iou_threshold, 0, 1)
    given = _candidates(boxes, scores, idxs, shape)
    return core.suppress(*given, core.Method.hard, float(iou_threshold), 1.0, -math.inf)[0]


def soft_nms(
    boxes: Any,
    scores: Any,
    idxs: Any = None,
    *,
    method: str = "gaussian",
    iou_threshold: float | None = None,
    sigma: float | None = None,
    score_threshold: float = LEAST_SCORE,
    shape: str = "box",
) -> tuple[Ints, Floats]:
    """Lower the scores of a kept box's neighbours instead of dropping them (Bodla et al. 2017).

    `gaussian` multiplies them by exp(−IoU² / `sigma`), by default with 0.5. `linear` multiplies by
    1 − IoU where that is above `iou_threshold`, by default 0.3. Each round keeps the best current
    score, and scores below `score_threshold` are dropped. `idxs` and `shape` are as for
    `batched_nms`. Returns the indices kept and their new scores, best first.

    >>> kept, lowered = soft_nms([[0, 0, 4, 2], [2, 0, 4, 2]], [0.9, 0.8], method="linear")
    >>> kept.tolist(), lowered.tolist()
    ([0, 1], [0.9, 0.4])
    """
    rule = _soft_rule(method, iou_threshold, sigma)
    require_within("score_threshold", score_threshold, 0)
    shapes, values, groups = _candidates(boxes, scores, idxs, shape)
    fault = "is negative, so Soft-NMS would raise it. Pass probabilities, not logits."
    require_rows("scores", values, values >= 0, fault)
    return core.suppress(shapes, values, groups, *rule, float(score_threshold))


def _soft_rule(method: str, iou: Any, sigma: Any) -> tuple[core.Method, float, float]:
    require_choice("method", method, ("gaussian", "linear"))
    if method == "linear":
        if sigma is not None:
            raise OptionError("sigma belongs to method='gaussian'; 'linear' takes iou_threshold.")
        iou = LINEAR_IOU if iou is None else iou
        require_within("iou_threshold", iou, 0, 1)
        return core.Method.linear, float(iou), 1.0
    if iou is not None:
        raise OptionError("iou_threshold belongs to method='linear'; 'gaussian' takes sigma.")
    sigma = SIGMA if sigma is None else sigma
    require_within("sigma", sigma, 1e-12)
    return core.Method.gaussian, 0.0, float(sigma)


def _candidates(
    boxes: Any, scores: Any, idxs: Any, shape: str
) -> tuple[core.Shapes, Floats, Array | None]:
    shapes = _shapes(boxes, shape)
    values = numbers(scores, "scores")
    _require_one_each(values, "scores", len(shapes))
    require_rows("scores", values, np.isfinite(values), "is not finite.")
    return shapes, values, None if idxs is None else _groups(idxs, len(shapes))


def _shapes(boxes: Any, shape: str) -> core.Shapes:
    require_choice("shape", shape, ("box", "rotated", "mask"))
    if shape == "mask":
        return mask_shapes(checked_masks(boxes, "boxes"))
    if shape == "rotated":
        return rotated_shapes(checked_rotated(boxes, "boxes"))
    return core.boxes(np.atleast_2d(checked_boxes(boxes, "boxes")), core.Measure.iou)


def _groups(idxs: Any, count: int) -> Array:
    labels = to_array(InMemory(idxs, "idxs"))
    _require_one_each(labels, "idxs", count)
    if labels.dtype.kind == "f":
        require_rows("idxs", labels, labels == labels.round(), "is no class. Is it a score?")
    try:
        return np.unique_inverse(labels).inverse_indices.astype(np.int32)
    except TypeError as error:
        raise InputError("idxs must be all numbers or all names.") from error


def _require_one_each(values: Array, name: str, count: int) -> None:
    if values.shape != (count,):
        raise InputError(
            f"{name} must have one value for each box, so the shape ({count},), not {values.shape}."
        )
