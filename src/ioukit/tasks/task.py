"""What every task is, and how its conclusion becomes a result."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from ioukit.metrics.registry import Request, registry_of
from ioukit.results.evidence import Evidence
from ioukit.results.record import Headline, Record
from ioukit.results.result import Result
from ioukit.results.table import Table
from ioukit.tasks.options import Options
from ioukit.types.errors import IoukitWarning

OwnOptions = TypeVar("OwnOptions", bound=Options)
Progress = Callable[[int, int | None], None]  # cases done, of how many


@dataclass(frozen=True, slots=True)
class Conclusion:
    evidence: Evidence
    settings: Mapping[str, Any]
    headline: Headline
    tables: Mapping[str, Table] = field(default_factory=dict)
    captions: Mapping[str, str] = field(default_factory=dict)  # of the tables to display
    warnings: Sequence[str] = ()
    deferred: Mapping[str, Callable[[], Table]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Origin:
    """What the input was."""

    fingerprint: str
    warnings: Sequence[str]
    sources: Mapping[str, list[str | None]]  # files, by role and case
    wholes: Sequence[str] = ()  # the sides as they were given; those that are files count


class Task(ABC, Generic[OwnOptions]):
    """What differs between tasks. An instance serves one run, and can be pickled."""

    name: ClassVar[str]
    default_metrics: tuple[str, ...]

    def __init__(self, options: OwnOptions) -> None:
        self.options = options
        registry_of(self.name).parse_all(options.metrics or ())  # Refuse a typo before any work.

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.options.metrics or self.default_metrics

    @property
    def requests(self) -> tuple[Request, ...]:
        return _requests(self.name, self.metrics)

    @abstractmethod
    def evaluate(
        self, reference: Any, prediction: Any, progress: Progress | None = None
    ) -> Result: ...

    def findings(self, record: Record) -> Iterator[str]:
        """Sentences on what the scores hide."""
        return iter(())


def assemble(task: Task[Any], conclusion: Conclusion, origin: Origin) -> Result:
    options = task.options
    missing = None if options.missing == "error" else options.missing
    wholes = [str(Path(whole).absolute()) for whole in origin.wholes if os.path.isfile(whole)]  # noqa: PTH113
    record = Record(
        task=task.name,
        metrics=task.metrics,
        settings={**conclusion.settings, "missing": missing},
        headline=conclusion.headline,
        evidence=conclusion.evidence,
        fingerprint=origin.fingerprint,
        captions=conclusion.captions,
        warnings=tuple(dict.fromkeys([*origin.warnings, *conclusion.warnings])),
        meta=options.meta.describe(conclusion.evidence.cases) if options.meta else {},
        by=options.group_columns(),
        sources=origin.sources,
        side_files=(*options.side_files, *wholes),
        deferred=conclusion.deferred,
    )
    record = replace(record, tables={"summary": record.summary(), **conclusion.tables})
    return Result(replace(record, findings=tuple(task.findings(record))))


def announced(result: Result, options: Options) -> Result:
    """Raise the result's warnings at the line that called the public function."""
    for text in () if options.quiet else result.warnings:
        warnings.warn(text, IoukitWarning, stacklevel=3)
    return result


@lru_cache(maxsize=64)
def _requests(task: str, metrics: tuple[str, ...]) -> tuple[Request, ...]:
    return registry_of(task).parse_all(metrics)
