"""Small pieces of wording that messages share."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

# Controls, format characters (which can reverse a line), surrogates and line separators.
_UNPRINTABLE = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def printable(text: str) -> str:
    """Escape whatever a terminal would act on instead of showing."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE else c for c in text)


def dimensions(values: Iterable[float]) -> str:
    """A shape or a spacing, as `512 x 512 x 90`."""
    return " x ".join(f"{v:.6g}" if isinstance(v, float) else str(v) for v in values)


def number(value: float) -> str:
    """The shortest text that gives the value back: `2`, `0.95`."""
    return repr(float(value)).removesuffix(".0")


def as_reference(source: str) -> str:
    """A file's path needs the words; an array's description has them."""
    return source if source.startswith("the reference") else f"its reference {source}"


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return "--" + option.replace("_", "-")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 case`, `2 cases`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[object], limit: int = 5) -> str:
    """`a, b and c`, cut short after `limit` items."""
    words = [str(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence with the nearest spelling, or else with the choices."""
    import difflib

    choices = list(known)
    nearest = difflib.get_close_matches(str(word).lower(), choices, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"The choices are {listed(choices, 40)}." if choices else "There is none."


def items(given: Any) -> list[Any]:
    """The parts of `a,b`, of a collection, or of a single value."""
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    if hasattr(given, "tolist"):
        given = given.tolist()
    return list(given) if isinstance(given, Iterable) else [given]


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key under which `img2` comes before `img10`."""
    parts = re.split(r"([0-9]+)", text)
    return [(int(part) if index % 2 else 0, part) for index, part in enumerate(parts)]
