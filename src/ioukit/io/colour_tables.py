"""Which colour is which class: a table with r, g and b, or lines as in CVAT's labelmap.txt."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ioukit.io import delimited
from ioukit.io.colours import Colour
from ioukit.io.sources import existing, is_path
from ioukit.types.errors import InputError

_HEX = re.compile(r"#([0-9a-fA-F]{6})\b")
_SEPARATORS = re.compile(r"[\s,;:|\"()\[\]]+")
_NAME_HEADERS = ["name", "class", "classname", "label", "labelname"]
_ID_HEADERS = ["id", "classid", "labelid", "index", "value", "label", "class"]


class ColourTable(NamedTuple):
    ids: dict[Colour, int]
    names: dict[int, str]


def read_colours(given: Any) -> ColourTable:
    """A class has the id that its row gives, or else its place among the rows, from 0."""
    if not is_path(given):
        if not isinstance(given, Mapping):
            raise ValueError("give a file, or a dictionary of each class's colour.")
        rows = [
            [str(key), *_words(value if isinstance(value, str) else " ".join(map(str, value)))]
            for key, value in given.items()
        ]
        return _table(rows, "colours")
    path = existing(given)
    return _table(_by_header(path) or _by_line(delimited.read_text(path)), str(path))


def _words(text: str) -> list[str]:
    spelt = _HEX.sub(lambda found: " {} {} {} ".format(*bytes.fromhex(found[1])), text)
    return [word for word in _SEPARATORS.split(spelt) if word]


def _by_header(path: Any) -> list[list[str]]:
    try:
        rows = delimited.read_rows(path)
    except InputError:  # It is no table.
        return []
    keys = [delimited.column_key(name) for name in rows.header]
    channels = next(
        (own for own in ("r g b", "red green blue") if set(own.split()) <= set(keys)), None
    )
    if channels is None:
        return []
    wanted = [
        next((key for key in own if key in keys), None) for own in (_ID_HEADERS, _NAME_HEADERS)
    ]
    columns = [keys.index(key) for key in dict.fromkeys([*wanted, *channels.split()]) if key]
    return [[row[k] for k in columns] for row in rows.body]


def _by_line(text: str) -> list[list[str]]:
    lines = [line.strip() for line in text.splitlines()]
    rows = [_words(line) for line in lines if _HEX.match(line) or not line.startswith("#")]
    coloured = [sum(word.isdecimal() for word in row) >= 3 for row in rows]
    after_header = coloured.index(True) if any(coloured) else 0
    return [row for row in rows[after_header:] if row]


def _table(rows: list[list[str]], source: str) -> ColourTable:
    table = ColourTable({}, {})
    for place, row in enumerate(rows):
        numbers = [int(word) for word in row if word.isdecimal() and len(word) < 9]
        label, *colour = numbers if len(numbers) == 4 else [place, *numbers]
        if len(colour) != 3 or max(colour) > 255 or label > 255:
            raise InputError(
                f"{source}: '{' '.join(row)}' is not a class, with any id up to 255, and its red, "
                "green and blue. Give the columns the headers id, name, r, g and b."
            )
        if table.ids.setdefault((colour[0], colour[1], colour[2]), label) != label:
            raise InputError(f"{source} gives the colour {tuple(colour)} to two classes.")
        if name := " ".join(word for word in row if not word.isdecimal()):
            table.names.setdefault(label, name)
    if not table.ids:
        raise InputError(f"{source} lists no colours.")
    return table
