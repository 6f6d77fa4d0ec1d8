"""Dice from IoU, and back. The identity holds for one pair of shapes, but not for means."""

from typing import Any

from ioukit.ops.checks import numbers, require_rows


def dice_from_iou(iou: Any) -> Any:
    """2 IoU / (1 + IoU), of a number or an array. An undefined score, NaN, stays undefined.

    >>> dice_from_iou(0.25)
    0.4
    """
    values = shares(iou, "iou")
    return 2 * values / (1 + values)


def iou_from_dice(dice: Any) -> Any:
    """Dice / (2 − Dice), of a number or an array. An undefined score, NaN, stays undefined.

    >>> iou_from_dice(0.4)
    0.25
    """
    values = shares(dice, "dice")
    return values / (2 - values)


def shares(given: Any, name: str) -> Any:
    values = numbers(given, name)
    rows = values.reshape(values.shape or 1)
    require_rows(name, rows, ~((rows < 0) | (rows > 1)), "is not from 0 to 1. Is it a percentage?")
    return values if values.ndim else float(values)
