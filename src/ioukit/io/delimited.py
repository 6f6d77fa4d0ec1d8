"""Tables in text files, as people and spreadsheets save them."""

import codecs
import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_high
from typing import Any

from ioukit.io.formats import refusing
from ioukit.io.formats.limits import require_affordable
from ioukit.types.errors import InputError, import_extra, silenced

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 200
_MOST_ALIASES = 20
GZIP_START = b"\x1f\x8b"


@dataclass(frozen=True, slots=True)
class Rows:
    """The header and the body of a table. Cells are stripped, and rows equally long."""

    header: list[str]
    body: list[list[str]]
    lines: list[int]  # where each row of the body is in the file
    delimiter: str
    header_line: int
    width: int  # the cells of a row in the file, with the empty columns
    places: list[int]  # where each column is among those


def encoding_of(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def unpacked(data: bytes, path: Path) -> bytes:
    """The content, if it is gzip."""
    if not data.startswith(GZIP_START):
        return data
    from ioukit.io.formats.streams import inflating

    with refusing(path), inflating(io.BytesIO(data)) as stream:
        content = bytearray()
        while piece := stream.read(1 << 24):
            content += piece
            require_affordable([len(content)], 8)  # Text takes several times its size to parse.
    return bytes(content)


def read_text(path: Path) -> str:
    try:
        data = unpacked(path.read_bytes(), path)
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8').") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8').")
    return text


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error


def read_yaml(path: Path) -> Any:
    import yaml

    text = read_text(path)
    try:
        if sum(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)) > _MOST_ALIASES:
            raise ValueError("it has so many aliases that it could unfold without bound")
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from error


def read_rows(path: Path) -> Rows:
    is_workbook = path.suffix.lower() == ".xlsx"
    return parse_rows(_sheet_as_text(path) if is_workbook else read_text(path), str(path))


def _sheet_as_text(path: Path) -> str:
    """The first sheet of a workbook, with the values that its formulas last gave."""
    openpyxl = import_extra("openpyxl", "tables", f"reading {path}")
    text = io.StringIO()
    with refusing(path), path.open("rb") as file, silenced():
        require_affordable([sum(m.file_size for m in zipfile.ZipFile(file).infolist())], 32)
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()  # Some writers declare a wrong size.
        csv.writer(text, delimiter="\t").writerows(sheet.values)
    return text.getvalue()


def parse_rows(text: str, source: str) -> Rows:
    """Find the delimiter and the header; drop titles, comments, empty rows and empty columns."""
    try:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
        rows = _split(text, delimiter)
    except csv.Error as error:
        raise InputError(f"{source} cannot be read as a table: {error}.") from error
    if not rows:
        raise InputError(f"{source} is empty.")
    start = _header_index([row for _, row in rows[:_SAMPLE_LINES]])
    header, body = rows[start][1], rows[start + 1 :]
    for line, row in body:
        if any(row[len(header) :]):
            raise InputError(
                f"{source}, line {line}, has {len(row)} cells, but the header has {len(header)}. "
                f"Put quotes around cells that hold a '{delimiter}'."
            )
    cells = [row + [""] * (len(header) - len(row)) for _, row in body]
    kept = [k for k, name in enumerate(header) if name or any(row[k] for row in cells)]
    return Rows(
        [header[k] for k in kept],
        [[row[k] for k in kept] for row in cells],
        [line for line, _ in body],
        delimiter,
        rows[start][0],
        len(body[0][1]) if body else len(header),
        kept,
    )


def without_row_numbers(rows: Rows) -> Rows:
    """Drop the unnamed first column that pandas and R write."""
    first = [row[0] for row in rows.body]
    counts = any(first == [str(k + start) for k in range(len(first))] for start in (0, 1))
    if len(rows.header) > 2 and counts and column_key(rows.header[0]) in ("", "unnamed0"):
        return select(rows, range(1, len(rows.header)))
    return rows


def with_first(rows: Rows, headers: Collection[str]) -> Rows:
    """With the column of one of these names in front, if exactly one has."""
    found = [k for k, name in enumerate(rows.header) if column_key(name) in headers]
    if len(found) != 1:
        return rows
    return select(rows, [*found, *(k for k in range(len(rows.header)) if k not in found)])


def select(rows: Rows, columns: Sequence[int]) -> Rows:
    return replace(
        rows,
        header=[rows.header[k] for k in columns],
        body=[[row[k] for k in columns] for row in rows.body],
        places=[rows.places[k] for k in columns],
    )


def parse_number(cell: str, delimiter: str) -> float:
    """A comma is a decimal comma, unless commas are what separates the cells."""
    text = cell.replace("−", "-")
    if "_" in text or (delimiter == "," and "," in text):
        raise ValueError(cell)
    return float(text.replace(",", "."))


def column_key(name: str) -> str:
    """A header without the case, spaces and punctuation in which spellings differ."""
    return re.sub(r"[\W_]", "", name.casefold())


def _split(text: str, delimiter: str, limit: int | None = None) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for row in reader:
        cells = [cell.strip() for cell in row]
        remark = cells and cells[0].startswith(("#", "sep=")) and not any(cells[1:])
        if any(cells) and not remark:
            rows.append((reader.line_num, cells))
        if len(rows) == limit:
            break
    return rows


def _regularity(text: str, delimiter: str) -> tuple[int, bool]:
    """How many rows split alike. On a tie a comma loses: it may be a decimal comma."""
    widths = Counter(len(row) for _, row in _split(text, delimiter, _SAMPLE_LINES) if len(row) > 1)
    return max(widths.values(), default=0), delimiter != ","


def _header_index(rows: list[list[str]]) -> int:
    """The first row that reaches as far right as most do: titles end after a cell or two."""
    reaches = [max(k for k, cell in enumerate(row) if cell) for row in rows]
    enough = max(median_high(reaches), min(max(reaches), 1))
    return next(index for index, reach in enumerate(reaches) if reach >= enough)
