"""Arithmetic that arrays and tensors share. `xp` is the `numpy` or the `torch` module.

Nothing here reads a value, so a tensor's device is never waited for.
"""

import math
from collections.abc import Callable, Sequence
from operator import mul, truediv
from typing import Any

from ioukit.ops.checks import FORMATS, halves, require_choice, require_within
from ioukit.types.errors import OptionError

BACKGROUND = -1
IGNORED = -2

# A box grows or shrinks by at most this factor in one step, so a wild delta cannot overflow.
_LARGEST_LOG = math.log(1000 / 16)


def convert(xp: Any, boxes: Any, in_fmt: str, out_fmt: str) -> Any:
    require_choice("in_fmt", in_fmt, FORMATS)
    require_choice("out_fmt", out_fmt, FORMATS)
    first, second = halves(boxes)
    if in_fmt != out_fmt:
        size = second - first if in_fmt == "xyxy" else second
        start = first - size / 2 if in_fmt == "cxcywh" else first
        first = start + size / 2 if out_fmt == "cxcywh" else start
        second = start + size if out_fmt == "xyxy" else size
    return xp.concatenate([first, second], -1)


def encode(xp: Any, anchors: Any, targets: Any, stds: Sequence[float] | None) -> Any:
    origin, unit = _frame(xp, anchors)
    centre, size = halves(convert(xp, targets, "xyxy", "cxcywh"))
    flat = size <= 0
    growth = xp.where(flat, -_LARGEST_LOG, xp.log(xp.where(flat, unit, size) / unit))
    deltas = xp.concatenate([(centre - origin) / unit, growth], -1)
    return _scaled(xp, deltas, truediv, stds)


def decode(xp: Any, anchors: Any, deltas: Any, stds: Sequence[float] | None) -> Any:
    origin, unit = _frame(xp, anchors)
    shift, growth = halves(_scaled(xp, deltas, mul, stds))
    centre = origin + shift * unit
    reach = unit * xp.exp(xp.clip(growth, -_LARGEST_LOG, _LARGEST_LOG)) / 2
    return xp.concatenate([centre - reach, centre + reach], -1)


def _frame(xp: Any, anchors: Any) -> tuple[Any, Any]:
    """The origin and the units of deltas. Along a side without length, the unit is 1."""
    centre, size = halves(convert(xp, anchors, "xyxy", "cxcywh"))
    return centre, xp.where(size <= 0, 1.0, size)


def _scaled(
    xp: Any, deltas: Any, by: Callable[[Any, float], Any], stds: Sequence[float] | None
) -> Any:
    if stds is None:
        return deltas
    count = deltas.shape[-1]
    if not hasattr(stds, "__len__") or len(stds) != count or not all(0 < s < 1e30 for s in stds):
        raise OptionError(f"stds must be {count} positive numbers, one for each delta, not {stds}.")
    # Column by column, since copying the numbers to a device would wait for it.
    return xp.stack([by(deltas[..., column], std) for column, std in enumerate(stds)], -1)


def assign(
    xp: Any, ious: Any, positive: float, negative: float | None, low_quality: float | None
) -> Any:
    """`ious` has a row for each proposal and a column for each reference."""
    negative = positive if negative is None else negative
    require_within("positive", positive, 0, 1)
    require_within("negative", negative, 0, positive)
    if low_quality is not None:
        require_within("low_quality", low_quality, 0, 1)
    if 0 in ious.shape:
        return xp.full((len(ious),), BACKGROUND, dtype=xp.int64, device=ious.device)
    best = xp.amax(ious, 1)
    unmatched = xp.where(best < negative, BACKGROUND, IGNORED)
    assigned = xp.where(best >= positive, xp.argmax(ious, 1), unmatched)
    if low_quality is None:
        return assigned
    # A reference that nothing touches ties with every proposal, and must claim none.
    claims = (ious == xp.amax(ious, 0)) & (ious >= low_quality) & (ious > 0)
    last = xp.amax(xp.where(claims, xp.arange(ious.shape[1], device=ious.device), -1), 1)
    return xp.where(last >= 0, last, assigned)
