"""The losses as modules. Each takes its function's options as keywords."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ioukit.torch import box_losses, focal, mask_losses
from ioukit.types.errors import OptionError
from ioukit.types.text import suggestion


class _Loss(nn.Module):
    _function: ClassVar[Callable[..., Tensor]]
    weight: Tensor | None

    def __init__(self, **options: Any) -> None:
        super().__init__()
        known = list(inspect.signature(type(self)._function).parameters)[2:]
        for name in options:
            if name not in known:
                raise OptionError(
                    f"{type(self).__name__} has no option '{name}'. {suggestion(name, known)}"
                )
        weight = options.pop("weight", None)
        # As a buffer, the class weights follow the module to its device.
        self.register_buffer("weight", None if weight is None else torch.as_tensor(weight))
        self.options = options

    def forward(self, prediction: Tensor, target: Tensor) -> Tensor:
        weight = {} if self.weight is None else {"weight": self.weight}
        return type(self)._function(prediction, target, **self.options, **weight)

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.options.items())


class BoxIoULoss(_Loss):
    """`box_iou_loss` as a module."""

    _function = box_losses.box_iou_loss


class GeneralizedBoxIoULoss(_Loss):
    """`generalized_box_iou_loss` as a module."""

    _function = box_losses.generalized_box_iou_loss


class DistanceBoxIoULoss(_Loss):
    """`distance_box_iou_loss` as a module."""

    _function = box_losses.distance_box_iou_loss


class CompleteBoxIoULoss(_Loss):
    """`complete_box_iou_loss` as a module."""

    _function = box_losses.complete_box_iou_loss


class SmoothL1Loss(_Loss):
    """`smooth_l1_loss` as a module."""

    _function = box_losses.smooth_l1_loss


class SigmoidFocalLoss(_Loss):
    """`sigmoid_focal_loss` as a module."""

    _function = focal.sigmoid_focal_loss


class SoftmaxFocalLoss(_Loss):
    """`softmax_focal_loss` as a module."""

    _function = focal.softmax_focal_loss


class JaccardLoss(_Loss):
    """`jaccard_loss` as a module."""

    _function = mask_losses.jaccard_loss


class DiceLoss(_Loss):
    """`dice_loss` as a module."""

    _function = mask_losses.dice_loss


class TverskyLoss(_Loss):
    """`tversky_loss` as a module."""

    _function = mask_losses.tversky_loss


class LovaszSoftmaxLoss(_Loss):
    """`lovasz_softmax_loss` as a module."""

    _function = mask_losses.lovasz_softmax_loss


class LovaszHingeLoss(_Loss):
    """`lovasz_hinge_loss` as a module."""

    _function = mask_losses.lovasz_hinge_loss
