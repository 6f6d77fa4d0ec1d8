"""Shapes that honest models produce, and that spoil the assumptions behind the kernels."""

from functools import partial

import numpy as np

from benchmarks import instance, semantic
from benchmarks.harness import Row
from benchmarks.semantic import FLOOR, NEEDS, ORGANS, SPACING


def _small_scans(workloads):
    """Every third voxel, as a peer transforms the whole volume for each class of these rows."""
    return [np.asfortranarray(scan[::3, ::3, ::3]) for scan in semantic.scans(workloads)]


def _scatter(prediction, count, highest):
    rng, flat = np.random.default_rng(0), prediction.ravel("K")
    flat[rng.integers(flat.size, size=count)] = rng.integers(highest + 1, size=count)


def peppered(load, share):
    def loaded(workloads):
        reference, prediction = load(workloads)
        image = prediction[0] if isinstance(prediction, list) else prediction
        _scatter(image, int(share * image.size), int(image.max()))
        return reference, prediction

    return loaded


def far_islands(workloads):
    """Each organ gets a block of 3 × 3 × 3 voxels in two opposite corners."""
    reference, prediction = _small_scans(workloads)
    for label in ORGANS:
        for view in (prediction, prediction[::-1, ::-1, ::-1]):
            view[4 * label : 4 * label + 3, :3, :3] = label
    return reference, prediction


def _dice(title, load, ids=41):
    contenders = {
        "ioukit": partial(semantic.ours, ["dice"], range(1, ids), quiet=True),
        "NumPy bincount": partial(semantic.bincount_dice, ids),
        **FLOOR,
    }
    return Row(title, load, contenders, needs=NEEDS)


def _distances(title, load):
    contenders = {"ioukit": semantic.distances("monai"), "MONAI": semantic.monai_distances}
    return Row(title, load, contenders, tolerance=1e-5, needs=NEEDS)


ROWS = {
    "hostile-pepper-dice": _dice(
        "Dice, a tenth of the voxels at random", peppered(semantic.scans, 0.1)
    ),
    "hostile-noise-dice": _dice("Dice, nearly all voxels at random", peppered(semantic.scans, 2)),
    "hostile-pepper-distances": _distances(
        "HD95, ASSD and NSD, 171 × 171 × 100, a tenth at random", peppered(_small_scans, 0.1)
    ),
    "hostile-islands": _distances("The same scan with far islands instead", far_islands),
    "hostile-labels-dice": _dice("Dice, about 1,000 classes", semantic.many_labels, 1025),
    "hostile-labels-distances": Row(
        "Dice and HD95 for those",
        semantic.many_labels,
        {"ioukit": partial(semantic.ours, ["dice", "hd95"], range(1, 1025), spacing=SPACING)},
        needs=NEEDS,
    ),
    "hostile-pepper-objects": Row(
        "`tissue`, a tenth of the pixels at random",
        peppered(partial(instance.images, name="tissue"), 0.1),
        {"ioukit": instance.ours, "sparse NumPy": instance.sparse_numpy, **FLOOR},
        needs=(("instance", 1),),
    ),
}
