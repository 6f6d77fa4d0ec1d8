"""A pattern such as `runs/*_pred.png` in place of a folder."""

import glob
import os
import re
from pathlib import Path

_WILDCARD = re.compile(r"(\*\*/|\*|\?)")
_MATCHES = {"**/": "(.*?)", "*": "([^/]*)", "?": "([^/])"}


def is_pattern(path: Path) -> bool:
    return bool(_WILDCARD.search(path.as_posix())) and not os.path.lexists(path)


def matches(pattern: Path) -> list[tuple[str, Path]]:
    """Each file, with what the wildcards stood for: that is what names its case."""
    pieces = _WILDCARD.split(pattern.as_posix())
    literal = "".join(piece if piece in _MATCHES else glob.escape(piece) for piece in pieces)
    regex = re.compile("".join(_MATCHES.get(piece) or re.escape(piece) for piece in pieces), re.S)
    found = []
    for path in map(Path, glob.glob(literal, recursive=True)):  # noqa: PTH207 - it may be absolute
        if match := regex.fullmatch(path.as_posix()):
            found.append((_with_whole_numbers(match), path))
    return found


def _with_whole_numbers(match: re.Match[str]) -> str:
    """`1?.png` finds the case 10, not the case 0."""
    text, start, stop = match.string, match.start(1), match.end(match.re.groups)
    while start and text[start - 1 : start + 1].isdecimal():
        start -= 1
    while stop < len(text) and text[stop - 1 : stop + 1].isdecimal():
        stop += 1
    return text[start:stop]
