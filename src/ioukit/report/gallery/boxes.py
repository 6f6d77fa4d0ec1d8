"""The panels of a case of detections, from the result's own tables."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ioukit.report.gallery.panel import Drawing, Overlay, Panel, Rectangle, embedded
from ioukit.report.palette import BOXES, Mark
from ioukit.report.scores import title_of
from ioukit.results.headline import Row
from ioukit.results.result import Result
from ioukit.types.arrays import Floats

_LONGEST_SIDE = 760
_MOST_BOXES = 300  # of each side and model
_LENGTHS = {"x": "width", "y": "height", "z": "depth"}
_MARKS = {mark.name: mark for mark in BOXES}
_OF_OBJECTS = {"found": "hit", "missed": "missed", "ignored": "ignored"}

Box = tuple[Row, Mark, str, bool]  # with its label, and whether it is the reference's


def draw(result: Result, index: int, focus: int, image: Path | None) -> Drawing:
    evidence, notes = result._record.evidence, []
    boxes = {}
    for model in np.flatnonzero(evidence.scored[:, index]).tolist():
        sides = _boxes(result, evidence.models[model], evidence.cases[index])
        if max(map(len, sides)) > _MOST_BOXES:
            notes = [f"Of each side, at most {_MOST_BOXES} boxes are drawn, errors first."]
        boxes[model] = [box for side in sides for box in side[:_MOST_BOXES][::-1]]
    rows = [box[0] for own in boxes.values() for box in own]
    if "z" in result.table("objects").columns:
        views = [(f"{x}, {y}", x + y) for x, y in ("xy", "xz", "yz")]
        panels = [_panel(title, axes, boxes, _reach(rows, axes)) for title, axes in views]
        return Drawing(panels, BOXES, " ".join([*notes, "The boxes are seen along each axis."]))
    size, picture = _reach(rows, "xy"), ""
    if image:
        try:
            picture, pixels = _photograph(image)
            # Without the images' sizes, shares were scored as shares.
            size = np.ones(2) if rows and size.max() <= 1.1 else pixels
            return Drawing([_panel("", "xy", boxes, size, picture, pixels)], BOXES, " ".join(notes))
        except (OSError, ValueError, Image.DecompressionBombError):
            notes.append(f"{image.name} cannot be read as a picture, so it is not shown.")
    return Drawing([_panel("", "xy", boxes, size)], BOXES, " ".join(notes))


def _boxes(result: Result, model: str, case: str) -> list[list[Box]]:
    """The reference's, and the detections that count; on each side the errors first."""
    least = result._record.settings["score_threshold"]

    def objects() -> Iterator[Box]:
        for row in result.table("objects").where(model=model, case=case):
            too_faint = row["fate"] == "found" and row["score"] < least
            mark = _MARKS["missed" if too_faint else _OF_OBJECTS[row["fate"]]]
            yield row, mark, title_of(row), True

    def detections() -> Iterator[Box]:
        for row in result.table("detections").where(model=model, case=case):
            if row["score"] >= least:
                yield row, _MARKS[row["kind"]], f"{title_of(row)} {row['score']:.2f}", False

    return [sorted(side, key=lambda box: not box[1].is_error) for side in (objects(), detections())]


def _reach(rows: list[Row], axes: str) -> Floats:
    """Without an image, the panel ends a little beyond the last box."""
    ends = [[row[axis] + row[_LENGTHS[axis]] for axis in axes] for row in rows]
    return np.asarray(np.max(ends or [[4, 3]], axis=0).clip(1e-9) * 1.04)


def _photograph(path: Path) -> tuple[str, Floats]:
    with Image.open(path) as stored:
        picture = ImageOps.exif_transpose(stored)
    size = np.array(picture.size, float)
    if picture.mode in ("I", "I;16", "I;16B", "F"):  # Converting would clip these at 255.
        values = np.asarray(picture, np.float32)
        picture = Image.fromarray((values - values.min()) * np.float32(255 / (np.ptp(values) or 1)))
    picture = picture.convert("RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return embedded(picture, "jpeg", quality=80), size


def _panel(
    title: str,
    axes: str,
    boxes: dict[int, list[Box]],
    size: Floats,
    image: str = "",
    pixels: Floats | None = None,
) -> Panel:
    def placed(row: Row) -> tuple[float, ...]:
        corner, lengths = [row[axis] for axis in axes], [row[_LENGTHS[axis]] for axis in axes]
        return tuple((np.array([corner, lengths]) / size).ravel().tolist())

    overlays = {
        model: Overlay(boxes=[Rectangle(placed(box[0]), *box[1:]) for box in own])
        for model, own in boxes.items()
    }
    width, height = size if pixels is None else pixels
    return Panel(title, float(width / height), image, overlays)
