import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import points_in_poly

from ioukit import _core
from ioukit.measure.cell_areas import cell_areas
from ioukit.measure.components import number_components
from ioukit.measure.masks import label_masks, painted
from ioukit.types.label_map import Layer
from tests.reference.objects import best_matching
from tests.shapes import blobs, seeds, shapes


@given(seeds, shapes, st.booleans())
def test_components_are_scipys(small_slabs, rng, shape, full):
    mask = blobs(rng, shape)
    volume = mask.reshape((1, *shape)[-3:])
    layer, _ = number_components(label_masks(Layer(volume), 0, 2), volume.shape, full)
    structure = ndimage.generate_binary_structure(len(shape), len(shape) if full else 1)
    assert np.array_equal(layer.pixels.reshape(shape), ndimage.label(mask, structure)[0])


@pytest.mark.parametrize(
    ("spacing", "total"), [((1, 1, 1), 241.343139706), ((1, 1, 2.5), 505.443234442)]
)
def test_cell_areas_sum_to_the_published_tables(spacing, total):
    assert cell_areas(spacing, 3).sum() == pytest.approx(total, abs=1e-9)


@given(seeds, st.integers(3, 9))
def test_rings_hold_the_pixels_whose_centres_they_enclose(rng, corners):
    ring = rng.uniform(-5, 25, (corners, 2))
    centres = np.indices((16, 20))[::-1].reshape(2, -1).T + 0.5
    found = painted(_core.fill_ring(ring, 16, 20), np.s_[0:1, 0:16, 0:20])
    assert np.array_equal(found.ravel(), points_in_poly(centres, ring))


@given(seeds, st.integers(1, 8), st.integers(1, 8), st.booleans(), st.booleans())
def test_matcher_agrees_with_brute_force(rng, rows, columns, most_pairs, ties):
    weights = rng.integers(1, 4, (rows, columns)) / 4 if ties else rng.random((rows, columns)) ** 3
    weights *= rng.random(weights.shape) < rng.uniform(0.2, 1)
    row, column = map(np.ascontiguousarray, np.nonzero(weights))
    chosen = _core.best_matching(row, column, weights[row, column], most_pairs)
    pairs, total = best_matching(weights, most_pairs)
    assert len(set(row[chosen])) == len(set(column[chosen])) == len(chosen)
    assert weights[row, column][chosen].sum() == pytest.approx(total)
    assert len(chosen) == pairs or not most_pairs
