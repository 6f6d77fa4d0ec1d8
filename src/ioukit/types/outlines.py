"""The masks of many objects, each still in the form that it came in: polygons, or runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ioukit.types.arrays import Array, Bools, Floats

NO_OUTLINE, POLYGONS, RUN_LIST, RUN_TEXT, ESCAPED_TEXT = range(5)  # as in cpp/detection/rle.hpp


@dataclass(frozen=True, slots=True)
class Outlines:
    kinds: Array  # uint8
    bounds: Array  # int64 rows of start and stop, in `numbers` or in `text`
    sizes: Array  # int32 rows of height and width; a polygon's are its image's
    numbers: Floats  # runs; or each ring's count of numbers, and then its x, y pairs
    text: Array  # uint8

    @classmethod
    def blank(cls, count: int) -> "Outlines":
        columns = np.zeros(count, np.uint8), np.zeros((count, 2), np.int64)
        return cls(*columns, np.zeros((count, 2), np.int32), np.zeros(0), np.zeros(0, np.uint8))

    @classmethod
    def joined(cls, parts: Sequence["Outlines"], text: Array | None = None) -> "Outlines":
        """`text` is given if all parts already point into it."""
        bounds, numbers, characters = [], 0, 0
        for part in parts:
            bounds.append(part.bounds + np.where(part.in_text, characters, numbers)[:, None])
            numbers += len(part.numbers)
            characters += len(part.text) if text is None else 0
        return cls(
            np.concatenate([part.kinds for part in parts]),
            np.concatenate(bounds),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.text for part in parts]) if text is None else text,
        )

    @property
    def arrays(self) -> tuple[Array, ...]:
        """As the kernels take them."""
        return self.kinds, self.bounds, self.sizes, self.numbers, self.text

    @property
    def in_text(self) -> Bools:
        return self.kinds >= RUN_TEXT

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, rows: Array) -> "Outlines":
        return replace(
            self, kinds=self.kinds[rows], bounds=self.bounds[rows], sizes=self.sizes[rows]
        )

    def rings(self, row: int) -> list[Floats]:
        """A polygon's rings, as views with rows of x and y."""
        found, (at, stop) = [], self.bounds[row].tolist()
        while self.kinds[row] == POLYGONS and at < stop:
            count = int(self.numbers[at])
            found.append(self.numbers[at + 1 : at + 1 + count // 2 * 2].reshape(-1, 2))
            at += 1 + count
        return found
