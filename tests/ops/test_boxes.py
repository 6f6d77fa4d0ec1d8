import doctest
import subprocess
import sys
import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioukit import InputError, OptionError, ops
from tests.ops.plain import MEASURES, drawn_boxes, measures
from tests.shapes import seeds

axes = st.sampled_from([2, 3])
each_measure = pytest.mark.parametrize("measure", [getattr(ops, name) for name in MEASURES])


def test_worked_values():
    found = [getattr(ops, name)([0, 0, 4, 2], [1, 1, 3, 5]) for name in MEASURES]
    assert found == pytest.approx([0.142857, -0.157143, 0.045296, 0.017817], abs=1e-6)
    assert all(type(value) is float for value in found)


@given(seeds, axes, st.booleans())
def test_agrees_with_the_definitions(rng, axes, whole):
    a, b = drawn_boxes(rng, 3, axes, whole), drawn_boxes(rng, 11, axes, whole)
    expected = np.array([[measures(one, other) for other in b] for one in a])
    found = np.stack([getattr(ops, name)(a, b) for name in MEASURES], -1)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@each_measure
@given(rng=seeds, axes=axes, whole=st.booleans(), power=st.integers(-60, 60))
def test_symmetry_scale_and_alignment_hold_to_the_last_bit(measure, rng, axes, whole, power):
    a, b = np.split(drawn_boxes(rng, 26, axes, whole), 2)
    found = measure(a, b)
    assert np.array_equal(found, measure(b, a).T)
    assert np.array_equal(found, measure(a * 2.0**power, b * 2.0**power))
    assert np.array_equal(found.diagonal(), measure(a, b, aligned=True))
    np.testing.assert_allclose(measure(a * 0.37 - 1000, b * 0.37 - 1000), found, atol=1e-9)


@given(seeds, axes, st.booleans())
def test_bounds(rng, axes, whole):
    boxes = drawn_boxes(rng, 20, axes, whole)
    iou, giou, diou, ciou = (getattr(ops, name)(boxes, boxes) for name in MEASURES)
    assert ((iou >= 0) & (iou <= 1) & (giou >= -1) & (giou <= iou)).all()
    assert ((diou >= -1) & (diou <= iou) & (ciou >= -1.5) & (ciou <= diou)).all()
    solid = (boxes[:, axes:] > boxes[:, :axes]).all(1)
    assert all(np.array_equal(found.diagonal(), solid) for found in (iou, giou, diou, ciou))


def test_a_point_has_one_aspect_whatever_the_sign_of_its_zeros():
    box = [0, 0, 1, 2]
    assert ops.complete_box_iou([0, 0, -0.0, -0.0], box) == ops.complete_box_iou([0, 0, 0, 0], box)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float16, np.float32, ">f8"])
def test_narrow_types_and_any_layout(dtype):
    boxes = np.asfortranarray([[0, 0, 250, 250], [125, 0, 250, 250]], dtype)
    assert ops.box_iou(boxes, boxes[::-1]).tolist() == [[0.5, 1], [1, 0.5]]


@each_measure
def test_shapes_of_results(measure):
    cubes = np.ones((3, 6))
    assert measure([], cubes).shape == (0, 3)
    assert measure(cubes, []).shape == (3, 0)
    assert measure([], [], aligned=True).shape == (0,)
    assert measure(cubes[0], cubes).shape == (1, 3)


def test_no_array_but_the_matrix_is_large():
    boxes = drawn_boxes(np.random.default_rng(0), 1000)
    tracemalloc.start()
    found = ops.complete_box_iou(boxes, boxes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.nbytes <= peak < 1.02 * found.nbytes


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ([[0, 0, 1, 1], [5, 5, 2, 7], [5, 5, 1, 1]], r"boxes2, row 1 \(5, 5, 2, 7\).*inverted"),
        ([[0, 0, 1, 1], [0, 0, 1, 1], [0, np.nan, 1, 1]], "boxes2, row 2 .*not finite"),
        ([0, 0, 1e200, 1e200], "row 0 .*beyond"),
        ([[0, 0, 1, 1, 0.9]], r"4 or 6 numbers.*\(1, 5\)"),
        (np.zeros((2, 3, 4)), r"\(2, 3, 4\)"),
        ([0, 0, 0, 1, 1, 1], "both be 2-D or both be 3-D"),
        ([[0, 0, 1, 1], [0, 0, 1]], "boxes2 cannot be read"),
        (["0", "0", "1", "1"], "must hold numbers"),
        ([[0, 0, 1, 1]] * 2, "have 1 and 2 rows"),
    ],
)
def test_refusals(boxes, message):
    with pytest.raises(InputError, match=message):
        ops.box_iou([0, 0, 1, 1], boxes, aligned=True)


@pytest.mark.parametrize(
    "forms",
    [
        {"xyxy": [1, 2, 4, 8], "xywh": [1, 2, 3, 6], "cxcywh": [2.5, 5, 3, 6]},
        {
            "xyxy": [[1, 2, 3, 4, 8, 5]],
            "xywh": [[1, 2, 3, 3, 6, 2]],
            "cxcywh": [[2.5, 5, 4, 3, 6, 2]],
        },
    ],
)
def test_every_conversion(forms):
    for source, goal in product(forms, repeat=2):
        assert ops.box_convert(forms[source], source, goal).tolist() == forms[goal]


def test_conversion_copies_and_refuses():
    boxes = np.ones((2, 4))
    assert not np.shares_memory(ops.box_convert(boxes, "xyxy", "xyxy"), boxes)
    with pytest.raises(InputError, match=r"row 0 .*negative size"):
        ops.box_convert([5, 5, -1, 2], "xywh", "xyxy")
    with pytest.raises(OptionError, match=r"out_fmt.*'cxcywh'"):
        ops.box_convert(boxes, "xyxy", "cxywh")


def test_dice_and_back():
    # Sets of 4 and 6 that share 2.
    assert ops.dice_from_iou(2 / 8) == 2 * 2 / (4 + 6)
    ious = np.array([[0, 0.3], [1, np.nan]])
    np.testing.assert_allclose(ops.iou_from_dice(ops.dice_from_iou(ious)), ious)
    with pytest.raises(InputError, match=r"dice, row 1 \(85\).*percentage"):
        ops.iou_from_dice([0.5, 85])


@pytest.mark.parametrize("name", [name for name in ops.__all__ if name.islower()])
def test_docstring(name):
    if name == "polygon_iou":
        pytest.importorskip("shapely")
    test = doctest.DocTestParser().get_doctest(getattr(ops, name).__doc__, vars(ops), name, name, 0)
    assert test.examples
    assert doctest.DocTestRunner().run(test).failed == 0


def test_without_torch_ops_work_and_the_tensor_package_says_how_to_get_it():
    script = (
        "import sys; sys.modules['torch'] = None; import ioukit.ops; print(1); import ioukit.torch"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "1"
    assert done.stderr.strip().endswith("ioukit.torch needs torch: pip install 'ioukit[torch]'")
