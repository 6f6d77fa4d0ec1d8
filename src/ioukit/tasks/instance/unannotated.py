"""The pixels of a case that count neither way."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ioukit._core import Mask
from ioukit.measure.masks import foreground, union
from ioukit.types.arrays import Array
from ioukit.types.blocks import Block
from ioukit.types.chunked import Store, chunked, grid_of
from ioukit.types.label_map import Layer

_ZERO = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Unannotated:
    marks: tuple[Layer, ...]  # each is true on some of them

    def __bool__(self) -> bool:
        """Chunked marks are taken to mark something, as only a pass over them could tell."""
        return any(mark.is_chunked for mark in self.marks) or bool(self._mask)

    def cleared(self, layer: Layer) -> Layer:
        """The layer with 0 on these pixels."""
        if not self:
            return layer
        if any(own.is_chunked for own in (layer, *self.marks)):
            grid = grid_of(*(own.pixels for own in (layer, *self.marks)))
            read = partial(_read_cleared, layer, self.marks)
            return Layer(chunked(Store(grid.shape, layer.pixels.dtype, grid.steps, read)))
        pixels = np.array(layer.read(), order="C")
        self._mask.paint(pixels, (0, 0, 0), _ZERO)
        return Layer(pixels)

    @cached_property
    def _mask(self) -> Mask:
        return union([foreground(mark) for mark in self.marks])


def unannotated(
    reference: Layer, roi: Layer | None, ignore: tuple[int, ...]
) -> tuple[Unannotated, Unannotated]:
    """The ignored pixels, and all the pixels that do not count."""
    marks = (Layer(reference.pixels, partial(np.isin, test_elements=ignore)),) if ignore else ()
    ignored = Unannotated(marks)
    return ignored, Unannotated((*marks, Layer(roi.pixels, np.logical_not))) if roi else ignored


def _read_cleared(layer: Layer, marks: tuple[Layer, ...], block: Block) -> Array:
    pixels = np.array(layer.read(block), order="C")
    for mark in marks:
        pixels[mark.read(block).view(np.bool_)] = 0
    return pixels
