import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioukit import InputError, OptionError, ops
from tests.ops.plain import drawn_boxes, drawn_masks, drawn_rotated, suppressed
from tests.shapes import seeds

HALF = [[0, 0, 4, 2], [2, 0, 4, 2]]  # IoU 0.5
KINDS = {
    "boxes": ("box", ops.box_iou, drawn_boxes),
    "whole boxes": ("box", ops.box_iou, lambda rng, n: drawn_boxes(rng, n, whole=True)),
    "far boxes": ("box", ops.box_iou, lambda rng, n: drawn_boxes(rng, n) + 1e8),
    "huge boxes": ("box", ops.box_iou, lambda rng, n: (drawn_boxes(rng, n) - 9) * 1e60),
    "cuboids": ("box", ops.box_iou, lambda rng, n: drawn_boxes(rng, n, 3, whole=True)),
    "rotated": ("rotated", ops.rotated_box_iou, drawn_rotated),
    "masks": ("mask", ops.mask_iou, lambda rng, n: drawn_masks(rng, n, (7, 9))),
    "volumes": ("mask", ops.mask_iou, lambda rng, n: drawn_masks(rng, n, (3, 4, 5))),
}
thresholds = st.sampled_from([0, 0.1, 1 / 3, 0.5, 0.9, 1])


def contest(kind, rng):
    """Scores have many ties."""
    shape, iou, draw = KINDS[kind]
    count = rng.integers(0, 70)
    shapes, groups = draw(rng, count), rng.integers(0, rng.integers(1, 4), count)
    return shape, shapes, iou(shapes, shapes), rng.integers(0, 20, count) / 20, groups


@pytest.mark.parametrize("kind", KINDS)
@given(rng=seeds, threshold=thresholds)
def test_hard_agrees_with_the_definition(kind, rng, threshold):
    shape, shapes, ious, scores, groups = contest(kind, rng)
    expected, _ = suppressed(ious, scores - 0.5, groups, lambda iou: None if iou > threshold else 1)
    found = ops.batched_nms(shapes, scores - 0.5, groups, threshold, shape=shape)
    assert found.tolist() == expected


@pytest.mark.parametrize("kind", KINDS)
@given(rng=seeds, threshold=st.none() | thresholds, least=st.sampled_from([0, 0.001, 0.2]))
def test_soft_agrees_with_the_definition(kind, rng, threshold, least):
    def factor(iou):
        return math.exp(-iou * iou / 0.4) if threshold is None else 1 - iou * (iou > threshold)

    shape, shapes, ious, scores, groups = contest(kind, rng)
    rule = {"sigma": 0.4} if threshold is None else {"method": "linear", "iou_threshold": threshold}
    kept, lowered = ops.soft_nms(shapes, scores, groups, score_threshold=least, shape=shape, **rule)
    assert (kept.tolist(), lowered.tolist()) == suppressed(ious, scores, groups, factor, least)


@pytest.mark.parametrize("count", [256, 257, 4097])
def test_trees_of_several_levels(count):
    rng = np.random.default_rng(count)
    starts = rng.uniform(0, 300, (count, 2))
    boxes = np.hstack([starts, starts + np.exp(rng.uniform(0, 6, (count, 2)))])
    scores = rng.random(count)
    expected = []
    for index in np.argsort(-scores):
        if not (ops.box_iou(boxes[index], boxes[expected]) > 0.3).any():
            expected.append(index)
    assert ops.nms(boxes, scores, 0.3).tolist() == expected


def test_so_many_boxes_that_no_matrix_would_fit():
    starts = np.repeat(np.arange(150_000), 2)[:, None] * [3, 0]
    boxes, scores = np.hstack([starts, starts + 2]), np.ones(len(starts))
    assert np.array_equal(ops.nms(boxes, scores, 0.5), np.arange(0, len(boxes), 2))
    assert ops.nms(np.tile([0, 0, 1, 1], (len(boxes), 1)), scores, 0.5).tolist() == [0]


def test_the_threshold_itself_does_not_suppress():
    assert ops.nms(HALF, [0.9, 0.8], 0.5).tolist() == [0, 1]
    assert ops.nms(HALF, [0.9, 0.8], math.nextafter(0.5, 0)).tolist() == [0]


def test_worked_soft_scores():
    scores = np.array([0.9, 0.8])
    assert ops.soft_nms(HALF, scores)[1] == pytest.approx([0.9, 0.485225], abs=1e-6)
    assert ops.soft_nms(HALF, scores, method="linear")[1].tolist() == [0.9, 0.4]
    assert scores.tolist() == [0.9, 0.8]


@pytest.mark.parametrize("classes", [["a", "b", "a"], [2.0, -1.0, 2.0], [2**60, 2**60 + 1, 2**60]])
def test_classes_of_any_kind(classes):
    assert ops.batched_nms([[0, 0, 1, 1]] * 3, [1, 1, 1], classes, 0.5).tolist() == [0, 1]


@pytest.mark.parametrize("shape", ["box", "rotated", "mask"])
def test_nothing(shape):
    kept = ops.batched_nms([], [], [], 0.5, shape=shape)
    assert (kept.shape, kept.dtype) == ((0,), np.int64)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ops.nms(HALF, [1, np.nan], 0.5), InputError, "scores, row 1 .*not finite"),
        (lambda: ops.nms(HALF, [1], 0.5), InputError, r"scores .*\(2,\), not \(1,\)"),
        (lambda: ops.nms([[0, 0, 1, 1, 0.9]], [1], 0.5), InputError, "4 or 6 numbers"),
        (lambda: ops.nms(HALF, [1, 1], 50), OptionError, "iou_threshold .*0 to 1, not 50"),
        (lambda: ops.nms(HALF, [1, 1], np.nan), OptionError, "iou_threshold"),
        (lambda: ops.nms(HALF, [1, 1], 0.5, shape="masks"), OptionError, "'mask'"),
        (lambda: ops.batched_nms(HALF, [1, 2], [0.9, 0.8], 0.5), InputError, "idxs, row 0 .*score"),
        (lambda: ops.batched_nms(HALF, [1, 1], [1, None], 0.5), InputError, "all numbers or all"),
        (lambda: ops.soft_nms(HALF, [1, -2]), InputError, "row 1 .*not logits"),
        (lambda: ops.soft_nms(HALF, [1, 1], iou_threshold=0.5), OptionError, "'linear'"),
        (lambda: ops.soft_nms(HALF, [1, 1], method="linear", sigma=1), OptionError, "'gaussian'"),
        (lambda: ops.soft_nms(HALF, [1, 1], sigma=0), OptionError, "sigma"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
