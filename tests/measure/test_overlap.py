from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioukit import _core
from ioukit.measure.overlap import overlap_and_runs, overlap_table
from ioukit.types.label_map import Layer
from tests.shapes import class_map, seeds

INTEGERS = ["u1", "i1", "u2", "i2", ">u2", "u4", "i4", ">i4", "u8", "i8"]
VIEWS = [
    lambda a: a,
    np.asfortranarray,
    np.flip,
    lambda a: np.flip(a, (0, 1)),
    lambda a: a[..., ::2],
]


@given(
    seeds,
    st.sampled_from(INTEGERS),
    st.sampled_from(INTEGERS),
    st.sampled_from(VIEWS),
    st.integers(1, 200) | st.just(4200),
    st.integers(1, 3),
)
def test_table_counts_every_pair(small_slabs, rng, first, second, view, width, threads):
    sides = []
    for dtype in map(np.dtype, (first, second)):
        ids = np.array([0, 1, np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)], dtype)
        sides.append(view(ids[class_map(rng, (3, 4, width))]))
    table = overlap_table(Layer(sides[0]), Layer(sides[1]), threads)
    expected = Counter(zip(*(side.ravel().tolist() for side in sides), strict=True))
    pairs = zip(table.reference.tolist(), table.prediction.tolist(), strict=True)
    assert list(zip(pairs, table.pixels.tolist(), strict=True)) == sorted(expected.items())


@given(seeds, st.sampled_from([(5, 6, 9), (1, 20, 7), (1, 1, 90)]))
def test_runs_are_counted_once_across_slabs(small_slabs, rng, shape):
    labels = class_map(rng, shape)
    expected = [
        [
            k,
            *(
                (np.diff(labels == k, axis=a, prepend=False) & (labels == k)).sum()
                for a in range(3)
            ),
        ]
        for k in np.unique(labels[labels > 0])
    ]
    assert (
        overlap_and_runs(Layer(labels), Layer(labels[::-1]), 0, rng.integers(1, 4))[1].tolist()
        == expected
    )


def test_a_volume_of_several_bands_is_counted_whole():
    a, b = np.random.default_rng(0).integers(3, size=(2, 2, 70, 2100), dtype=np.uint8)
    assert (
        overlap_table(Layer(a), Layer(b)).pixels.tolist()
        == np.bincount((3 * a + b).ravel()).tolist()
    )


def test_any_true_byte_is_one():
    odd = np.array([[[0, 255, 7]]], np.uint8).view(bool)
    assert overlap_table(Layer(odd), Layer(odd)).reference.tolist() == [0, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda a: _core.count_overlaps(a, a[:, :1]),
        lambda a: _core.count_overlaps(a[..., ::2], a[..., ::2]),
        lambda a: _core.count_overlaps(a.astype(float), a),
        lambda a: _core.split_labels(a, (0, -1, 0), None),
        lambda a: _core.split_labels(a, (0, 0, 0), None)[0][1].paint(
            a[:, :1].copy(), (0, 0, 0), np.ones(1, np.int64)
        ),
        lambda a: _core.object_sums(a, a[:, :1]),
        lambda a: _core.best_matching(np.array([1, 0]), np.array([0, 0]), np.ones(2), True),
        lambda a: _core.best_matching(np.array([0]), np.array([-1]), np.ones(1), True),
        lambda a: _core.fill_ring(np.full((3, 2), np.nan), 4, 4),
        lambda a: _core.Tally(np.zeros((2, 1, 2), np.uint32), np.array([0, 2])),
        lambda a: _core.Tally(np.zeros((2, 1, 2), np.uint32), np.array([0, 1])).add(
            *[np.array([2])] * 3
        ),
    ],
)
def test_core_checks_what_comes_from_outside(call):
    with pytest.raises((TypeError, ValueError)):
        call(np.ones((2, 3, 4), np.uint8))


@pytest.mark.parametrize(("dtype", "ids"), [("u1", 256), ("i1", 256), ("u2", 1000)])
def test_noise_between_calm_rows(dtype, ids):
    sides = np.random.default_rng(0).integers(ids, size=(2, 3, 300, 401)).astype(dtype)
    sides[:, :, 100:180] = 7
    table = overlap_table(*map(Layer, sides))
    expected = Counter(zip(*(side.ravel().tolist() for side in sides), strict=True))
    pairs = zip(table.reference.tolist(), table.prediction.tolist(), strict=True)
    assert list(zip(pairs, table.pixels.tolist(), strict=True)) == sorted(expected.items())
