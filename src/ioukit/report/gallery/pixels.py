"""The panels of a case that was scored on label images."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from ioukit.report.gallery import painting, views
from ioukit.report.gallery.panel import Drawing, Overlay, Panel
from ioukit.report.gallery.reloading import reader_of
from ioukit.report.gallery.scene import Errors, Scene, channels_on
from ioukit.report.gallery.views import Axis, Box, View
from ioukit.report.palette import is_error
from ioukit.results.record import Record
from ioukit.results.result import Result
from ioukit.results.table import Table
from ioukit.tasks.froc.masks import occupied
from ioukit.types.errors import InputError

_WHOLE, _PLANE, _CLOSE_UP = 800, 560, 240  # the longer side of each kind of picture
_MOST_CLOSE_UPS = 4
_CLOSE_UP_PIXELS = 200  # across, for an image that is shown smaller than it is


def draw(result: Result, index: int, focus: int, image: Path | None) -> Drawing:
    """The views follow the errors of the model `focus`, and are the same for all."""
    record = result._record
    scene = reader_of(record)(record, index)
    axes, first = views.axes_of(scene), scene.errors(focus)
    assert first is not None
    main, close = _main_views(scene, axes, first)
    close += islice(_close_ups(record, index, focus, axes), _MOST_CLOSE_UPS - len(close))
    sizes = [painting.size_of(view, _WHOLE if len(main) == 1 else _PLANE) for view in main]
    sizes += [painting.size_of(view, _CLOSE_UP) for view in close]
    chosen, images, note = main + close, [""] * len(sizes), ""
    if image:
        try:
            channels = channels_on(scene.frame, scene.geometry, image)
            # A scan's air and bone would leave its organs a few greys.
            is_scan = scene.geometry.unit == "mm"
            subject = np.concatenate(
                [v.cut(channels[0])[v.cut(first.filled.marks) > 0] for v in main]
            )
            images = painting.backdrops(
                channels, chosen, sizes, subject if is_scan else subject[:0]
            )
        except InputError:
            note = f"{image.name} cannot be read or lies on another grid, so it is not shown."
    tallest = max(view.extent[0] for view in main)
    panels = [
        _panel(scene, view, own, tallest if k < len(main) else None)
        for k, (view, own) in enumerate(zip(chosen, images, strict=True))
    ]
    for model in range(len(result.models)):
        if errors := first if model == focus else scene.errors(model):
            for panel, view, size in zip(panels, chosen, sizes, strict=True):
                picture = painting.painted(errors, view, size, scene.legend, bool(panel.image))
                panel.overlays[model] = Overlay(picture)
    return Drawing(panels, scene.legend, note)


def _panel(scene: Scene, view: View, image: str, tallest: float | None) -> Panel:
    """A close-up has a scale of its own, and so no `tallest` to go by."""
    height, width = view.extent
    bar, share = _scale(scene, view), height / (tallest or height)
    return Panel(view.title, width / height, image, {}, view.marks, bar, not tallest, share)


def _main_views(scene: Scene, axes: list[Axis], errors: Errors) -> tuple[list[View], list[View]]:
    """The whole case; and a close-up of its largest error, if the whole must be reduced."""
    whole = tuple(slice(0, axis.length) for axis in axes)
    if len(axes) == 2 and max(axis.length for axis in axes) <= _WHOLE:
        return list(views.planes(axes, whole, (0, 0))), []
    marks = errors.marks
    wrong = is_error(scene.legend)[marks]
    point = views.largest_error(wrong if wrong.any() else marks > 0, axes)
    if len(axes) == 3:
        least = max(axis.length * axis.step for axis in axes) / 4
        box = views.around(axes, occupied(marks > 0), 0.15, least) if marks.any() else whole
        return list(views.planes(axes, box, point)), []
    (view,) = views.planes(axes, whole, point)
    spot = tuple(slice(k, k + 1) for k in point)
    (near,) = views.planes(
        axes, views.around(axes, spot, 0, _CLOSE_UP_PIXELS * axes[0].step), point
    )
    title = f"reduced from {axes[1].length:,} × {axes[0].length:,} pixels"
    return [replace(view, title=title)], [replace(near, title="largest error")] * bool(wrong.any())


def _close_ups(record: Record, index: int, focus: int, axes: list[Axis]) -> Iterator[View]:
    """The largest merges and splits of the model in focus, in turn."""
    if record.task != "instance" or "objects" not in record.tables:
        return
    evidence = record.evidence
    objects = record.tables["objects"].where(
        model=evidence.models[focus], case=evidence.cases[index]
    )
    found = [_spots(objects, fate, len(axes)) for fate in ("merged", "split")]
    for pair in zip_longest(*found):
        for title, spot in zip(("merge", "split"), pair, strict=True):
            if spot:
                point = [(own.start + own.stop) // 2 for own in spot]
                view = next(views.planes(axes, views.around(axes, spot, 0.2), point))
                yield replace(view, title=", ".join(filter(None, (title, view.title))))


def _spots(objects: Table, fate: str, dimensions: int) -> Iterator[Box]:
    """Around the one large object of each merge or split, which may itself have a match."""
    small, large = ("reference", "prediction")[:: 1 if fate == "merged" else -1]
    partners = objects.where(side=small, fate=fate)["partner"]
    rows = objects.where(side=large)
    chosen = np.flatnonzero(np.isin(rows["id"], partners))
    for row in chosen[np.argsort(-rows["size"][chosen], kind="stable")]:
        ends = [(rows[f"start_{k}"][row], rows[f"stop_{k}"][row]) for k in range(dimensions)]
        yield tuple(slice(int(start), int(stop)) for start, stop in ends)


def _scale(scene: Scene, view: View) -> tuple[float, str] | None:
    """A round length of up to a quarter of the width, where the file's own spacing holds."""
    if not scene.geometry.unit or scene.geometry.spacing != scene.frame.array_spacing:
        return None
    room = view.extent[1] / 4
    power = 10.0 ** math.floor(math.log10(room))
    length = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= room)
    return length / view.extent[1], f"{length:g} {scene.geometry.unit}"
