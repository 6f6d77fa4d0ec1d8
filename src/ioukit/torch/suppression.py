"""Non-maximum suppression of tensors.

Each decision depends on the ones before, and the result's length on all of them. So the compiled
core decides, exactly as for arrays, and the result goes back to the boxes' device.
"""

from typing import Any

import torch
from torch import Tensor

from ioukit import ops
from ioukit.torch.tensors import require_tensor, widened


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, *, shape: str = "box") -> Tensor:
    """The indices that `ioukit.ops.nms` keeps, best first."""
    require_tensor(boxes, "boxes")
    kept = ops.nms(boxes, scores, iou_threshold, shape=shape)
    return torch.as_tensor(kept, device=boxes.device)


def batched_nms(
    boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float, *, shape: str = "box"
) -> Tensor:
    """The indices that `ioukit.ops.batched_nms` keeps, best first."""
    require_tensor(boxes, "boxes")
    kept = ops.batched_nms(boxes, scores, idxs, iou_threshold, shape=shape)
    return torch.as_tensor(kept, device=boxes.device)


def soft_nms(
    boxes: Tensor, scores: Tensor, idxs: Tensor | None = None, **options: Any
) -> tuple[Tensor, Tensor]:
    """The indices and lowered scores of `ioukit.ops.soft_nms`, whose options it takes."""
    require_tensor(scores, "scores")
    kept, lowered = ops.soft_nms(boxes, scores, idxs, **options)
    return (
        torch.as_tensor(kept, device=scores.device),
        torch.as_tensor(lowered, dtype=widened(scores)[0].dtype, device=scores.device),
    )
