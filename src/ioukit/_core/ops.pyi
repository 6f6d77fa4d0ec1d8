"""Overlaps and suppression of boxes, rotated boxes and masks."""

from enum import Enum

from ioukit.types.arrays import Floats, Ints

class Measure(Enum):
    iou = 0
    generalized = 1
    distance = 2
    complete = 3

class Method(Enum):
    hard = 0
    linear = 1
    gaussian = 2

class Shapes:
    """A set of shapes of one kind, which owns its data."""

    def __len__(self) -> int: ...

def boxes(rows: Floats, measure: Measure) -> Shapes:
    """From rows of two corners, on 2 or 3 axes."""

def pairwise(first: Shapes, second: Shapes, start: int, out: Floats) -> None:
    """Fills `out` with the rows of the matrix of overlaps from `start` on."""

def aligned(first: Shapes, second: Shapes) -> Floats: ...
def suppress(
    shapes: Shapes,
    scores: Floats,
    groups: Ints | None,
    method: Method,
    iou: float,
    sigma: float,
    least_score: float,
) -> tuple[Ints, Floats]:
    """The indices kept and their final scores, best first."""
