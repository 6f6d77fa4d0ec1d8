"""Overlaps and suppression of boxes, rotated boxes and masks."""

from enum import Enum

from ioukit.types.arrays import Array, Floats, Ints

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

def quads(rows: Floats) -> Shapes:
    """From rows of four x, y pairs."""

def painted_masks(pixels: Array, line: int) -> Shapes:
    """From a row of bytes for each mask, in which a new line of the image starts every `line`."""

def outlined_masks(outlines: tuple[Array, ...]) -> Shapes:
    """From the arrays of `ioukit.types.outlines.Outlines`. Their lines are the image's columns."""

def pairwise(first: Shapes, second: Shapes, out: Floats) -> None:
    """Fills `out` with the matrix of overlaps."""

def aligned(first: Shapes, second: Shapes) -> Floats: ...
def suppress(
    shapes: Shapes,
    scores: Floats,
    groups: Array | None,
    method: Method,
    iou: float,
    sigma: float,
    least_score: float,
) -> tuple[Ints, Floats]:
    """The indices kept and their final scores, best first. Groups are int32 ranks."""
