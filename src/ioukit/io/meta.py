"""The table of facts about cases, by which scores are grouped."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ioukit.io import delimited
from ioukit.io.formats import RASTER_EXTENSIONS, extension
from ioukit.io.memory import is_data_frame
from ioukit.io.pairing import name_forms
from ioukit.io.sources import existing, is_path
from ioukit.types.errors import InputError, OptionError
from ioukit.types.text import counted, listed, suggestion

BLANK = "(blank)"


@dataclass(frozen=True, slots=True)
class Meta:
    source: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[str, ...]], ...]  # a case's name and its cells

    def column(self, name: str) -> str:
        """The column that the user means, as the table spells it."""
        alike = [c for c in self.columns if delimited.column_key(c) == delimited.column_key(name)]
        found = [column for column in alike if column == name] or alike
        if len(found) > 1:
            raise InputError(f"{self.source} has two columns named '{name}'. Rename one.")
        if not found:
            raise OptionError(
                f"{self.source} has no column '{name}'. {suggestion(name, self.columns)}"
            )
        return found[0]

    def describe(self, cases: Sequence[str]) -> dict[str, list[str]]:
        """Each column's values, in the order of the cases."""
        indexes: list[dict[str, set[tuple[str, ...]]]] = [defaultdict(set) for _ in _forms("")]
        for name, cells in self.rows:
            for index, form in zip(indexes, _forms(_without_extension(name)), strict=True):
                index[form].add(cells)
        found = [self._cells(case, indexes) for case in cases]
        lacking = [case for case, cells in zip(cases, found, strict=True) if cells is None]
        if lacking:
            raise InputError(
                f"{self.source} has no row for {counted(len(lacking), 'case')}: {listed(lacking)}. "
                f"Its first column must name the cases, and it holds "
                f"{listed([name for name, _ in self.rows], 3) or 'nothing'}."
            )
        return {
            column: [cells[k] or BLANK for cells in found if cells is not None]
            for k, column in enumerate(self.columns)
        }

    def _cells(
        self, case: str, indexes: list[dict[str, set[tuple[str, ...]]]]
    ) -> tuple[str, ...] | None:
        for index, form in zip(indexes, _forms(case), strict=True):
            candidates = index.get(form, set())
            if len(candidates) > 1:
                raise InputError(
                    f"{self.source} has rows that disagree about the case '{case}'. Keep one."
                )
            if candidates:
                return next(iter(candidates))
        return None


def read_meta(given: Any) -> Meta:
    """From a CSV file, a data frame, or a dictionary of each case's facts."""
    if is_path(given):
        rows = delimited.without_row_numbers(delimited.read_rows(existing(given)))
        rows = delimited.with_first(rows, ("case", "caseid", "casename"))
        return _from_rows(str(Path(given)), rows.header, rows.body)
    if is_data_frame(given):
        frame = given.reset_index() if given.index.name or given.index.dtype.kind == "O" else given
        return _from_rows("meta", list(frame.columns), frame.itertuples(index=False))
    if isinstance(given, Mapping) and all(isinstance(row, Mapping) for row in given.values()):
        columns = list(dict.fromkeys(column for row in given.values() for column in row))
        body = [[case, *(row.get(column) for column in columns)] for case, row in given.items()]
        return _from_rows("meta", ["case", *columns], body)
    raise OptionError("meta must be a CSV file, a data frame, or {case: {column: value}}.")


def spelt_twice(column: str, values: Sequence[str]) -> Iterator[str]:
    first: dict[str, str] = {}
    for value in dict.fromkeys(values):
        if (other := first.setdefault(value.strip().casefold(), value)) != value:
            yield f"the column {column} has both '{other}' and '{value}', which count as different."


def _from_rows(source: str, header: Sequence[Any], body: Any) -> Meta:
    rows = [[_text(cell) for cell in row] for row in body]
    return Meta(
        source, tuple(map(str, header[1:])), tuple((row[0], tuple(row[1:])) for row in rows)
    )


def _text(cell: Any) -> str:
    return "" if cell is None or str(cell) in ("nan", "<NA>") else str(cell)


def _without_extension(name: str) -> str:
    ending = extension(name, (*RASTER_EXTENSIONS, ".csv"))
    return name[: len(name) - len(ending)].replace("\\", "/")


def _forms(name: str) -> tuple[str, ...]:
    # Spreadsheets drop the leading zeros of a name that is a number.
    forms = name_forms(name)
    return name, *forms, forms[-1].lstrip("0") if forms[-1].isdigit() else forms[-1]
