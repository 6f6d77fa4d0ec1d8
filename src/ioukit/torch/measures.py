"""IoU and its variants, of boxes whose leading axes broadcast. Nothing is checked here."""

import math
from functools import reduce
from itertools import combinations

import torch
from torch import Tensor

from ioukit.torch.tensors import ratio, widened

# One tensor for each axis. Products along a last axis of 2 are slow, and so are their gradients.
PerAxis = list[Tensor]


class Pair:
    """Two sets of boxes. A box with inverted corners has no area."""

    def __init__(self, first: Tensor, second: Tensor) -> None:
        first, second = widened(first, second)
        self.starts1, self.stops1 = _corners(first)
        self.starts2, self.stops2 = _corners(second)
        self.sides1 = _sides(self.starts1, self.stops1)
        self.sides2 = _sides(self.starts2, self.stops2)
        starts = list(map(torch.maximum, self.starts1, self.starts2))
        shared = _volume(_sides(starts, list(map(torch.minimum, self.stops1, self.stops2))))
        self.union = _volume(self.sides1) + _volume(self.sides2) - shared
        self.iou = ratio(shared, self.union)

    def generalized(self) -> Tensor:
        hull = _volume(self._hull())
        return self.iou - ratio(hull - self.union, hull)

    def distance(self) -> Tensor:
        corners = zip(self.starts1, self.starts2, self.stops1, self.stops2, strict=True)
        offsets = [
            ((start1 - start2) + (stop1 - stop2)) / 2 for start1, start2, stop1, stop2 in corners
        ]
        return self.iou - ratio(_squared(offsets), _squared(self._hull()))

    def complete(self, constant_weight: bool) -> Tensor:
        turns = list(map(torch.sub, _aspects(self.sides1), _aspects(self.sides2)))
        mismatch = _squared(turns) * (4 / math.pi**2 / len(turns))
        weight = ratio(mismatch, 1 - self.iou + mismatch)
        return self.distance() - (weight.detach() if constant_weight else weight) * mismatch

    def _hull(self) -> PerAxis:
        """The sides of the box that encloses both."""
        starts = list(map(torch.minimum, self.starts1, self.starts2))
        return _sides(starts, list(map(torch.maximum, self.stops1, self.stops2)))


def _corners(boxes: Tensor) -> tuple[PerAxis, PerAxis]:
    columns = list(boxes.unbind(-1))
    return columns[: len(columns) // 2], columns[len(columns) // 2 :]


def _sides(starts: PerAxis, stops: PerAxis) -> PerAxis:
    return [(stop - start).clamp(min=0) for start, stop in zip(starts, stops, strict=True)]


def _volume(sides: PerAxis) -> Tensor:
    return reduce(torch.mul, sides)


def _squared(vector: PerAxis) -> Tensor:
    return reduce(torch.add, [part * part for part in vector])


def _aspects(sides: PerAxis) -> PerAxis:
    """atan(w / h) for each pair of axes. A point has the angle 0, and no infinite gradient."""
    return [torch.atan2(w, torch.where(w + h == 0, 1.0, h)) for w, h in combinations(sides, 2)]
