"""Small COCO sets full of what goes wrong: crowds, tied scores, borderline areas, empty images."""

import json
from pathlib import Path

import numpy as np

from ioukit.compat import mask

HEIGHT, WIDTH = 120, 150
SIDES = (4, 8, 16, 32, 32, 33, 64, 96, 96, 100)  # 32 and 96 lie on the borders between sizes.


def _polygon(rng, box):
    x, y, w, h = box
    corners = np.array([[x, y], [x + w, y], [x + w, y + h], [x + w / 2, y + h * 0.7], [x, y + h]])
    return [(corners + rng.integers(-2, 3, corners.shape) / 2).ravel().tolist()]


def _points(rng, box, visible):
    places = box[:2] + np.linspace(0, 1, 34).reshape(17, 2) * box[2:] + rng.normal(0, 1.5, (17, 2))
    return np.column_stack([places, visible]).round(1).ravel().tolist()


def _rle(polygon):
    found = mask.segmToRle(polygon, WIDTH, HEIGHT)
    return {**found, "counts": found["counts"].decode()}


def coco_set(seed, images=12):
    """A reference and its results, each with boxes, masks and keypoints."""
    rng = np.random.default_rng(seed)
    ids, classes = (1 + rng.permutation(5 * images)[:images]).tolist(), [2, 3, 7, 9]
    annotations, results = [], []
    for image in ids:
        boxes = [
            [*rng.integers(0, 40, 2).tolist(), *rng.choice(SIDES, 2).tolist()]
            for _ in range(rng.integers(0, 7))
        ]
        for box in boxes + boxes[: rng.integers(0, 2)]:
            where = {"image_id": image, "category_id": int(rng.choice(classes[:3]))}
            crowd, visible = rng.random() < 0.15, rng.integers(0, 3, 17) * (rng.random() < 0.8)
            outline = _polygon(rng, box)
            annotations.append(
                where
                | {"id": len(annotations) + 1, "bbox": box, "area": box[2] * box[3]}
                | {"iscrowd": int(crowd), "segmentation": _rle(outline) if crowd else outline}
                | {
                    "keypoints": _points(rng, box, visible),
                    "num_keypoints": int((visible > 0).sum()),
                }
            )
            for _ in range(rng.integers(0, 5)):
                moved = (box + rng.integers(-2, 3, 4) * rng.integers(0, 4, 4) / 2).clip(0).tolist()
                wrong = {"category_id": int(rng.choice(classes))} if rng.random() < 0.2 else {}
                results.append(
                    where
                    | wrong
                    | {"bbox": moved, "score": int(rng.integers(0, 12)) / 12}
                    | {
                        "segmentation": _rle(_polygon(rng, moved)),
                        "keypoints": _points(rng, moved, [1] * 17),
                    }
                )
    reference = {
        "info": {"about": "drawn"},
        "images": [
            {"id": k, "height": HEIGHT, "width": WIDTH, "file_name": f"{k:04}.jpg"} for k in ids
        ],
        "annotations": annotations,
        "categories": [
            {"id": k, "name": f"kind {k}", "supercategory": "thing"} for k in classes[::-1]
        ],
    }
    return reference, [results[k] for k in rng.permutation(len(results))]


def without(records, *keys):
    return [{key: value for key, value in record.items() if key not in keys} for record in records]


def saved(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(data if isinstance(data, str) else json.dumps(data), encoding="utf-8")
    return name
