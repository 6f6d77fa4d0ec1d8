"""Cuts an image into blocks that suit the chunks in which it is stored."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

import numpy as np

from ioukit.types.errors import OptionError

Shape: TypeAlias = tuple[int, ...]
Block: TypeAlias = tuple[slice, ...]  # each with a start and a stop, and no step

_VARIABLE = "IOUKIT_BLOCK_PIXELS"
_DEFAULT_PIXELS = 1 << 21
_BLOCKS_READ_WHOLE = 64
_MOST_OVERSIZE = 32  # how much larger a block may get to hold whole chunks of every input
_HALOS_ACROSS = 4


def block_pixels() -> int:
    given = os.environ.get(_VARIABLE, str(_DEFAULT_PIXELS))
    if not given.isdecimal() or int(given) < 1:
        raise OptionError(f"{_VARIABLE} must be a whole number, such as {_DEFAULT_PIXELS}.")
    return int(given)


def is_large(shape: Sequence[int]) -> bool:
    """Whether an image is better read in blocks than whole."""
    return math.prod(shape) > _BLOCKS_READ_WHOLE * block_pixels()


def whole(shape: Shape) -> Block:
    return tuple(slice(0, length) for length in shape)


def shape_of(block: Block) -> Shape:
    return tuple(side.stop - side.start for side in block)


def origin_of(block: Block) -> Shape:
    return tuple(side.start for side in block)


def common(first: Block, second: Block) -> Block:
    return tuple(
        slice(max(a.start, b.start), min(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )


def relative(block: Block, origin: Shape) -> Block:
    return tuple(slice(s.start - k, s.stop - k) for s, k in zip(block, origin, strict=True))


@dataclass(frozen=True, slots=True)
class Grid:
    """Blocks in C order. They are worked out on demand, as there can be millions."""

    shape: Shape
    steps: Shape

    @classmethod
    def over(cls, shape: Shape, chunkings: Sequence[Shape]) -> "Grid":
        """As far as memory allows, no chunk of any input is decoded twice."""
        target = block_pixels()
        steps = _holding_chunks(shape, chunkings, target * _MOST_OVERSIZE)
        while 2 * math.prod(steps) <= target and steps != shape:
            open_axes = [axis for axis in range(len(shape)) if steps[axis] < shape[axis]]
            axis = min(reversed(open_axes), key=steps.__getitem__)
            steps = _with(steps, axis, min(2 * steps[axis], shape[axis]))
        return cls(shape, steps)

    @property
    def counts(self) -> Shape:
        return tuple(-(-n // step) for n, step in zip(self.shape, self.steps, strict=True))

    def __len__(self) -> int:
        return math.prod(self.counts)

    def __getitem__(self, index: int) -> Block:
        return tuple(
            slice(int(k) * step, min((int(k) + 1) * step, length))
            for k, step, length in zip(
                np.unravel_index(index, self.counts), self.steps, self.shape, strict=True
            )
        )

    def __iter__(self) -> Iterator[Block]:
        return map(self.__getitem__, range(len(self)))

    def meeting(self, box: Block) -> Iterator[int]:
        """The blocks that have pixels in a box."""
        ranges = (
            range(side.start // step, -(-side.stop // step))
            for side, step in zip(box, self.steps, strict=True)
        )
        return (int(np.ravel_multi_index(place, self.counts)) for place in product(*ranges))

    def for_halo(self, width: int) -> "Grid":
        """Groups of blocks, so large that their halos add little to what is read."""
        return Grid(self.shape, tuple(_HALOS_ACROSS * -(-width // s) * s for s in self.steps))

    def with_halo(self, block: Block, width: int) -> Block:
        widened = tuple(slice(side.start - width, side.stop + width) for side in block)
        return common(widened, whole(self.shape))


def _holding_chunks(shape: Shape, chunkings: Sequence[Shape], most_pixels: int) -> Shape:
    chunkings = [tuple(map(min, chunks, shape)) for chunks in chunkings]
    steps = tuple(
        min(math.lcm(*own), 3 * max(own), length)
        for length, *own in zip(shape, *chunkings, strict=True)
    )

    def decoded(block: Shape) -> tuple[float, int]:
        """How often a pixel is; of equals, the most compact block wins."""
        times = (np.maximum(np.divide(chunks, block), 1).prod() for chunks in chunkings)
        return float(sum(times)), max(block)

    # Planes against cubes would need a slab of the whole volume.
    while math.prod(steps) > max(most_pixels, *map(math.prod, chunkings)):
        halves = (_with(steps, k, -(-step // 2)) for k, step in enumerate(steps) if step > 1)
        steps = min(halves, key=decoded)
    return steps


def _with(steps: Shape, axis: int, step: int) -> Shape:
    return (*steps[:axis], step, *steps[axis + 1 :])
