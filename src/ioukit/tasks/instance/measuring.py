"""The costly step for one case of objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ioukit._core import Mask
from ioukit.io.labels import Reading
from ioukit.measure.features import object_features
from ioukit.measure.graph import OverlapGraph
from ioukit.measure.masks import label_masks
from ioukit.measure.objects import find_edges, survey
from ioukit.measure.overlap import OverlapTable
from ioukit.measure.parallel import parallel_map
from ioukit.metrics.instance import OF_PAIRS, thresholds_of
from ioukit.metrics.object_terms import matching_terms
from ioukit.metrics.registry import Request, measure_all
from ioukit.results.evidence import Measured
from ioukit.results.signature import digest
from ioukit.tasks.instance.fates import object_rows
from ioukit.tasks.instance.options import InstanceOptions
from ioukit.tasks.instance.pairs import pair_terms, pair_values
from ioukit.tasks.instance.sides import Draft, Side, cleared, draft_side, unannotated
from ioukit.tasks.reading import CaseReader, only_layer
from ioukit.tasks.runner import Outcome
from ioukit.types.arrays import Floats
from ioukit.types.case import Case
from ioukit.types.errors import InputError
from ioukit.types.label_map import Layer

_WORTH_THREADS = 1 << 20  # pixels


class CaseMeasurer:
    def __init__(
        self, case: Case, options: InstanceOptions, requests: tuple[Request, ...], threads: int
    ) -> None:
        self.case, self.options, self.requests = case, options, requests
        reading = Reading(
            None,
            options.probability_threshold,
            None,
            options.components,
            options.array,
            options.resample,
            options.per_class,
            options.names or {},
        )
        self.reader = CaseReader(case, reading, options.spacing, threads)
        self.of_pairs = [request for request in requests if request.metric.id in OF_PAIRS]
        self.frame = self.reader.frame
        self.threads = threads if self.frame.size >= _WORTH_THREADS else 1
        self.with_classes = options.per_class or "ref_classes" in case.companions
        self.channels = self.reader.channels("intensity")
        layer, roi = only_layer(self.reader.reference.labels), self.reader.companion("roi")
        self.ignored, self.void = unannotated(layer, roi, options.ignore)
        self._draft: Draft | None = None
        self._reference: Side | None = None
        self._reference_masks: dict[int, Mask] = {}
        self._reference_features: dict[str, Floats] = {}

    def outcome(self) -> Outcome:
        measured = tuple(self._measure(index) for index in range(len(self.case.predictions)))
        reference = self._reference
        assert reference is not None
        facts = {
            "unit": self.reader.unit,
            "classes": "classes" if self.with_classes else "none",
            "channels": len(self.channels),
            "roi": "one" if "roi" in self.case.companions else "none",
        }
        found = digest(sorted(self.frame.shape), np.sort(reference.found.sizes))
        return Outcome(
            measured,
            found,
            (*self.reader.notes, *reference.notes),
            facts,
            sample=self.reader.sample(),
        )

    def _reference_draft(self) -> Draft:
        if self._draft is None:
            labels = self.reader.reference.labels
            layer = cleared(only_layer(labels), self.ignored)  # Their values are no ids.
            self._draft = self._drafted(labels.source, layer, self.reader.companion("ref_classes"))
        return self._draft

    def _drafted(self, source: str, layer: Layer, classes: Layer | None) -> Draft:
        return draft_side(source, layer, classes, self.options, self.ignored, self.void)

    def _measure(self, index: int) -> Measured | None:
        decoded = self.reader.prediction(index)
        if decoded is None:
            return None
        classes = self.reader.companion(f"pred_classes:{index}")
        jobs: list[Callable[[], Draft]] = [
            self._reference_draft,
            lambda: self._drafted(decoded.labels.source, only_layer(decoded.labels), classes),
        ]
        ours, theirs = parallel_map(lambda job: job(), jobs, self.threads)
        table, *objects = survey(ours.layer, theirs.layer, self.threads)
        reference = self._reference or ours.finished(objects[0], self.frame, self.options)
        self._reference = reference
        prediction = theirs.finished(objects[1], self.frame, self.options)
        self.reader.notes += prediction.notes
        return self._scored(self._graph(table, reference, prediction), reference, prediction)

    def _scored(self, graph: OverlapGraph, reference: Side, prediction: Side) -> Measured:
        terms: dict[Any, Any] = {
            "reference_size": graph.over_references(graph.counted),
            "predicted_size": graph.over_predictions(graph.judged),
            **matching_terms(graph, thresholds_of(tuple(r.text for r in self.requests))),
            **measure_all(graph, self.requests),
        }
        of_pairs = self._of_pairs(graph, reference, prediction, terms)
        tables = {"objects": list(object_rows(graph, self.options.fate_iou, self.frame, of_pairs))}
        if self.channels:
            tables["features"] = self._features(graph, reference, prediction)
        if not self.with_classes:
            return Measured([None], terms, tables=tables)
        if not graph.has_classes:  # There are no objects, and so no classes.
            return Measured([], {})
        return Measured(graph.labels.tolist(), terms, tables=tables)

    def _graph(self, table: OverlapTable, reference: Side, prediction: Side) -> OverlapGraph:
        ours, theirs = reference.objects, prediction.objects
        edges = find_edges(table, ours, theirs)
        if self.options.sparse:
            on_objects = np.bincount(edges.prediction, edges.shared, len(theirs))
            theirs = replace(theirs, excused=theirs.excused | (2 * on_objects < theirs.sizes))
        return OverlapGraph(ours, theirs, edges, self.options.strictly_above)

    def _of_pairs(
        self, graph: OverlapGraph, reference: Side, prediction: Side, terms: dict[str, Any]
    ) -> dict[str, Floats]:
        """Each matched pair's values. Their sums are added to `terms`."""
        requests = self.of_pairs
        if not requests:
            return {}
        matched = graph.matching(self.options.fate_iou)
        ours = graph.reference.ids[matched.reference].tolist()
        theirs = graph.prediction.ids[matched.prediction].tolist()
        if not self._reference_masks:
            self._reference_masks = label_masks(reference.layer, 0, self.threads)
        masks = self._reference_masks, label_masks(prediction.layer, 0, self.threads)
        ids = list(zip(ours, theirs, strict=True))
        values = pair_values(masks, ids, requests, self.frame, self.options.surface, self.threads)
        terms.update(pair_terms(graph, matched, requests, values))
        return values

    def _features(
        self, graph: OverlapGraph, reference: Side, prediction: Side
    ) -> list[dict[str, Any]]:
        """For the pairing without a threshold, so that damage shows at every IoU."""

        def features(side: Side) -> dict[str, Floats]:
            found = object_features(
                side.layer, side.found.ids, side.objects, self.channels, self.frame
            )
            if not all(np.isfinite(values).all() for values in found.values()):
                source = self.case.companions["intensity"]
                raise InputError(f"{source} holds NaN or infinite values under some objects.")
            return found

        self._reference_features = self._reference_features or features(reference)
        predicted, pairs = features(prediction), graph.matching(0)
        pairs = pairs.take(graph.counted[pairs.reference])
        common = {
            "id": graph.reference.ids[pairs.reference],
            "partner": graph.prediction.ids[pairs.prediction],
            "iou": pairs.iou,
        }
        return [
            {
                **common,
                "feature": name,
                "reference": values[pairs.reference],
                "prediction": predicted[name][pairs.prediction],
            }
            for name, values in self._reference_features.items()
        ]
