"""The overlaps of two sets of shapes."""

import numpy as np

from ioukit._core import ops as core
from ioukit.ops.checks import require_aligned
from ioukit.types.arrays import Floats


def overlaps(first: core.Shapes, second: core.Shapes, *, aligned: bool, names: str) -> Floats:
    if aligned:
        require_aligned(len(first), len(second), names)
        return core.aligned(first, second)
    matrix = np.empty((len(first), len(second)))
    core.pairwise(first, second, matrix)
    return matrix
