"""Which cases the gallery shows. Their number is fixed, and so is the cost of drawing them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ioukit.report.gallery import boxes, pixels
from ioukit.report.gallery.panel import Drawing, Overlay, Panel
from ioukit.report.plots.curves import signals
from ioukit.report.scores import CaseScores
from ioukit.report.svg import as_svg
from ioukit.results.result import Result
from ioukit.types.errors import IoukitError
from ioukit.types.text import counted

_WORST = 7
_MOST_BYTES = 3_000_000


@dataclass(frozen=True, slots=True)
class Choice:
    case: int
    model: int  # whose errors it was chosen for
    rank: int | None  # from 1 for that model's worst; None for the typical case


@dataclass(frozen=True, slots=True)
class Gallery:
    cards: list[tuple[Choice, Drawing]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what is absent, and why


def choose(scores: CaseScores) -> list[Choice]:
    """Each model's worst in turn, and then the median case."""
    defined = ~np.isnan(scores.badness)
    orders = [
        np.argsort(-own, kind="stable")[: known.sum()].tolist()
        for own, known in zip(scores.badness, defined, strict=True)
    ]
    usable, typical = np.flatnonzero(defined.any(axis=0)), {}
    if len(usable) > 2:
        overall = np.nanmean(scores.badness[:, usable], axis=0)
        case = int(usable[np.argsort(overall, kind="stable")[(len(usable) - 1) // 2]])
        typical = {case: Choice(case, int(defined[:, case].argmax()), None)}
    worst: dict[int, Choice] = {}
    for rank in range(_WORST + 1):  # The typical case may be among these.
        claims = [(own[rank], model) for model, own in enumerate(orders) if rank < len(own)]
        for case, model in sorted(claims, key=lambda claim: -scores.badness[claim[::-1]]):
            if case not in typical:
                worst.setdefault(case, Choice(case, model, rank + 1))
    return [*list(worst.values())[:_WORST], *typical.values()]


def gallery_of(result: Result, scores: CaseScores, images: dict[str, Path]) -> Gallery:
    draw = _DRAWERS.get(result.task, pixels.draw)
    choices, cases = choose(scores), result._record.evidence.cases
    drawn, reasons, weight = {}, [], 0
    # The typical case is drawn second, so that it is not the one to go if room runs out.
    for choice in sorted(choices, key=lambda own: own != choices[0] and own.rank is not None):
        if weight > _MOST_BYTES:
            reasons.append("the page would grow too large.")
            break
        image = images.get(cases[choice.case])
        try:
            drawn[choice] = draw(result, choice.case, choice.model, image)
        except IoukitError as error:
            reasons.append(str(error))
        else:
            if images and not image:
                drawn[choice] = replace(drawn[choice], note="No image was found for this case.")
            weight += sum(panel.weight for panel in drawn[choice].panels)
    notes = [] if choices else ["There is no gallery: no case has a defined score."]
    if reasons:
        lacking = counted(len(choices) - len(drawn), "case is", "cases are")
        notes = [f"{lacking + ' not drawn' if drawn else 'There is no gallery'}: {reasons[0]}"]
    return Gallery([(choice, drawn[choice]) for choice in choices if choice in drawn], notes)


def _curves(result: Result, index: int, focus: int, image: Path | None) -> Drawing:
    evidence = result._record.evidence
    case = evidence.cases[index]
    overlays = {
        k: Overlay(plot=as_svg(signals, result, case=case, models=[evidence.models[k]]))
        for k in np.flatnonzero(evidence.scored[:, index]).tolist()
    }
    return Drawing([Panel("", 1.5, overlays=overlays)])


_DRAWERS: dict[str, Callable[[Result, int, int, Path | None], Drawing]] = {
    "detection": boxes.draw,
    "curve": _curves,
}
