"""Colours. Hues are Okabe and Ito's, which colour-blind readers can tell apart."""

from dataclasses import dataclass

import numpy as np

from ioukit.types.arrays import Bools

INK, MUTED, RULE, PAPER = "#1b2028", "#5f6977", "#e2e5ea", "#ffffff"
BLUE, AMBER, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, YELLOW, GREY = "#56b4e9", "#d55e00", "#f0e442", "#b9c1cc"

# What the page's dark theme exchanges, by the name of the CSS variable.
THEMED = {INK: "ink", MUTED: "muted", RULE: "rule", PAPER: "paper", BLUE: "blue"}

_SERIES = (BLUE, AMBER, GREEN, PINK, RED, SKY, MUTED)
_MARKERS = "osD^vP"  # One fewer than the colours, so that 42 models differ in one or the other.


def colour_of(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


def marker_of(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


@dataclass(frozen=True, slots=True)
class Mark:
    """What a picture says of a pixel, an object or a box."""

    name: str
    colour: str
    is_error: bool = True

    @property
    def rgb(self) -> bytes:
        return bytes.fromhex(self.colour[1:])


# A legend's marks are numbered from 1 in error maps.
Legend = tuple[Mark, ...]

IGNORED = Mark("ignored", "#4b3f8f", is_error=False)
PIXELS: Legend = (
    Mark("agreement", GREY, is_error=False),
    Mark("missed", SKY),
    Mark("spurious", RED),
    Mark("wrong class", YELLOW),
    IGNORED,
)
OBJECTS: Legend = (
    Mark("matched", GREY, is_error=False),
    Mark("poor overlap", YELLOW),
    Mark("merged", PINK),
    Mark("split", GREEN),
    Mark("missed", SKY),
    Mark("spurious", RED),
    IGNORED,
)
SEGMENTS: Legend = (OBJECTS[0], *OBJECTS[4:])
MOLECULES: Legend = (
    Mark("same cell", GREY, is_error=False),
    Mark("lost", SKY),
    Mark("gained", RED),
    Mark("wrong cell", YELLOW),
)
BOXES: Legend = (
    Mark("hit", GREY, is_error=False),
    Mark("class", PINK),
    Mark("location", YELLOW),
    Mark("both", AMBER),
    Mark("duplicate", GREEN),
    Mark("background", RED),
    Mark("missed", SKY),
    IGNORED,
)


def is_error(legend: Legend) -> Bools:
    """By code."""
    return np.array([False, *(mark.is_error for mark in legend)])


def code_of(legend: Legend, name: str) -> int:
    return 1 + [mark.name for mark in legend].index(name)
