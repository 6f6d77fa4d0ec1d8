"""`pycocotools.cocoeval`."""

import copy
import datetime
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ioukit.compat.cells import curve_arrays, ranking_of
from ioukit.compat.columns import Columns, columns_of
from ioukit.compat.engine import Evaluation, class_ids
from ioukit.compat.mask import refusing_faults
from ioukit.compat.params import Params
from ioukit.compat.stepwise import STEPS, Stepwise
from ioukit.measure.parallel import parallel_map, usable_cores
from ioukit.measure.ranking import Ranking
from ioukit.types.errors import IoukitError, IoukitWarning

__all__ = ["COCOeval", "Params"]

_ON_DEMAND = ("evalImgs", "ious", "_gts", "_dts")


class Line(NamedTuple):
    """One number of the summary."""

    kind: str  # precision or recall
    cap: int
    threshold: float | None = None
    size: str = "all"


class COCOeval(Stepwise):
    """Call `evaluate`, `accumulate` and `summarize` in turn.

    `evalImgs` and `ious` are made when they are first read. If a subclass replaces one of the
    steps for a single image, `evaluate` calls the steps, at about the speed of pycocotools.
    """

    evalImgs: Any
    _evaluation: Evaluation | None = None

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        self.cocoGt, self.cocoDt, self.params = cocoGt, cocoDt, Params(iouType)
        self.evalImgs, self._gts, self._dts = (defaultdict(list) for _ in range(3))
        self.eval: dict[str, Any] = {}
        self.ious = {}
        self.stats: Any = []
        self._paramsEval: Any = {}
        if cocoGt is not None:
            self.params.imgIds = sorted(cocoGt.getImgIds())
            self.params.catIds = sorted(cocoGt.getCatIds())

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in _ON_DEMAND or self._evaluation is None:
                raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
            if name == "evalImgs":
                self.evalImgs = self._evaluation.records()
            elif name == "ious":
                self.ious = self._evaluation.overlaps()
            else:
                self._prepare()
            return vars(self)[name]

    def evaluate(self) -> None:
        params = self.params
        if params.useSegm is not None:
            params.iouType = "segm" if params.useSegm == 1 else "bbox"
        params.imgIds = np.unique(params.imgIds).tolist()
        params.catIds = np.unique(params.catIds).tolist() if params.useCats else params.catIds
        params.maxDets = sorted(params.maxDets)
        self.eval, self._evaluation = {}, None
        self._paramsEval = copy.deepcopy(params)
        if any(
            getattr(getattr(self, n), "__func__", None) is not getattr(Stepwise, n) for n in STEPS
        ):
            self._evaluate_stepwise()
            return
        with refusing_faults():
            truth, found = self._columns()
            self._evaluation = Evaluation.of(truth, found, copy.deepcopy(params))
        for name in _ON_DEMAND:
            vars(self).pop(name, None)
        for fault in (*truth.faults, *found.faults):
            _warn(fault)

    def accumulate(self, p: Params | None = None) -> None:
        params = p or self.params
        if not self._paramsEval:
            raise IoukitError("call evaluate before accumulate.")
        params.catIds = class_ids(params)
        counts = [
            *map(
                len, (params.iouThrs, params.recThrs, params.catIds, params.areaRng, params.maxDets)
            )
        ]
        precision, scores = np.full(counts, -1.0), np.full(counts, -1.0)
        recall = np.full([counts[0], *counts[2:]], -1.0)
        caps = [cap for cap in params.maxDets if cap in self._paramsEval.maxDets]

        def trace(job: tuple[Ranking, int, slice, int]) -> None:
            ranking, size, classes, column = job
            for m, cap in enumerate(caps):
                place = ..., classes, column, m
                precision[place], scores[place], recall[place] = curve_arrays(
                    ranking, params.recThrs, size, cap
                )

        parallel_map(trace, list(self._rankings(params)), usable_cores())
        date = datetime.datetime.now().strftime("%Y-%m-%d %H:%M:%S")
        arrays = {"precision": precision, "recall": recall, "scores": scores}
        self.eval = {"params": params, "counts": counts, "date": date, **arrays}

    def summarize(self) -> None:
        if not self.eval:
            raise IoukitError("call accumulate before summarize.")
        lines = self._lines()
        self.stats = np.array([self._mean(line) for line in lines])
        for line, value in zip(lines, self.stats, strict=True):
            self._print(f" {self._title(line)} = {value:0.3f}")
        if lines[0].cap not in self.params.maxDets:
            _warn(f"stats[0] is -1, because it asks for maxDets {lines[0].cap}")

    def __str__(self) -> str:
        return (
            "\n".join(f" {self._title(x)} = {self._mean(x):0.3f}" for x in self._lines())
            if self.eval
            else repr(self)
        )

    def _columns(self) -> tuple[Columns, Columns]:
        return columns_of(self.cocoGt, self.params, True), columns_of(
            self.cocoDt, self.params, False
        )

    def _evaluate_stepwise(self) -> None:
        params, classes = self.params, class_ids(self.params)
        self._prepare()
        overlaps = self.computeOks if params.iouType == "keypoints" else self.computeIoU
        self.ious = {key: overlaps(*key) for key in product(params.imgIds, classes)}
        self.evalImgs = [
            self.evaluateImg(image, category, limits, params.maxDets[-1])
            for category, limits, image in product(classes, params.areaRng, params.imgIds)
        ]

    def _rankings(self, params: Params) -> Iterator[tuple[Ranking, int, slice, int]]:
        """Each with the index of its range, and the classes and the range that it fills."""
        done = self._paramsEval
        wanted, evaluated = _extent(params), _extent(done)
        evaluation = None if "evalImgs" in vars(self) else self._evaluation
        if evaluation and wanted == evaluated == _extent(evaluation.params):
            yield from (
                (evaluation.matching.ranking, a, slice(None), a) for a in range(len(done.areaRng))
            )
            return
        # As in pycocotools, a place in the parameters is taken for a place among the records.
        classes, sizes, images = (
            [index for index, key in enumerate(own) if key in known]
            for own, known in zip(wanted, map(set, evaluated), strict=True)
        )
        for (k, category), (a, size) in product(enumerate(classes), enumerate(sizes)):
            start = (category * len(done.areaRng) + size) * len(done.imgIds)
            records = [found for image in images if (found := self.evalImgs[start + image])]
            if records:
                yield ranking_of(records, len(params.iouThrs)), 0, slice(k, k + 1), a

    def _lines(self) -> list[Line]:
        if self.params.iouType == "keypoints":
            parts: list[tuple[float | None, str]] = [(t, "all") for t in (None, 0.5, 0.75)]
            parts += [(None, "medium"), (None, "large")]
            return [Line(kind, 20, *part) for kind in ("precision", "recall") for part in parts]
        caps, sizes = self.params.maxDets, ("small", "medium", "large")
        return [
            Line("precision", 100),
            *(Line("precision", caps[2], threshold) for threshold in (0.5, 0.75)),
            *(Line("precision", caps[2], None, size) for size in sizes),
            *(Line("recall", cap) for cap in caps[:3]),
            *(Line("recall", caps[2], None, size) for size in sizes),
        ]

    def _mean(self, line: Line, classes: Any = slice(None)) -> float:
        params, values = self.params, self.eval[line.kind]
        if line.size not in params.areaRngLbl or line.cap not in params.maxDets:
            return -1.0
        size, cap = params.areaRngLbl.index(line.size), list(params.maxDets).index(line.cap)
        values = values[..., size, cap]
        if line.threshold is not None:
            values = values[np.equal(params.iouThrs, line.threshold)]
        values = values[..., classes]
        defined = values[values > -1]
        return float(defined.mean()) if defined.size else -1.0

    def _title(self, line: Line) -> str:
        steps = self.params.iouThrs
        ious = (
            f"{steps[0]:0.2f}:{steps[-1]:0.2f}"
            if line.threshold is None
            else f"{line.threshold:0.2f}"
        )
        name = f"Average {line.kind.title():<10} (A{line.kind[0].upper()})"
        return f"{name} @[ IoU={ious:<9} | area={line.size:>6} | maxDets={line.cap:>3} ]"

    def _print(self, text: str) -> None:
        print(text)


def _extent(params: Params) -> list[list[Any]]:
    return [list(class_ids(params)), list(map(tuple, params.areaRng)), list(params.imgIds)]


def _warn(fault: str) -> None:
    text = f"as in pycocotools, {fault}. ioukit.evaluate_detection corrects this."
    warnings.warn(text, IoukitWarning, stacklevel=3)
