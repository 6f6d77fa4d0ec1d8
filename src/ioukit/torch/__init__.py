"""Losses, box operations and Cascade R-CNN's stages, for PyTorch.

Results stay on their inputs' device, and come in at least single precision.
"""

# ruff: noqa: E402
from ioukit.types.errors import import_extra

import_extra("torch", "torch", "ioukit.torch")

from ioukit.ops import BACKGROUND, IGNORED
from ioukit.torch.box_losses import (
    box_iou_loss,
    complete_box_iou_loss,
    distance_box_iou_loss,
    generalized_box_iou_loss,
    smooth_l1_loss,
)
from ioukit.torch.boxes import (
    assign_boxes,
    box_convert,
    box_iou,
    complete_box_iou,
    decode_deltas,
    dice_from_iou,
    distance_box_iou,
    encode_deltas,
    generalized_box_iou,
    iou_from_dice,
)
from ioukit.torch.cascade import CASCADE_STAGES, Cascade, Stage
from ioukit.torch.focal import sigmoid_focal_loss, softmax_focal_loss
from ioukit.torch.mask_losses import (
    dice_loss,
    jaccard_loss,
    lovasz_hinge_loss,
    lovasz_softmax_loss,
    tversky_loss,
)
from ioukit.torch.modules import (
    BoxIoULoss,
    CompleteBoxIoULoss,
    DiceLoss,
    DistanceBoxIoULoss,
    GeneralizedBoxIoULoss,
    JaccardLoss,
    LovaszHingeLoss,
    LovaszSoftmaxLoss,
    SigmoidFocalLoss,
    SmoothL1Loss,
    SoftmaxFocalLoss,
    TverskyLoss,
)
from ioukit.torch.suppression import batched_nms, nms, soft_nms

__all__ = [
    "BACKGROUND",
    "CASCADE_STAGES",
    "IGNORED",
    "BoxIoULoss",
    "Cascade",
    "CompleteBoxIoULoss",
    "DiceLoss",
    "DistanceBoxIoULoss",
    "GeneralizedBoxIoULoss",
    "JaccardLoss",
    "LovaszHingeLoss",
    "LovaszSoftmaxLoss",
    "SigmoidFocalLoss",
    "SmoothL1Loss",
    "SoftmaxFocalLoss",
    "Stage",
    "TverskyLoss",
    "assign_boxes",
    "batched_nms",
    "box_convert",
    "box_iou",
    "box_iou_loss",
    "complete_box_iou",
    "complete_box_iou_loss",
    "decode_deltas",
    "dice_from_iou",
    "dice_loss",
    "distance_box_iou",
    "distance_box_iou_loss",
    "encode_deltas",
    "generalized_box_iou",
    "generalized_box_iou_loss",
    "iou_from_dice",
    "jaccard_loss",
    "lovasz_hinge_loss",
    "lovasz_softmax_loss",
    "nms",
    "sigmoid_focal_loss",
    "smooth_l1_loss",
    "soft_nms",
    "softmax_focal_loss",
    "tversky_loss",
]
