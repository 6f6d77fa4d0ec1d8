"""Warnings that arise case by case, and are said once for the whole run."""

from collections.abc import Iterable
from typing import NamedTuple

from ioukit.types.text import listed


class Inference(str):
    """The text of a note on something that was inferred. Its tag goes into the settings."""

    tag: str


def inferred(tag: str, text: str) -> Inference:
    found = Inference(text)
    found.tag = tag
    return found


def inferences(notes: Iterable["Note"]) -> list[str]:
    return sorted({note.text.tag for note in notes if isinstance(note.text, Inference)})


class Note(NamedTuple):
    source: str  # the file or array that it is about
    text: str


def summarise_notes(notes: Iterable[Note]) -> list[str]:
    """One warning for each distinct text, led by the first few sources that it concerns."""
    sources: dict[str, dict[str, None]] = {}
    for note in notes:
        sources.setdefault(note.text, {})[note.source] = None
    return [f"{listed(list(found), 2)}: {text}" for text, found in sources.items()]
