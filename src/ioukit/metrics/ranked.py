"""What the formula of a ranked metric reads: one model's match table, for one draw of the cases."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ioukit.measure.ranking import Ranking
from ioukit.types.arrays import Array, Floats


@dataclass(frozen=True, slots=True)
class Ranked:
    ranking: Ranking
    settings: Mapping[str, Any]
    draws: Array  # int32: how often each case counts
    parameter: float | None = None
    kept: dict[Any, Any] = field(default_factory=dict)  # what several metrics share

    @property
    def uneven_draws(self) -> Array | None:
        """None if each case counts once, which is quicker."""
        return None if (self.draws == 1).all() else self.draws

    def weights(self) -> Floats:
        """Of the ranking's rows."""
        return self.draws[self.ranking.cases].astype(np.float64)

    def at(self, parameter: float | None) -> "Ranked":
        return replace(self, parameter=parameter)
