"""From arrays to small images: the marks as a see-through layer, and the case's own image."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage

from ioukit.report.gallery.panel import embedded
from ioukit.report.gallery.scene import Errors
from ioukit.report.gallery.views import View
from ioukit.report.palette import Legend, is_error
from ioukit.types.arrays import Array, Bools

Size = tuple[int, int]  # width and height

_WINDOW = (0.5, 99.5)  # percentiles
_BRIGHTEST = 190  # leaves the marks room to stand out
# Opacities of what is right and of what is wrong, on their own and over an image.
_FILLS = {False: (70, 235), True: (22, 205)}
_FILLS_UNDER_OUTLINES = {False: (50, 120), True: (15, 105)}
_BORDER = 150


def size_of(view: View, longest: int) -> Size:
    height, width = (max(round(longest * side / max(view.extent)), 1) for side in view.extent)
    return width, height


def painted(errors: Errors, view: View, size: Size, legend: Legend, on_image: bool) -> str:
    """The palette has each mark three times: as a fill, a border within it, and an outline."""
    count = len(legend)
    ids, marks = (_sampled(view.cut(a), size) for a in (errors.filled.ids, errors.filled.marks))
    colours = marks + np.uint8(count) * (_borders(ids) & (marks > 0))
    if errors.outlined:
        theirs = errors.outlined
        ids, marks = (_sampled(view.cut(a), size) for a in (theirs.ids, theirs.marks))
        outline = _borders(ids)
        # Those of errors are twice as thick.
        outline |= ndimage.binary_dilation(outline) & is_error(legend)[marks]
        colours = np.where(outline & (marks > 0), marks + np.uint8(2 * count), colours)
    opacities = (_FILLS_UNDER_OUTLINES if errors.outlined else _FILLS)[on_image]
    fills = [opacities[mark.is_error] for mark in legend]
    borders = [_BORDER if errors.outlined else max(own, _BORDER) for own in fills]
    picture = Image.fromarray(np.ascontiguousarray(colours))
    hues = [part for mark in legend for part in mark.rgb]
    # Under outlines a border is a dark seam, which cannot be taken for one of them.
    picture.putpalette([0, 0, 0, *hues, *([0] * len(hues) if errors.outlined else hues), *hues])
    return embedded(picture, "png", transparency=bytes([0, *fills, *borders, *[255] * count]))


def _sampled(plane: Array, size: Size) -> Array:
    rows, columns = (
        ((np.arange(wanted) + 0.5) * own / wanted).astype(np.intp)
        for own, wanted in zip(plane.shape, size[::-1], strict=True)
    )
    return np.asarray(plane[np.ix_(rows, columns)])


def _borders(ids: Array) -> Bools:
    """The pixels beside another id."""
    found = np.zeros(ids.shape, bool)
    for own, marked in ((ids, found), (ids.T, found.T)):
        differs = own[1:] != own[:-1]
        marked[1:] |= differs
        marked[:-1] |= differs
    return found


def backdrops(
    channels: Sequence[Array], views: Sequence[View], sizes: Sequence[Size], subject: Array
) -> list[str]:
    """In grey, so that every colour is a mark. One window serves all views, and suits `subject`."""
    planes = [
        np.nan_to_num(np.mean([_reduced(view.cut(own), size) for own in channels], axis=0))
        for view, size in zip(views, sizes, strict=True)
    ]
    low, high = np.percentile(np.concatenate([plane.ravel() for plane in planes]), _WINDOW)
    if len(channels) == 1 and len(subject := subject[np.isfinite(subject)]):
        darker, brighter = np.percentile(subject, (25, 75))
        margin = max(2 * (brighter - darker), (high - low) / 7)
        low, high = max(low, darker - margin), min(high, brighter + margin)
    greys = (np.clip((plane - low) / (high - low or 1), 0, 1) * _BRIGHTEST for plane in planes)
    return [embedded(Image.fromarray(grey.astype(np.uint8)), "jpeg", quality=80) for grey in greys]


def _reduced(plane: Array, size: Size) -> Array:
    """Never enlarged: the browser does that at no cost in bytes."""
    wanted = min(size[0], plane.shape[1]), min(size[1], plane.shape[0])
    picture = Image.fromarray(np.ascontiguousarray(plane, np.float32))
    return np.asarray(picture.resize(wanted, Image.Resampling.BOX))
