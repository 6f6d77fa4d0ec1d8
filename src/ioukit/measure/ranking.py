"""The match table: one model's detections in the order of their scores, each with its verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ioukit._core import detection as kernels
from ioukit.measure.contest import all_rows, ranked
from ioukit.types.arrays import Array, Bools, Floats, Ints

FALSE, TRUE, IGNORED = range(3)  # as in cpp/detection/curves.hpp
ALWAYS_FALSE, ALWAYS_IGNORED = -1, -2
ALL_SIZES = "all"

COCO_THRESHOLDS = tuple(np.linspace(0.5, 0.95, 10).tolist())
COCO_POINTS = tuple(np.linspace(0, 1, 101).tolist())


def as_coco_has_it(threshold: float) -> float:
    """COCO's 0.9 is 0.8999999999999999, and an IoU can be too."""
    return next((t for t in COCO_THRESHOLDS if abs(t - threshold) < 1e-15), threshold)


class Curves(NamedTuple):
    """Over (threshold, class), and the first two over recall points too. NaN without objects."""

    precision: Floats
    rows: Array  # the hit that reaches each point, or -1
    recall: Floats
    area: Floats


@dataclass(frozen=True, slots=True)
class Ranking:
    """Rows go class by class, each by falling score. Any cases can be drawn from it again."""

    class_starts: Ints
    cases: Array
    scores: Floats
    ranks: Array  # within the case and the class
    # Over (size range, row). Most detections overlap nothing, and are always false or always
    # ignored. The others have a column in `verdicts`.
    states: Array
    verdicts: Array  # over (size range, threshold, column)
    thresholds: Floats
    ranges: Array  # their names
    reference_cases: Array
    reference_classes: Array
    reference_counts: Bools  # over (size range, reference object)
    frequencies: Array  # LVIS's letter for each class

    @classmethod
    def plain(
        cls,
        detections: tuple[Array, Array, Floats, Array],
        references: tuple[Array, Array],
        class_count: int = 1,
    ) -> "Ranking":
        """From cases, classes, scores and verdicts; and the objects' cases and classes."""
        cases, classes, scores, verdicts = detections
        rows = ranked(all_rows(len(cases)), cases, classes, scores)
        return cls(
            np.searchsorted(classes[rows], np.arange(class_count + 1)),
            cases[rows].astype(np.int32),
            scores[rows],
            np.zeros(len(rows), np.uint8),
            np.array([ALWAYS_FALSE, 0, ALWAYS_IGNORED], np.int32)[None, verdicts[rows]],
            np.full((1, 1, 1), TRUE, np.uint8),
            np.zeros(1),
            np.array([ALL_SIZES]),
            *references,
            np.ones((1, len(references[0])), bool),
            np.full(class_count, ""),
        )

    @property
    def class_count(self) -> int:
        return len(self.class_starts) - 1

    def classes(self) -> Array:
        return np.repeat(all_rows(self.class_count), np.diff(self.class_starts))

    def step_of(self, threshold: float) -> int:
        return int(self.thresholds.tolist().index(as_coco_has_it(threshold)))

    def verdicts_at(self, step: int = 0) -> Array:
        """Each row's verdict at one threshold, over all sizes."""
        by_state = np.append(self.verdicts[0, step], np.array([IGNORED, FALSE], np.uint8))
        found: Array = by_state[self.states[0]]
        return found

    def references(self, size: int = 0, draws: Array | None = None) -> Floats:
        """How many objects of each class count."""
        weights = self.reference_counts[size] * (
            1.0 if draws is None else draws[self.reference_cases]
        )
        return np.bincount(self.reference_classes, weights, self.class_count).astype(np.float64)

    def curves(
        self,
        points: Sequence[float],
        size: int = 0,
        cap: int | None = None,
        draws: Array | None = None,
    ) -> Curves:
        """`cap` limits the detections of a case and class; `draws` counts each case's copies."""
        states = self.states[size]
        if cap is not None and self.ranks.max(initial=0) >= cap:
            states = np.where(self.ranks < cap, states, np.int32(ALWAYS_IGNORED))
        precision, rows, recall, area = kernels.trace_curves(
            self.class_starts,
            np.ascontiguousarray(states),
            self.verdicts[size],
            self.references(size, draws),
            points,
            draws,
            self.cases,
            self.scores,
        )
        shape = len(self.thresholds), self.class_count
        along = (*shape, len(points))
        return Curves(
            precision.reshape(along),
            rows.reshape(along),
            recall.reshape(shape),
            area.reshape(shape),
        )
