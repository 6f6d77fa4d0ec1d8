"""Checks of what the losses over classes take: scores, targets and class weights."""

from collections.abc import Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from ioukit.torch.tensors import require_tensor
from ioukit.types.errors import InputError, OptionError

Weights: TypeAlias = Tensor | Sequence[float] | None


def require_class_axis(prediction: Tensor, target: Tensor) -> None:
    require_tensor(prediction, "prediction")
    require_tensor(target, "target")
    if prediction.ndim < 2 or not prediction.is_floating_point():
        raise InputError(
            "prediction must be scores of shape (batch, classes, ...), not "
            f"{prediction.dtype} of shape {tuple(prediction.shape)}."
        )


def class_ids(
    prediction: Tensor, target: Tensor, ignore_index: int, check: bool
) -> tuple[Tensor, Tensor]:
    """Ids of shape (batch, 1, ...), and which of them count. Those that do not become 0."""
    batch, classes, *rest = prediction.shape
    if target.shape not in ((batch, *rest), (batch, 1, *rest)):
        raise InputError(
            f"target has the shape {tuple(target.shape)}, but class ids for a prediction of "
            f"{tuple(prediction.shape)} have {(batch, *rest)}."
        )
    if target.is_floating_point():
        raise InputError(f"target must hold class ids, not {target.dtype}. Use target.long().")
    ids = target.long()
    counts = ids != ignore_index
    ids = torch.where(counts, ids, 0)
    if check:
        last = max(classes - 1, 1)
        fault = f"is not a class from 0 to {last}. To leave it out, pass it as ignore_index."
        require_everywhere("target", ids, (ids >= 0) & (ids <= last), fault)
    return ids.reshape(batch, 1, *rest), counts.reshape(batch, 1, *rest)


def class_weights(weight: Weights, like: Tensor) -> Tensor:
    """One for each class along the second axis of `like`."""
    classes = like.shape[1]
    if weight is None:
        return like.new_ones(classes)
    weights = torch.as_tensor(weight, dtype=like.dtype, device=like.device)
    if weights.shape != (classes,):
        raise OptionError(
            f"weight must have one number for each of {classes} classes, not shape "
            f"{tuple(weights.shape)}."
        )
    return weights


def require_finite(name: str, values: Tensor) -> None:
    require_everywhere(name, values, values.isfinite(), "is not finite.")


def require_shares(name: str, values: Tensor) -> None:
    require_everywhere(name, values, (values >= 0) & (values <= 1), "is not from 0 to 1.")


def require_everywhere(name: str, values: Tensor, sound: Tensor, fault: str) -> None:
    """Names the first place that is not `sound`. It waits for the device."""
    if not sound.all():
        place = (~sound).nonzero()[0].tolist()
        raise InputError(f"{name}{place}, {values[tuple(place)].item():g}, {fault}")
