"""A table from a CSV file, a data frame or a dictionary, whose columns go by common spellings."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ioukit.io import delimited
from ioukit.io.memory import to_array
from ioukit.types.arrays import Array, Floats
from ioukit.types.case import InMemory
from ioukit.types.errors import InputError
from ioukit.types.text import listed

_NUMBER = re.compile(r"[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?")
_WORDS = {"": math.nan, "na": math.nan, "null": math.nan, "true": 1.0, "false": 0.0}


class NamedColumns:
    def __init__(
        self, source: str, columns: dict[str, Any], lines: Sequence[int] = (), delimiter: str = ","
    ) -> None:
        self.source, self._columns, self._delimiter = source, columns, delimiter
        self.unit = "line" if lines else "row"
        lengths = {len(column) for column in columns.values()}
        if len(lengths) > 1:
            raise InputError(f"{source} has columns of {listed(sorted(lengths))} rows.")
        self.places = np.array(lines or np.arange(max(lengths, default=0)) + 1, np.int32)

    @classmethod
    def read(cls, path: Path, headless: Sequence[str] = ()) -> "NamedColumns":
        """`headless` names the columns of a file that starts with numbers."""
        rows = delimited.read_rows(path)
        if len(rows.header) == len(headless) and all(map(_NUMBER.fullmatch, rows.header)):
            body, lines = [rows.header, *rows.body], [rows.header_line, *rows.lines]
            rows = replace(rows, header=list(headless), body=body, lines=lines)
        named = [name for name in rows.header if name]
        if twice := sorted({name for name in named if named.count(name) > 1}):
            raise InputError(f"{path} has two columns named '{twice[0]}'. Is its header missing?")
        columns = {name: [row[k] for row in rows.body] for k, name in enumerate(rows.header)}
        return cls(str(path), columns, rows.lines, rows.delimiter)

    @classmethod
    def of(cls, given: Any, source: str) -> "NamedColumns":
        """From a data frame, or a dictionary of arrays or tensors."""
        arrays = {str(k): to_array(InMemory(given[k], f"{source}['{k}']")) for k in given}
        return cls(source, {name: np.atleast_1d(array) for name, array in arrays.items()})

    def __len__(self) -> int:
        return len(self.places)

    @property
    def header(self) -> str:
        return listed([repr(name) for name in self._columns], 12)

    def find(self, spellings: str) -> str | None:
        """The column with the first of these spellings that any has."""
        keys = {delimited.column_key(name): name for name in self._columns}
        return next((keys[word] for word in spellings.split() if word in keys), None)

    def find_all(self, spellings: Sequence[str]) -> list[str] | None:
        found = [name for name in map(self.find, spellings) if name is not None]
        return found if len(found) == len(spellings) else None

    def values(self, name: str) -> Array:
        return np.asarray(self._columns[name])

    def worded(self) -> list[str]:
        """The columns whose first cell is text, and no number."""
        firsts = {name: column[0] for name, column in self._columns.items() if len(column)}
        return [
            n
            for n, cell in firsts.items()
            if isinstance(cell, str) and cell[:1] not in "[(" and not _NUMBER.fullmatch(cell)
        ]

    def lists(self, name: str) -> Floats:
        """A column with several numbers in each cell, which a CSV file holds as `[1, 2]`."""
        column = self._columns[name]
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return column.astype(np.float64)
        try:
            return np.array(
                [re.findall(r"[^][(),;\s]+", c) if isinstance(c, str) else c for c in column], float
            )
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self.source}: each '{name}' must hold equally many numbers."
            ) from error

    def numbers(self, name: str) -> Floats:
        """NaN for an empty cell."""
        column = self._columns[name]
        if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
            return column.astype(np.float64)
        return np.array([self._number(cell, name, row) for row, cell in enumerate(column)])

    def where(self, row: Any) -> str:
        return f"{self.source}, {self.unit} {self.places[row]}"

    def _number(self, cell: Any, name: str, row: int) -> float:
        text = "" if cell is None else str(cell)
        try:
            return delimited.parse_number(text, self._delimiter)
        except ValueError:
            if text.lower() in _WORDS:
                return _WORDS[text.lower()]
        whole, _, fraction = text.partition(",")
        # In quotes, a comma is a decimal one unless it could set off thousands.
        if (whole + fraction).lstrip("-").isdecimal() and (len(fraction) != 3 or int(whole) == 0):
            return float(f"{whole}.{fraction}")
        raise InputError(f"{self.where(row)}: '{text}' in the column '{name}' is no plain number.")
