"""What was found, in numbers and in plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ioukit.metrics.registry import Kind, Request
from ioukit.report import scores
from ioukit.report.grids import Cell, interval_of, score_cell
from ioukit.results.headline import Row
from ioukit.results.record import Record
from ioukit.types.text import counted, listed

_MOST_TILES = 4
_MOST_NAMED = 4  # models in a sentence


@dataclass(frozen=True, slots=True)
class Tile:
    title: str
    basis: str
    cells: list[Cell]  # for each model


def tiles(record: Record) -> list[Tile]:
    found = []
    for request in scores.by_prominence(record):
        if rows := scores.overall_rows(record, request):
            row = next(iter(rows.values()))
            basis = " · ".join(filter(None, (row["aggregation"], row["average"])))
            cells = [score_cell(request, rows[model]) for model in record.evidence.models]
            found.append(Tile(scores.with_unit(record, request), basis, cells))
    return found[:_MOST_TILES]


def sentences(record: Record) -> Iterator[str]:
    request = scores.request_of(record)
    yield from _headline(record, request)
    yield from _weakest_class(record, request)
    yield from _weakest_group(record, request)


def _score(request: Request, row: Row) -> str:
    interval = interval_of(row)
    return score_cell(request, row).text + (f" ({interval})" if interval else "")


def _best_first(request: Request, rows: list[Row]) -> list[Row]:
    defined = [row for row in rows if row["value"] is not None]
    order = np.argsort(
        scores.badness(request, np.array([row["value"] for row in defined])), kind="stable"
    )
    return [defined[k] for k in order]


def _headline(record: Record, request: Request) -> Iterator[str]:
    if rows := _best_first(request, list(scores.overall_rows(record, request).values())):
        each = [f"{_score(request, row)} for {row['model']}" for row in rows]
        how = "pooled" if rows[0]["aggregation"] == "pooled" else "mean"
        cases = counted(len(record.evidence.cases), "case")
        brackets = " Brackets hold 95% intervals." if interval_of(rows[0]) else ""
        metric = scores.with_unit(record, request)
        yield f"On {cases}, the {how} {metric} is {listed(each, _MOST_NAMED)}.{brackets}"


def _weakest(
    record: Record, request: Request, what: str, rows: list[tuple[str, Row]]
) -> Iterator[str]:
    """`rows` are those of all models, each with the title of its class or group."""
    titles = {id(row): title for title, row in rows}
    found: dict[str, list[str]] = {}
    for model in record.evidence.models[:_MOST_NAMED]:
        own = _best_first(request, [row for _, row in rows if row["model"] == model])
        if own and own[0]["value"] != own[-1]["value"]:
            ties = [titles[id(row)] for row in own if row["value"] == own[-1]["value"]]
            score = (
                _score(request, own[-1]) if len(ties) == 1 else score_cell(request, own[-1]).text
            )
            whose = f" for {model}" * (len(record.evidence.models) > 1)
            found.setdefault(listed(ties, 3), []).append(score + whose)
    if found:
        parts = [f"{title}, with {request.text} {listed(each)}" for title, each in found.items()]
        yield f"The weakest {what}: {'; '.join(parts)}."


def _weakest_class(record: Record, request: Request) -> Iterator[str]:
    backgrounds = {(c.label, c.name) for c in record.evidence.classes if c.background}
    classes = [
        own for key, own in scores.class_rows(record, request).items() if key not in backgrounds
    ]
    if request.metric.kind is not Kind.COUNT and scores.overall_rows(record, request):
        yield from _weakest(
            record, request, "class", [(scores.title_of(r), r) for own in classes for r in own]
        )


def _weakest_group(record: Record, request: Request) -> Iterator[str]:
    rows = [
        (f"{group} ({counted(len(cases), 'case')})", row)
        for group, cases in record.groups().items()
        for row in scores.overall_rows(record, request, group).values()
    ]
    yield from _weakest(record, request, "subgroup", rows)


def undefined_values(record: Record) -> Iterator[str]:
    """They stay out of the means, which a reader must know."""
    request = scores.request_of(record)
    rows = record.tables["summary"].where(metric=request.text, group=None, average=None)
    rows = rows.where(aggregation=record.headline.aggregation_of(request))
    if record.evidence.rankings:
        if count := int(np.isnan(rows.where(model=record.evidence.models[0])["value"]).sum()):
            what = counted(count, "class", "classes") if record.task == "detection" else "this set"
            yield f"{request.text} is undefined for {what}, for want of reference objects."
    elif count := int(rows["undefined"].sum()):
        total = count + int(rows["n"].sum())
        yield (
            f"{count:,} of the {total:,} values of {request.text} for single cases are undefined, "
            "as when neither side has the class. They stay out of means and distributions."
        )
