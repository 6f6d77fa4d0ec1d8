"""What the tensor functions share: checks of shape, precision, safe division and reduction."""

from collections.abc import Callable
from functools import reduce

import torch
from torch import Tensor

from ioukit.ops.checks import BOX_COLUMNS, checked_boxes, require_choice
from ioukit.types.errors import InputError


def require_tensor(given: object, name: str) -> None:
    if not isinstance(given, Tensor):
        raise InputError(f"{name} must be a tensor, not {type(given).__name__}.")


def require_same_shape(first: Tensor, second: Tensor, names: str) -> None:
    """Broadcasting would turn a slip into a plausible number."""
    if first.shape != second.shape:
        raise InputError(
            f"{names} must have one shape, not {tuple(first.shape)} and {tuple(second.shape)}."
        )


def require_boxes(
    boxes: Tensor,
    name: str,
    check: bool,
    values: Callable[[Tensor, str], object] = checked_boxes,
) -> None:
    """The shape always, and the `values` only on request, as that waits for the device."""
    require_tensor(boxes, name)
    if boxes.ndim == 0 or boxes.shape[-1] not in BOX_COLUMNS:
        raise InputError(
            f"{name} must have 4 or 6 numbers along its last axis, not shape {tuple(boxes.shape)}."
        )
    if check:
        values(boxes.reshape(-1, boxes.shape[-1]), name)


def widened(*tensors: Tensor) -> list[Tensor]:
    """In one type of at least single precision: the area of 256 x 256 overflows float16."""
    dtype = reduce(torch.promote_types, [tensor.dtype for tensor in tensors], torch.float32)
    return [tensor.to(dtype) for tensor in tensors]


def ratio(part: Tensor, whole: Tensor) -> Tensor:
    """0 / 0 is 0, without a gradient. An epsilon would make the result depend on the scale."""
    return part / torch.where(whole == 0, torch.inf, whole)


def reduced(losses: Tensor, reduction: str, count: Tensor | None = None) -> Tensor:
    """The mean of nothing is 0, and stays in the graph so that every parameter gets a gradient."""
    require_choice("reduction", reduction, ("mean", "sum", "none"))
    if reduction == "none":
        return losses
    total = losses.sum()
    if reduction == "sum":
        return total
    return total / max(losses.numel(), 1) if count is None else ratio(total, count)
