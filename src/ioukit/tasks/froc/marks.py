"""What every protocol comes down to: each lesion's best score, and the marks that hit none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ioukit.measure.ranking import FALSE, IGNORED, TRUE, Ranking
from ioukit.types.arrays import Array, Bools, Floats
from ioukit.types.case import Failure


@dataclass(frozen=True, slots=True)
class Marks:
    lesion_scans: Array
    sizes: Floats
    counted: Bools  # false for a lesion that is too small to count
    best: Floats  # NaN for a miss
    mark_scans: Array
    scores: Floats
    false: Bools  # The others hit, or count neither way.

    @classmethod
    def of_scan(
        cls, sizes: Floats, counted: Bools, best: Floats, scores: Floats, false: Bools
    ) -> "Marks":
        zeros = np.zeros(len(sizes), np.int32), np.zeros(len(scores), np.int32)
        return cls(zeros[0], sizes, counted, best, zeros[1], scores, false)

    @classmethod
    def joined(cls, scans: Sequence["Marks"]) -> "Marks":
        parts = [
            replace(own, lesion_scans=own.lesion_scans + k, mark_scans=own.mark_scans + k)
            for k, own in enumerate(scans)
        ]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def ranking(self, chosen: Bools | bool = True) -> Ranking:
        """Of the chosen lesions, against all false marks."""
        counted = self.counted & chosen
        hit = counted & ~np.isnan(self.best)
        scans = np.append(self.lesion_scans[hit], self.mark_scans).astype(np.int32)
        verdicts = np.append(np.full(hit.sum(), TRUE), np.where(self.false, FALSE, IGNORED))
        ranking = Ranking.plain(
            (scans, np.zeros_like(scans), np.append(self.best[hit], self.scores), verdicts),
            (self.lesion_scans, np.zeros_like(self.lesion_scans)),
        )
        return replace(ranking, reference_counts=counted[None])


@dataclass(frozen=True, slots=True)
class Trial:
    """All models on all scans."""

    scans: Sequence[str]
    marks: Mapping[str, Marks]  # by model
    scored: Bools
    size: str  # what a lesion's size is, with its unit
    settings: Mapping[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    sources: Mapping[str, list[str | None]] = field(default_factory=dict)
    wholes: Sequence[str] = ()
    failures: Sequence[Failure] = ()


def best_scores(lesions: Array, scores: Floats, count: int) -> Floats:
    """From pairs of a lesion and the score of a mark on it."""
    best = np.full(count, np.nan)
    np.fmax.at(best, lesions, scores)
    return best
