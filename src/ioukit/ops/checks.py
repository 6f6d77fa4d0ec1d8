"""Turns arguments into the arrays that the kernels take, or says what is wrong with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ioukit.io.memory import to_array
from ioukit.types.arrays import Array, Bools, Floats
from ioukit.types.case import InMemory
from ioukit.types.errors import InputError, OptionError
from ioukit.types.text import suggestion

FORMATS = ("xyxy", "xywh", "cxcywh")
BOX_COLUMNS = (4, 6)

_LARGEST = 1e100  # Volumes stay finite below this.
_NUMBERS_SHOWN = 6


def numbers(given: Any, name: str) -> Floats:
    values = to_array(InMemory(given, name))
    if values.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold numbers, not {values.dtype.name} values.")
    return np.require(values, np.float64, ["C", "A"])


def finite_rows(given: Any, name: str, columns: Sequence[int] = BOX_COLUMNS) -> Floats:
    """One row or several, as given. An empty list is no rows."""
    values = numbers(given, name)
    if values.shape == (0,):
        return values.reshape(0, columns[0])
    if values.ndim not in (1, 2) or values.shape[-1] not in columns:
        raise InputError(
            f"{name} must be {' or '.join(map(str, columns))} numbers, or rows of them, "
            f"not shape {values.shape}."
        )
    rows = np.atleast_2d(values)
    require_rows(name, rows, np.abs(rows) < _LARGEST, "is not finite, or is beyond 1e100.")
    return values


def checked_boxes(given: Any, name: str, fmt: str = "xyxy") -> Floats:
    boxes = finite_rows(given, name)
    rows = np.atleast_2d(boxes)
    first, second = halves(rows)
    if fmt == "xyxy":
        fault = (
            "has its corners inverted. A box is its least corner and then its greatest; "
            "box_convert takes a corner and a size."
        )
        require_rows(name, rows, first <= second, fault)
    else:
        require_rows(name, rows, second >= 0, f"has a negative size, when read as {fmt}.")
    return boxes


def halves(boxes: Any) -> tuple[Any, Any]:
    axes = boxes.shape[-1] // 2
    return boxes[..., :axes], boxes[..., axes:]


def like_rows(first: Floats, second: Floats, names: str) -> tuple[Floats, Floats]:
    """Both as rows of one width. A side without rows takes the other's."""
    first, second = np.atleast_2d(first, second)
    if not len(first):
        first = first.reshape(0, second.shape[1])
    if not len(second):
        second = second.reshape(0, first.shape[1])
    require_same_axes(first.shape, second.shape, names)
    return first, second


def require_same_axes(first: Sequence[int], second: Sequence[int], names: str) -> None:
    if first[-1] != second[-1]:
        raise InputError(
            f"{names} must both be 2-D or both be 3-D, but have {first[-1]} and {second[-1]} "
            "columns."
        )


def require_aligned(first: int, second: int, names: str) -> None:
    if first != second:
        raise InputError(f"{names} go together row by row, but have {first} and {second} rows.")


def require_rows(name: str, rows: Array, sound: Bools, fault: str) -> None:
    """Names and shows the first of the `rows` in which anything is not `sound`."""
    if sound.all():
        return
    row = np.unravel_index(np.argmin(sound), sound.shape)[0]
    values = np.ravel(rows[row])
    shown = ", ".join(f"{value:.8g}" for value in values[:_NUMBERS_SHOWN].tolist())
    more = ", ..." if len(values) > _NUMBERS_SHOWN else ""
    raise InputError(f"{name}, row {row} ({shown}{more}), {fault}")


def require_choice(name: str, given: object, choices: Sequence[str]) -> None:
    if given not in choices:
        raise OptionError(f"{name}: {given!r} is unknown. {suggestion(given, choices)}")


def require_within(name: str, given: Any, least: float, most: float = np.inf) -> None:
    try:
        fits = bool(least <= given <= most)
    except (TypeError, ValueError):
        fits = False
    if not fits:
        expected = f"of {least:g} or more" if most == np.inf else f"from {least:g} to {most:g}"
        raise OptionError(f"{name} must be a number {expected}, not {given!r}.")
