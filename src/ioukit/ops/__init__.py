"""Overlaps, suppression and regression targets of boxes and other shapes, for NumPy arrays."""

from ioukit.ops.boxes import (
    box_convert,
    box_iou,
    complete_box_iou,
    distance_box_iou,
    generalized_box_iou,
)
from ioukit.ops.dice import dice_from_iou, iou_from_dice
from ioukit.ops.formulas import BACKGROUND, IGNORED
from ioukit.ops.masks import mask_iou
from ioukit.ops.polygons import polygon_iou
from ioukit.ops.regression import assign_boxes, decode_deltas, encode_deltas
from ioukit.ops.rotated import rotated_box_iou
from ioukit.ops.suppression import batched_nms, nms, soft_nms

__all__ = [
    "BACKGROUND",
    "IGNORED",
    "assign_boxes",
    "batched_nms",
    "box_convert",
    "box_iou",
    "complete_box_iou",
    "decode_deltas",
    "dice_from_iou",
    "distance_box_iou",
    "encode_deltas",
    "generalized_box_iou",
    "iou_from_dice",
    "mask_iou",
    "nms",
    "polygon_iou",
    "rotated_box_iou",
    "soft_nms",
]
