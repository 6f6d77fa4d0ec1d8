"""Box operations: the matrix of IoUs, and non-maximum suppression."""

from functools import partial

import numpy as np

from benchmarks.harness import THREADS, Row


def scattered(count, seed=0):
    """Boxes of 10 to 100 pixels a side, as dense for any count: 5,000 in 1,400 x 1,400."""
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 20 * count**0.5, (count, 2))
    return np.hstack([starts, starts + rng.uniform(10, 100, (count, 2))])


def clustered(count):
    """A detector's raw output: 100 objects in 1,000 x 1,000, each found many times."""
    rng = np.random.default_rng(0)
    centres, sizes = rng.uniform(0, 1000, (100, 2)), rng.uniform(20, 200, (100, 2))
    found = rng.integers(100, size=count)
    centres = centres[found] + sizes[found] * rng.normal(0, 0.1, (count, 2))
    sizes = sizes[found] * np.exp(rng.normal(0, 0.15, (count, 2)))
    return np.hstack([centres - sizes / 2, centres + sizes / 2]) + 500


def scored(workloads, draw, count):
    # Scores that differ in single precision too, since the tools break ties differently.
    return draw(count), (np.random.default_rng(1).permutation(count) + 1) / count


def corner_and_size(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def sampled(matrix):
    """Enough to compare, without the time of reading it all."""
    return np.array(matrix[::97, ::89])


def our_iou():
    from ioukit.ops import box_iou

    return lambda a, b: sampled(box_iou(a, b))


def output_only():
    def work(a, b):
        np.empty((len(a), len(b))).fill(1)

    return work


def pycocotools_iou():
    from pycocotools import mask

    return lambda a, b: sampled(mask.iou(corner_and_size(a), corner_and_size(b), [0] * len(b)))


def powerboxes_iou(function):
    import powerboxes

    return lambda a, b: 1 - sampled(getattr(powerboxes, function)(a, b))


def supervision_iou():
    from supervision import box_iou_batch

    return lambda a, b: sampled(box_iou_batch(a, b))


def in_torch(boxes):
    import torch

    torch.set_num_threads(THREADS)
    return torch.from_numpy(boxes)


def torchvision_iou():
    from torchvision.ops import box_iou

    return lambda a, b: sampled(box_iou(in_torch(a).float(), in_torch(b).float()).numpy())


def our_nms():
    from ioukit.ops import nms

    return lambda boxes, scores: nms(boxes, scores, 0.5)


def opencv_nms():
    import cv2

    cv2.setNumThreads(THREADS)
    return lambda boxes, scores: cv2.dnn.NMSBoxes(corner_and_size(boxes), scores, 0.0, 0.5)


def powerboxes_nms(function):
    import powerboxes

    return lambda boxes, scores: getattr(powerboxes, function)(boxes, scores, 0.5, 0.0)


def lsnms_nms():
    import lsnms

    return lambda boxes, scores: lsnms.nms(boxes, scores, 0.5)


def torchvision_nms():
    from torchvision.ops import nms

    return lambda boxes, scores: nms(in_torch(boxes), in_torch(scores), 0.5).numpy()


_PAIRWISE = {
    "ioukit": our_iou,
    "only filling the output": output_only,
    "pycocotools": pycocotools_iou,
    "powerboxes": partial(powerboxes_iou, "iou_distance"),
    "powerboxes, parallel": partial(powerboxes_iou, "parallel_iou_distance"),
    "supervision": supervision_iou,
    "torchvision, float32": torchvision_iou,
}
_SUPPRESSION = {
    "ioukit": our_nms,
    "OpenCV": opencv_nms,
    "powerboxes": partial(powerboxes_nms, "nms"),
    "powerboxes, R-tree": partial(powerboxes_nms, "rtree_nms"),
    "lsnms": lsnms_nms,
    "torchvision": torchvision_nms,
}

ROWS = {
    "ops-iou": Row(
        "IoU of 5,000 × 5,000 boxes",
        lambda workloads: (scattered(5000), scattered(5000, seed=1)),
        _PAIRWISE,
        threaded=False,
        tolerance=1e-5,  # for the peers that work in single precision
    ),
    **{
        f"ops-nms-{draw.__name__}-{count}": Row(
            f"NMS of {count:,} boxes, {draw.__name__}",
            partial(scored, draw=draw, count=count),
            _SUPPRESSION,
            threaded=False,
        )
        for draw in (scattered, clustered)
        for count in (10_000, 100_000)
    },
}
