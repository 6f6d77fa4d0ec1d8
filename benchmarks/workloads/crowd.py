"""Write one crowded image in COCO's format: 10,000 small objects, and a detection near each."""

import argparse
import json
from pathlib import Path

import numpy as np

SIDE = 4000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the objects")
    options = parser.parse_args()
    rng, count = np.random.default_rng(0), round(10_000 * options.scale)
    boxes = np.hstack([rng.uniform(0, SIDE - 50, (count, 2)), rng.uniform(15, 45, (count, 2))])
    common = {"image_id": 1, "category_id": 1}
    reference = {
        "images": [{"id": 1, "height": SIDE, "width": SIDE, "file_name": "crowd.png"}],
        "categories": [{"id": 1, "name": "cell"}],
        "annotations": [
            {**common, "id": number, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            for number, box in enumerate(boxes.round(2).tolist(), start=1)
        ],
    }
    found = (boxes + rng.normal(0, 2, boxes.shape)).round(2).tolist()
    results = [{**common, "bbox": box, "score": rng.random()} for box in found]
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "reference.json").write_text(json.dumps(reference))
    (options.out / "boxes.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
