"""Brings the many layouts of a mask loss's arguments into one."""

from typing import NamedTuple

import torch
from torch import Tensor

from ioukit.ops.checks import require_choice
from ioukit.torch.classes import (
    Weights,
    class_ids,
    class_weights,
    require_class_axis,
    require_finite,
    require_shares,
)
from ioukit.torch.tensors import reduced, widened
from ioukit.types.errors import InputError, OptionError


class Pixels(NamedTuple):
    """Each is (images, classes, pixels). A batch that is pooled is one image."""

    scores: Tensor
    truth: Tensor  # 0 where the pixel does not count, like the scores
    counts: Tensor

    def mean(self, losses: Tensor, defined: Tensor, weight: Weights) -> Tensor:
        """The weighted mean of the (images, classes) `losses` that are `defined`."""
        weights = class_weights(weight, self.scores) * defined
        return reduced(losses * weights, "mean", weights.sum())


def probabilities(
    prediction: Tensor, target: Tensor, activation: str | None, check: bool
) -> Tensor:
    require_class_axis(prediction, target)
    (scores,) = widened(prediction)
    single = scores.shape[1] == 1
    if activation is None and target.shape == scores.shape and not single:
        raise OptionError(
            f"prediction and target both have {scores.shape[1]} channels along their second axis. "
            "Pass activation='softmax' if those classes exclude each other, or 'sigmoid' if they "
            "can overlap. Binary masks need a channel axis: prediction[:, None]."
        )
    activation = activation or ("sigmoid" if single else "softmax")
    require_choice("activation", activation, ("softmax", "sigmoid", "none"))
    if check:
        (require_shares if activation == "none" else require_finite)("prediction", scores)
    if activation == "softmax" and single:
        raise InputError("the softmax of one channel is always 1. Use activation='sigmoid'.")
    if activation == "none":
        return scores
    return scores.softmax(1) if activation == "softmax" else scores.sigmoid()


def pixels(
    scores: Tensor, target: Tensor, ignore_index: int, per_image: bool, check: bool
) -> Pixels:
    if scores.ndim < 3:
        raise InputError(
            "prediction must have the shape (batch, classes, ...) with at least one axis of "
            f"pixels, not {tuple(scores.shape)}."
        )
    truth, counts = _channels(scores, target, ignore_index, check)
    parts = [torch.where(counts, scores, 0.0), truth, counts.expand_as(scores)]
    if not per_image:
        parts = [part.transpose(0, 1)[None] for part in parts]
    return Pixels(*[part.flatten(2) for part in parts])


def _channels(
    scores: Tensor, target: Tensor, ignore_index: int, check: bool
) -> tuple[Tensor, Tensor]:
    """The target with a channel for each class, and where it counts."""
    batch, classes, *rest = scores.shape
    if classes == 1 and target.is_floating_point() and target.shape == (batch, *rest):
        target = target[:, None]
    if target.shape == scores.shape and (classes > 1 or target.is_floating_point()):
        truth = target.to(scores.dtype)
        counts = truth != ignore_index
        truth = torch.where(counts, truth, 0.0)
        if check:
            require_shares("target", truth)
        return truth, counts
    ids, counts = class_ids(scores, target, ignore_index, check)
    # Unlike a comparison, scattering fails on an id without a channel. One channel is class 1.
    truth = scores.new_zeros(batch, max(classes, 2), *rest).scatter(1, ids, counts.to(scores.dtype))
    return truth[:, -classes:], counts
