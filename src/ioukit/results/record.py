"""Everything that a result holds. `Result` is its public face; storage and display read this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ioukit.metrics.registry import Request, registry_of
from ioukit.results.aggregation import case_groups, cases_table, summary_table
from ioukit.results.evidence import Evidence
from ioukit.results.ranked import RankedScorer, no_cases, ranked_summary
from ioukit.results.scoring import Scorer
from ioukit.results.table import Table
from ioukit.types.arrays import Array
from ioukit.types.version import __version__


@dataclass(frozen=True, slots=True)
class Headline:
    """The field's own way to quote a score. The first average is the one that lookups use."""

    aggregation: str
    averages: tuple[str, ...] = ()
    per_class: tuple[str, ...] = ()  # if given, other metrics are displayed only as averages

    def aggregation_of(self, request: Request) -> str:
        return self.aggregation if request.metric.pools else "case_mean"


@dataclass(frozen=True, slots=True)
class Record:
    task: str
    metrics: tuple[str, ...]
    settings: Mapping[str, Any]  # only those that can change a number; all fit in JSON
    headline: Headline
    evidence: Evidence
    fingerprint: str
    tables: Mapping[str, Table] = field(default_factory=dict)
    captions: Mapping[str, str] = field(default_factory=dict)  # of the tables that are displayed
    warnings: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    meta: Mapping[str, list[str]] = field(default_factory=dict)  # a value for each case
    by: tuple[str, ...] = ()  # the columns of `meta` that make groups
    sources: Mapping[str, list[str | None]] = field(default_factory=dict)  # files, by role and case
    side_files: tuple[str, ...] = ()  # inputs that belong to no case
    version: str = __version__
    # Tables that are made when first asked for. Saving asks for all.
    deferred: Mapping[str, Callable[[], Table]] = field(default_factory=dict)

    @property
    def requests(self) -> tuple[Request, ...]:
        return registry_of(self.task).parse_all(self.metrics)

    def input_files(self) -> list[Path]:
        found = [*self.side_files, *(file for files in self.sources.values() for file in files)]
        return [Path(file) for file in found if file]

    def groups(self) -> dict[str, Array]:
        return case_groups(self.meta, self.by)

    def scorers(self) -> Sequence[Scorer | RankedScorer]:
        return self._ranked_scorers() if self.evidence.rankings else self._term_scorers()

    def summary(self) -> Table:
        if self.evidence.rankings:
            return ranked_summary(self._ranked_scorers(), self.settings, self.groups())
        return summary_table(self._term_scorers(), self.groups())

    def cases(self) -> Table:
        return no_cases() if self.evidence.rankings else cases_table(self._term_scorers())

    def _term_scorers(self) -> list[Scorer]:
        missed = self.settings.get("missed_distance", "diagonal")
        return [Scorer(self.evidence, request, missed) for request in self.requests]

    def _ranked_scorers(self) -> list[RankedScorer]:
        return [RankedScorer(self.evidence, request) for request in self.requests]
