"""Objects from masks: one id for each connected piece."""

from collections.abc import Mapping, Sequence

import numpy as np

from ioukit._core import Mask
from ioukit.measure.masks import foreground, label_masks
from ioukit.types.arrays import Array, Ints
from ioukit.types.label_map import Layer


def number_components(
    masks: Mapping[int, Mask], shape: tuple[int, ...], full: bool
) -> tuple[Layer, Ints]:
    """A label image of the pieces of masks that do not overlap, and each piece's mask's label."""
    canvas, labels = painted_pieces(masks, [mask.pieces(full) for mask in masks.values()], shape)
    return Layer(canvas), labels


def class_masks_of(layer: Layer, by_value: bool) -> dict[int, Mask]:
    """Of each value but 0, or of all of them together."""
    return label_masks(layer, skip=0) if by_value else {1: foreground(layer)}


def painted_pieces(
    masks: Mapping[int, Mask],
    pieces: Sequence[Ints],
    shape: tuple[int, ...],
    ids: Array | None = None,
) -> tuple[Array, Ints]:
    """`pieces` holds each mask's `Mask.pieces`. Without `ids`, they are numbered from 1."""
    counts = [int(numbers.max(initial=-1)) + 1 for numbers in pieces]
    canvas = np.zeros(shape, np.min_scalar_type(sum(counts)) if ids is None else ids.dtype)
    first = 0
    for mask, numbers, count in zip(masks.values(), pieces, counts, strict=True):
        values = numbers + (first + 1) if ids is None else ids[numbers + first].astype(np.int64)
        mask.paint(canvas, (0, 0, 0), values)
        first += count
    return canvas, np.repeat(np.array(list(masks), np.int64), counts)


def first_pixels(masks: Mapping[int, Mask], pieces: Sequence[Ints]) -> Ints:
    """A row of z, y and x for each piece."""
    rows = [np.zeros((0, 3), np.int64)]
    for mask, numbers in zip(masks.values(), pieces, strict=True):
        is_new = np.diff(np.maximum.accumulate(numbers), prepend=-1) > 0
        rows.append(mask.spans()[is_new, :3])
    return np.concatenate(rows)
