"""COCO's JSON and masks. Outlines are the arrays of `ioukit.types.outlines.Outlines`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_Outlines = tuple[NDArray[Any], ...]

class FaultError(ValueError):
    """Its arguments are what is wrong, and the byte or the row where it is."""

def value_end(text: _Bytes, start: int) -> int:
    """Check the JSON value at `start`."""

def read_records(
    text: _Bytes, start: int, stop: int, boxes_suffice: bool
) -> tuple[dict[str, Any], int, int, bool]:
    """Columns by key, the number of records, where the rest begins, and whether the list ended."""

def areas(outlines: _Outlines, rows: NDArray[np.int32]) -> NDArray[np.float64]: ...
def boxes(outlines: _Outlines, rows: NDArray[np.int32]) -> NDArray[np.float64]: ...
def encode(pixels: _Bytes) -> bytes:
    """The run text of pixels that go down the columns."""

def merge(outlines: _Outlines, start: int, stop: int, intersection: bool) -> bytes: ...
def paint(outlines: _Outlines, row: int, canvas: _Bytes) -> None: ...
