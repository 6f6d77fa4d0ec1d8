"""Lesions and marks as points, and lists of scans."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ioukit.io import delimited
from ioukit.io.detections.coco import plain_id
from ioukit.io.detections.pictures import without_picture_extension
from ioukit.io.detections.tables import IMAGE, SCORE, image_names
from ioukit.io.memory import is_data_frame, to_array
from ioukit.io.named_columns import NamedColumns
from ioukit.io.sources import existing, is_path
from ioukit.types.arrays import Array, Floats
from ioukit.types.case import Source
from ioukit.types.errors import InputError

_AXES = tuple(f"coord{a} {a} {a}coord {a}coordinate center{a} centre{a} c{a} {a}mm" for a in "xyz")
_DIAMETER, _RADIUS = "diametermm diameter", "radiusmm radius"


@dataclass(frozen=True, slots=True)
class Points:
    source: str
    names: list[str]  # of the scans
    scans: Array
    centres: Floats
    values: Floats  # diameters or scores

    def __getitem__(self, rows: Array) -> "Points":
        return replace(
            self, scans=self.scans[rows], centres=self.centres[rows], values=self.values[rows]
        )


def has_diameters(given: Any) -> bool:
    if is_path(given) and Path(given).suffix.lower() in (".csv", ".tsv"):
        header = delimited.read_rows(existing(given)).header
    else:
        header = list(given) if isinstance(given, Mapping) or is_data_frame(given) else []
    return any(
        delimited.column_key(str(name)) in f"{_DIAMETER} {_RADIUS} coordx".split()
        for name in header
    )


def read_points(given: Any, role: str, value: str) -> Points:
    """`value` says what each point has: a `diameter` or a `score`."""
    if not (is_path(given) or isinstance(given, Mapping) or is_data_frame(given)):
        raise InputError(f"{role} must be a table: a CSV file, a data frame or a dictionary.")
    table = NamedColumns.read(existing(given)) if is_path(given) else NamedColumns.of(given, role)
    scan, axes = table.find(IMAGE), table.find_all(_AXES) or table.find_all(_AXES[:2])
    own = table.find(SCORE if value == "score" else f"{_DIAMETER} {_RADIUS}")
    if not (scan and axes and own):
        raise InputError(
            f"{table.source} needs the columns scan, x, y, perhaps z, and {value}, but has "
            f"{table.header}. The reference comes first."
        )
    names, scans = image_names(table, scan)
    numbers = _sound(table, [*axes, own], scans >= 0)
    factor = 2 if own == table.find(_RADIUS) else 1
    return Points(table.source, names, scans, numbers[:, :-1], numbers[:, -1] * factor)


def read_slide_marks(source: Source) -> Floats:
    """Rows of score, x and y: in that order, as CAMELYON16 has them, or under a header."""
    if not isinstance(source, Path):
        rows = to_array(source)
        if rows.size and (rows.shape[1:] != (3,) or not np.isfinite(rows).all()):
            raise InputError(f"{source} must be rows of a finite score, x and y.")
        return rows.astype(np.float64).reshape(-1, 3)
    if not delimited.read_text(source).strip():
        return np.zeros((0, 3))
    table = NamedColumns.read(source, headless=("score", "x", "y"))
    names = table.find_all((SCORE, *_AXES[:2]))
    if names is None:
        raise InputError(f"{source} needs the columns score, x and y, but has {table.header}.")
    rows = _sound(table, names, True)
    if rows[:, 0].max(initial=0) > 100:
        raise InputError(f"{source} has scores above 100. Its columns must be score, x and y.")
    return rows


def read_scans(given: Any) -> tuple[str, ...]:
    """From a list; or from a file with a scan on each line, in its first column."""
    if is_path(given):
        rows = delimited.without_row_numbers(delimited.read_rows(existing(given)))
        rows = delimited.with_first(rows, IMAGE.split())
        headed = delimited.column_key(rows.header[0]) in [*IMAGE.split(), "id", "name", "scans"]
        given = [row[0] for row in [rows.header, *rows.body][headed:] if row[0]]
    if isinstance(given, int):
        raise ValueError("give the scans' names, not their number.")
    listing = np.ravel(np.array(given if hasattr(given, "shape") else list(given), object)).tolist()
    names = [without_picture_extension(str(plain_id(name))) for name in listing]
    if not names:
        raise ValueError("it lists no scan.")
    return tuple(dict.fromkeys(names))


def _sound(table: NamedColumns, names: list[str], named: Array | bool) -> Floats:
    numbers = np.column_stack([table.numbers(name) for name in names])
    sound = np.isfinite(numbers).all(axis=1) & named
    if not sound.all():
        row = sound.argmin()
        odd = [
            name for name, value in zip(names, numbers[row], strict=True) if not np.isfinite(value)
        ]
        raise InputError(
            f"{table.where(row)}: '{next(iter(odd), 'scan')}' is empty, NaN or infinite."
        )
    return numbers
