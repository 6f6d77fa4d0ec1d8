"""Gathers objects one by one, for the formats that Python reads."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ioukit._core import coco
from ioukit.io.detections.boxes import rotated_corners, with_coordinates
from ioukit.io.detections.outlines import outlines_of
from ioukit.types.detections import Category, Detections, Image
from ioukit.types.errors import InputError
from ioukit.types.text import counted, listed, natural_order

UNNAMED_CLASS = Category(None, "object")
_ELLIPSE_CORNERS = 64


def category_of(given: Any) -> Category:
    """A whole number is an id, however it is written. Anything else is a name."""
    text = str(given).strip()
    try:
        number = float(text)
    except ValueError:
        return Category(None, text)
    whole = number.is_integer() and abs(number) < 2**53 and "_" not in text
    return Category(int(number)) if whole else Category(None, text)


def category_order(category: Category) -> tuple[Any, ...]:
    return category.label is None, category.label or 0, natural_order(category.name or "")


def rotated_ring(centre: Sequence[float], size: Sequence[float], degrees: float) -> list[float]:
    if min(size) < 0:
        raise ValueError("the rotated box has a negative size")
    ring: list[float] = rotated_corners(np.array([[*centre, *size, degrees]]))[0].tolist()
    return ring


def ellipse_ring(centre: Sequence[float], radii: Sequence[float], degrees: float) -> list[float]:
    turns = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    points = radii[0] * np.cos(turns) + 1j * radii[1] * np.sin(turns)
    points = complex(*centre) + points * np.exp(-1j * np.deg2rad(degrees))
    return list(points.view(np.float64))


class Collector:
    def __init__(self, source: str, format: str, unit: str, box_format: str = "xyxy") -> None:
        self.source, self.format, self.unit, self.box_format = source, format, unit, box_format
        self.images: list[Image] = []
        self.skipped: Counter[str] = Counter()  # by the kind of shape
        self._classes: dict[Any, int] = {}
        self._rows: list[tuple[int, int, int, float, bool]] = []
        self._boxes: list[Sequence[float] | None] = []
        self._outlines: list[Any] = []
        self._groups: dict[tuple[int, Any, Any], list[Any]] = {}

    def add(
        self,
        name: Any,
        place: int,
        box: Sequence[float] | None = None,
        outline: Any = None,
        score: float = math.nan,
        difficult: bool = False,
    ) -> None:
        """An object of the last image."""
        category = self._classes.setdefault(name, len(self._classes))
        self._rows.append((len(self.images) - 1, category, place, score, difficult))
        self._boxes.append(box)
        self._outlines.append(outline)

    def add_ring(self, name: Any, place: int, ring: list[float], group: Any, score: float) -> None:
        """Polygons of one class and group are the parts of one object."""
        key = len(self.images), name, group
        if group is None or key not in self._groups:
            self._groups[key] = []
            self.add(name, place, None, self._groups[key], score)
        self._groups[key].append(ring)

    def detections(self, **properties: Any) -> Detections:
        rows = np.array(self._rows, np.float64).reshape(-1, 5)
        given = [category_of(name) for name in self._classes]
        categories = sorted(set(given), key=category_order)
        position = {category: index for index, category in enumerate(categories)}
        columns = {
            "image": rows[:, 0].astype(np.int32),
            "category": np.array([position[c] for c in given], np.int32)[rows[:, 1].astype(int)],
            "place": rows[:, 2].astype(np.int32),
            "score": rows[:, 3].copy(),
            "difficult": rows[:, 4].copy(),
        }
        outlined = any(outline is not None for outline in self._outlines)
        try:
            outlines = outlines_of(self._outlines) if outlined else None
        except coco.FaultError as fault:
            raise InputError(f"{self.source} has a mask that {fault.args[0]}.") from fault
        side = Detections(
            self.source,
            self.format,
            self.images,
            categories,
            columns,
            outlines,
            self.unit,
            warnings=self._warnings(),
            **properties,
        )
        return self._with_boxes(side)

    def _with_boxes(self, side: Detections) -> Detections:
        present = np.array([box is not None for box in self._boxes], bool)
        if not present.any():
            return side
        given = np.array([box for box in self._boxes if box is not None], np.float64)
        boxes = np.full((len(side), given.shape[1]), np.nan)
        boxes[present] = given
        return with_coordinates(side.with_columns(box=boxes), self.box_format, present)

    def _warnings(self) -> tuple[str, ...]:
        if not self.skipped:
            return ()
        shapes, kinds = counted(self.skipped.total(), "shape"), listed(sorted(self.skipped))
        return (f"{self.source} has {shapes} left out as no object: {kinds}.",)
