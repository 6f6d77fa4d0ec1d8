"""Rotated boxes, masks and polygons."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioukit import InputError, ops
from tests.ops.plain import as_rle, drawn_boxes, drawn_masks, drawn_rotated, share
from tests.shapes import seeds

SQUARE = [(0, 0), (4, 0), (4, 4), (0, 4)]


@pytest.fixture(scope="module")
def shapely():
    return pytest.importorskip("shapely")


def test_a_square_turned_by_45_degrees_shares_an_octagon():
    assert ops.rotated_box_iou([3, 3, 2, 2, 0], [3, 3, 2, 2, 45]) == pytest.approx(1 / math.sqrt(2))


def test_positive_angles_turn_counter_clockwise_on_the_image():
    upper_right, lower_right = [3, -3, 1, 1, 0], [3, 3, 1, 1, 0]
    found = ops.rotated_box_iou([0, 0, 20, 2, 45], [upper_right, lower_right])
    assert found[0] == pytest.approx([1 / 40, 0])


@given(seeds, st.integers(-4, 4))
def test_quarter_turns_give_axis_aligned_boxes(rng, turns):
    boxes = drawn_boxes(rng, 12, whole=True)
    x, y, w, h = ops.box_convert(boxes, "xyxy", "cxcywh").T
    rotated = np.column_stack([x, y, *((h, w) if turns % 2 else (w, h)), np.full(12, 90 * turns)])
    found = ops.rotated_box_iou(rotated, rotated)
    np.testing.assert_allclose(found, ops.box_iou(boxes, boxes), atol=1e-12)


@given(rng=seeds)
def test_rotated_boxes_agree_with_shapely(shapely, rng):
    boxes = drawn_rotated(rng, 8)
    polygons = [
        shapely.affinity.rotate(shapely.box(x - w / 2, y - h / 2, x + w / 2, y + h / 2), -angle)
        for x, y, w, h, angle in boxes
    ]
    found = ops.rotated_box_iou(boxes, boxes)
    np.testing.assert_allclose(found, ops.polygon_iou(polygons, polygons), atol=1e-10)
    assert ((found >= 0) & (found <= 1)).all()
    scaled = boxes * [1e-6, 1e-6, 1e-6, 1e-6, 1]
    np.testing.assert_allclose(ops.rotated_box_iou(scaled, scaled), found.T, atol=1e-10)


@given(seeds, st.sampled_from([(9, 14), (1, 30), (30, 1), (3, 5, 6)]))
def test_masks_agree_with_counting(rng, shape):
    masks = drawn_masks(rng, 9, shape)
    a, b = masks[:4], masks[4:]
    expected = [[share((x & y).sum(), (x | y).sum()) for y in b] for x in a]
    assert ops.mask_iou(a, np.asfortranarray(b * np.uint8(255))).tolist() == expected
    assert np.array_equal(ops.mask_iou(a, b[:4], aligned=True), np.diagonal(expected))
    if len(shape) == 2:
        assert ops.mask_iou(list(map(as_rle, a)), list(map(as_rle, b))).tolist() == expected
        assert ops.mask_iou(a[:, None].astype(float), list(map(as_rle, b))).tolist() == expected


def test_no_masks():
    assert ops.mask_iou([], np.ones((2, 3, 3), bool)).shape == (0, 2)
    assert ops.mask_iou(as_rle(np.ones((3, 3), bool)), np.ones((0, 3, 3))).shape == (1, 0)


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        (np.ones((1, 3, 2), bool), "masks1 is 2 x 3, but each of masks2 is 3 x 2"),
        ([np.ones((2, 3)), np.full((2, 3), 0.7)], "masks2, row 1, holds 0.7"),
        ([[0, 1, 2], [0, 1, 2]], "row 0, holds 2.*one label"),
        ([0, 1, 1], r"shape \(3,\)"),
        ([{"size": [2, 3], "counts": [6]}, {"size": [3, 2], "counts": [6]}], "row 1, is 3 x 2"),
        ([{"size": [2, 3], "counts": [6]}, {"size": [2, 3], "counts": [7]}], "row 1, .*add up"),
        ([{"counts": "6"}], "row 0, is not RLE"),
    ],
)
def test_refused_masks(masks, message):
    with pytest.raises(InputError, match=message):
        ops.mask_iou(np.ones((2, 3), bool), masks)


def test_polygons_in_each_form(shapely):
    letter_l = [0, 0, 4, 0, 4, 1, 1, 1, 1, 4, 0, 4]
    frame = shapely.box(0, 0, 4, 4) - shapely.box(1, 1, 3, 3)
    others = [letter_l, frame, np.add(SQUARE, 9), shapely.Polygon()]
    assert ops.polygon_iou(SQUARE, others).tolist() == [[7 / 16, 12 / 16, 0, 0]]
    assert ops.polygon_iou(others, others, aligned=True).tolist() == [1, 1, 1, 0]
    assert ops.polygon_iou(frame, np.array(SQUARE)) == 0.75
    assert ops.polygon_iou([], others).shape == (0, 4)
    assert ops.polygon_iou(others, []).shape == (4, 0)


@pytest.mark.usefixtures("shapely")
@pytest.mark.parametrize(
    ("polygon", "message"),
    [
        ([(0, 0), (2, 2), (2, 0), (0, 2)], "Self-intersection"),
        ([(0, 0), (2, 2)], "three or more"),
        ([(0, 0), (2, 2), (np.nan, 0)], "not finite"),
    ],
)
def test_refused_polygons(polygon, message):
    with pytest.raises(InputError, match=f"polygons1, row 1, .*{message}"):
        ops.polygon_iou([SQUARE, polygon], SQUARE)


def test_refused_rotated_boxes():
    with pytest.raises(InputError, match=r"boxes1, row 1 .*negative size"):
        ops.rotated_box_iou([[0, 0, 1, 1, 0], [0, 0, -1, 1, 0]], [])
    with pytest.raises(InputError, match="boxes2 must be 5 numbers"):
        ops.rotated_box_iou([], [0, 0, 1, 1])
