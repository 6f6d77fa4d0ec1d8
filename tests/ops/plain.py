"""Drawn boxes, and the definitions written out one pair at a time."""

import itertools
import math

import numpy as np

MEASURES = ("box_iou", "generalized_box_iou", "distance_box_iou", "complete_box_iou")


def drawn_boxes(rng, count, axes=2, whole=False):
    """Whole coordinates bring ties, copies, touching edges and boxes without area."""
    if whole:
        starts, sizes = rng.integers(0, 9, (count, axes)), rng.integers(0, 6, (count, axes))
    else:
        starts, sizes = rng.uniform(0, 20, (count, axes)), rng.uniform(1, 15, (count, axes))
    return np.hstack([starts, starts + sizes]).astype(float)


def drawn_rotated(rng, count):
    return rng.uniform([0, 0, 1, 1, -360], [20, 20, 15, 15, 360], (count, 5))


def drawn_masks(rng, count, shape):
    """Speckled blocks, some of them empty."""
    masks = np.zeros((count, *shape), bool)
    for mask in masks:
        block = mask[tuple(slice(*sorted(rng.integers(0, side + 1, 2))) for side in shape)]
        block[...] = rng.random(block.shape) < 0.9
    return masks


def as_rle(mask):
    pixels = mask.ravel(order="F")
    changes = np.flatnonzero(np.diff(pixels, prepend=False))
    return {"size": mask.shape, "counts": np.diff([0, *changes, pixels.size]).tolist()}


def share(part, whole):
    return part / whole if whole else 0.0


def measures(a, b):
    """In the order of MEASURES."""
    (a0, a1), (b0, b1) = np.split(a, 2), np.split(b, 2)
    shared = np.prod(np.maximum(np.minimum(a1, b1) - np.maximum(a0, b0), 0))
    union = np.prod(a1 - a0) + np.prod(b1 - b0) - shared
    hull = np.maximum(a1, b1) - np.minimum(a0, b0)
    iou = share(shared, union)
    diou = iou - share(math.dist((a0 + a1) / 2, (b0 + b1) / 2), math.hypot(*hull)) ** 2
    angles = (
        [math.atan2(*pair) for pair in itertools.combinations(s, 2)] for s in (a1 - a0, b1 - b0)
    )
    v = 4 / math.pi**2 * np.mean(np.subtract(*angles) ** 2)
    return (
        iou,
        iou - share(hull.prod() - union, hull.prod()),
        diou,
        diou - share(v, 1 - iou + v) * v,
    )


def suppressed(ious, scores, groups, factor, least=-math.inf):
    """`factor(iou)` multiplies a neighbour's score, or is None to drop it."""
    left = {index: score for index, score in enumerate(scores) if score >= least}
    kept = {}
    while left:
        best = max(left, key=left.get)  # the first of equals
        kept[best] = left.pop(best)
        for other in [index for index in left if groups[index] == groups[best]]:
            scale = factor(ious[best, other])
            if scale is None or left[other] * scale < least:
                del left[other]
            else:
                left[other] *= scale
    return list(kept), list(kept.values())
