"""The box operations of `ioukit.ops`, on tensors and with gradients.

Shapes are always checked. Values are checked only with `check=True`, which waits for the device.
"""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from ioukit.ops import formulas
from ioukit.ops.checks import checked_boxes, finite_rows, require_same_axes
from ioukit.ops.dice import shares
from ioukit.torch.measures import Pair
from ioukit.torch.tensors import require_boxes, require_same_shape, widened
from ioukit.types.errors import InputError


def box_convert(boxes: Tensor, in_fmt: str, out_fmt: str, *, check: bool = False) -> Tensor:
    """Convert between `xyxy`, `xywh` and `cxcywh`, along the last axis."""
    require_boxes(boxes, "boxes", check, partial(checked_boxes, fmt=in_fmt))
    converted: Tensor = formulas.convert(torch, widened(boxes)[0], in_fmt, out_fmt)
    return converted


def box_iou(
    boxes1: Tensor, boxes2: Tensor, *, aligned: bool = False, check: bool = False
) -> Tensor:
    """Intersection over union: (..., N, M) for (..., N, 4) and (..., M, 4), or 6 for 3-D boxes.

    With `aligned`, the two have one shape and go together row by row.
    """
    return _pair(boxes1, boxes2, aligned, check).iou


def generalized_box_iou(
    boxes1: Tensor, boxes2: Tensor, *, aligned: bool = False, check: bool = False
) -> Tensor:
    """GIoU (Rezatofighi et al. 2019). It takes and gives what `box_iou` does."""
    return _pair(boxes1, boxes2, aligned, check).generalized()


def distance_box_iou(
    boxes1: Tensor, boxes2: Tensor, *, aligned: bool = False, check: bool = False
) -> Tensor:
    """DIoU (Zheng et al. 2020). It takes and gives what `box_iou` does."""
    return _pair(boxes1, boxes2, aligned, check).distance()


def complete_box_iou(
    boxes1: Tensor,
    boxes2: Tensor,
    *,
    aligned: bool = False,
    constant_weight: bool = True,
    check: bool = False,
) -> Tensor:
    """CIoU (Zheng et al. 2020). It takes and gives what `box_iou` does.

    As in the paper, no gradient flows through the weight of the aspect term. With
    `constant_weight=False` it does, and the gradient is then the value's true derivative.
    """
    return _pair(boxes1, boxes2, aligned, check).complete(constant_weight)


def dice_from_iou(iou: Tensor, *, check: bool = False) -> Tensor:
    """2 IoU / (1 + IoU)."""
    if check:
        shares(iou, "iou")
    return 2 * iou / (1 + iou)


def iou_from_dice(dice: Tensor, *, check: bool = False) -> Tensor:
    """Dice / (2 − Dice)."""
    if check:
        shares(dice, "dice")
    return dice / (2 - dice)


def encode_deltas(
    anchors: Tensor, targets: Tensor, stds: Sequence[float] | None = None, *, check: bool = False
) -> Tensor:
    """The (Δx, Δy, Δw, Δh) that take each anchor to its target, divided by `stds`.

    `anchors` may lack the leading axes of `targets`, as when a batch shares them.
    """
    require_boxes(targets, "targets", check)
    anchors, targets = _with_anchors(anchors, targets, "targets", check)
    deltas: Tensor = formulas.encode(torch, anchors, targets, stds)
    return deltas


def decode_deltas(
    anchors: Tensor, deltas: Tensor, stds: Sequence[float] | None = None, *, check: bool = False
) -> Tensor:
    """The boxes that `deltas` make of the anchors: the inverse of `encode_deltas`."""
    require_boxes(deltas, "deltas", check, finite_rows)
    anchors, deltas = _with_anchors(anchors, deltas, "deltas", check)
    boxes: Tensor = formulas.decode(torch, anchors, deltas, stds)
    return boxes


@torch.no_grad()
def assign_boxes(
    proposals: Tensor,
    references: Tensor,
    positive: float = 0.5,
    negative: float | None = None,
    *,
    low_quality: float | None = None,
    check: bool = False,
) -> Tensor:
    """For each of one image's proposals, its reference's index, `BACKGROUND` or `IGNORED`.

    The rules are those of `ioukit.ops.assign_boxes`.
    """
    for name, boxes in (("proposals", proposals), ("references", references)):
        require_boxes(boxes, name, check)
        if boxes.ndim != 2:
            raise InputError(f"{name} must be the rows of one image, not {tuple(boxes.shape)}.")
    require_same_axes(proposals.shape, references.shape, "proposals and references")
    ious = box_iou(proposals, references)
    assigned: Tensor = formulas.assign(torch, ious, positive, negative, low_quality)
    return assigned


def _pair(boxes1: Tensor, boxes2: Tensor, aligned: bool, check: bool) -> Pair:
    require_boxes(boxes1, "boxes1", check)
    require_boxes(boxes2, "boxes2", check)
    require_same_axes(boxes1.shape, boxes2.shape, "boxes1 and boxes2")
    if boxes1.ndim == boxes2.ndim == 1:
        return Pair(boxes1, boxes2)
    first, second = (boxes[None] if boxes.ndim == 1 else boxes for boxes in (boxes1, boxes2))
    if aligned:
        require_same_shape(first, second, "aligned boxes1 and boxes2")
        return Pair(first, second)
    if first.ndim > 2 and second.ndim > 2 and first.shape[:-2] != second.shape[:-2]:
        raise InputError(
            f"boxes1 and boxes2 are batches of different sizes: {tuple(first.shape)} and "
            f"{tuple(second.shape)}."
        )
    return Pair(first.unsqueeze(-2), second.unsqueeze(-3))


def _with_anchors(anchors: Tensor, others: Tensor, name: str, check: bool) -> list[Tensor]:
    require_boxes(anchors, "anchors", check)
    if anchors.shape != others.shape[-anchors.ndim :]:
        raise InputError(
            f"anchors and {name} go together row by row, but have the shapes "
            f"{tuple(anchors.shape)} and {tuple(others.shape)}."
        )
    return widened(anchors, others)
