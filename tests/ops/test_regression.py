import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioukit import InputError, OptionError, ops
from tests.ops.plain import drawn_boxes
from tests.shapes import seeds


def strips(*spans):
    return [[start, 0, stop, 1] for start, stop in spans]


def test_worked_deltas():
    found = ops.encode_deltas([[0, 0, 0, 4, 2, 8]], [[1, 1, 0, 3, 5, 4]], [0.1] * 3 + [0.2] * 3)
    assert found[0] == pytest.approx([0, 10, -2.5, -3.4657, 3.4657, -3.4657], abs=1e-4)


@given(seeds, st.sampled_from([2, 3]), st.booleans())
def test_round_trip_at_any_scale(rng, axes, flat_anchors):
    anchors, targets = drawn_boxes(rng, 9, axes, flat_anchors), drawn_boxes(rng, 9, axes)
    stds = rng.uniform(0.03, 1, 2 * axes)
    deltas = ops.encode_deltas(anchors, targets, stds)
    np.testing.assert_allclose(ops.decode_deltas(anchors, deltas, stds), targets, atol=1e-10)
    if not flat_anchors:
        scaled = ops.encode_deltas(anchors * 1e-3, targets * 1e-3, stds)
        np.testing.assert_allclose(scaled, deltas, atol=1e-9)


def test_sizes_change_by_a_bounded_factor():
    found = ops.decode_deltas([-8, -8, 8, 8], [0, 0, 1e9, -1e9])
    assert found == pytest.approx([-500, -0.128, 500, 0.128])
    flat = ops.encode_deltas([-8, -8, 8, 8], [0, -8, 0, 8])
    assert flat == pytest.approx([0, 0, -math.log(62.5), 0])


def test_thresholds_are_inclusive_below_and_ties_take_the_first_reference():
    proposals = strips((0, 7), (0, 6), (0, 3), (0, 2), (20, 29))
    references = strips((0, 10), (20, 30), (20, 30))
    found = ops.assign_boxes(proposals, references, 0.7, 0.3)
    assert found.tolist() == [0, ops.IGNORED, ops.IGNORED, ops.BACKGROUND, 1]
    assert ops.assign_boxes(proposals, references).tolist() == [0, 0, -1, -1, 1]


@given(seeds, st.sampled_from([0, 0.2, 0.5]))
def test_low_quality_claims_go_reference_by_reference(rng, least):
    proposals, references = drawn_boxes(rng, 12, whole=True), drawn_boxes(rng, 5, whole=True)
    expected = ops.assign_boxes(proposals, references, 0.7, 0.3)
    for index, ious in enumerate(ops.box_iou(references, proposals)):
        if ious.max() >= least and ious.max() > 0:
            expected[ious == ious.max()] = index
    found = ops.assign_boxes(proposals, references, 0.7, 0.3, low_quality=least)
    assert np.array_equal(found, expected)


def test_empty_sides():
    assert ops.assign_boxes(strips((0, 1)), [], low_quality=0).tolist() == [ops.BACKGROUND]
    assert ops.assign_boxes([], strips((0, 1)), low_quality=0).shape == (0,)
    assert ops.decode_deltas([], ops.encode_deltas([], [])).shape == (0, 4)


def test_refusals():
    box = [0, 0, 1, 1]
    with pytest.raises(InputError, match=r"anchors and targets .* 2 and 1 rows"):
        ops.encode_deltas([box, box], [box])
    with pytest.raises(InputError, match=r"deltas, row 0 .*not finite"):
        ops.decode_deltas(box, [0, 0, np.inf, 0])
    with pytest.raises(OptionError, match="stds must be 4 positive"):
        ops.encode_deltas(box, box, (0.1, 0.2))
    with pytest.raises(OptionError, match=r"negative .* 0 to 0\.3"):
        ops.assign_boxes([box], [box], 0.3, 0.7)
    with pytest.raises(InputError, match="references, row 0"):
        ops.assign_boxes([box], [[1, 1, 0, 0]])
