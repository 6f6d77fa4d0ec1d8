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
            spans = [match.span(k + 1) for k in range(regex.groups)]
            found.append((path.as_posix()[spans[0][0] : spans[-1][1]], path))
    return found
