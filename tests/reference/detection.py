"""COCO's box AP, written out the slow and obvious way."""

import numpy as np


def overlap(found, truth):
    (ax, ay, aw, ah), (bx, by, bw, bh) = found["bbox"], truth["bbox"]
    shared = max(min(ax + aw, bx + bw) - max(ax, bx), 0) * max(
        min(ay + ah, by + bh) - max(ay, by), 0
    )
    return shared and shared / (aw * ah if truth["iscrowd"] else aw * ah + bw * bh - shared)


def verdicts(objects, detections, threshold, low, high):
    """Pairs of a score and whether it hits, without the detections that count neither way."""
    taken = set()
    ignored = [bool(o["iscrowd"]) or not low <= o["area"] <= high for o in objects]
    for found in detections:
        candidates = [
            (not ignored[k], overlap(found, truth), k)
            for k, truth in enumerate(objects)
            if overlap(found, truth) >= threshold and (k not in taken or truth["iscrowd"])
        ]
        if candidates:
            counts, _, best = max(candidates)
            taken.add(best)
            if counts:
                yield found["score"], True
        elif low <= found["bbox"][2] * found["bbox"][3] <= high:
            yield found["score"], False


def precision_and_recall(reference, results, label, threshold, low=0, high=1e10, cap=100):
    objects = [o for o in reference["annotations"] if o["category_id"] == label]
    total = sum(not o["iscrowd"] and low <= o["area"] <= high for o in objects)
    if total == 0:
        return np.nan, np.nan
    rows = []
    for image in sorted(entry["id"] for entry in reference["images"]):
        own = [r for r in results if (r["image_id"], r["category_id"]) == (image, label)]
        own = sorted(own, key=lambda r: -r["score"])[:cap]
        rows += verdicts([o for o in objects if o["image_id"] == image], own, threshold, low, high)
    hits = np.cumsum([hit for _, hit in sorted(rows, key=lambda row: -row[0])])
    precision, recall = hits / np.arange(1, len(hits) + 1), hits / total
    points = [precision[recall >= point].max(initial=0) for point in np.linspace(0, 1, 101)]
    return np.mean(points), recall.max(initial=0)
