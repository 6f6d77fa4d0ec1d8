"""Write a synthetic detection workload of the size and shape of COCO val2017.

OUT/reference.json   5,000 images, about 37,000 objects in 80 skewed classes: polygons, 1% crowd RLE
OUT/boxes.json       100 scored boxes per image
OUT/masks.json       the same detections, each with a compressed RLE mask as well

The same --scale always gives the same files. Needs NumPy and pycocotools.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

RANDOM_STATE = 2017
IMAGES = 5_000
OBJECTS_PER_IMAGE = 7.4
DETECTIONS_PER_IMAGE = 100
CROWD_SHARE = 0.01
SPLIT_SHARE = 0.1  # objects drawn as two polygons, as if something stood in front of them
IMAGE_SIZES = ((480, 640), (427, 640), (640, 480), (640, 427), (375, 500), (612, 612))

CLASS_IDS = np.array([number for number in range(1, 89) if number % 10])  # 80 ids, with gaps
CLASS_WEIGHTS = np.r_[1.9, np.arange(4.0, len(CLASS_IDS) + 3) ** -0.87]  # the first takes 30%
CLASS_SHARES = CLASS_WEIGHTS / CLASS_WEIGHTS.sum()

Floats = NDArray[np.float64]
Record = dict[str, Any]
Rng = np.random.Generator


@dataclass(frozen=True)
class Frame:
    """One image."""

    id: int
    height: int
    width: int

    def clip(self, outline: Floats) -> Floats:
        return np.minimum(np.maximum(outline, 0), (self.width, self.height))

    def rle(self, polygons: list[list[float]]) -> Record:
        parts = coco_mask.frPyObjects(polygons, self.height, self.width)
        merged: Record = parts[0] if len(parts) == 1 else coco_mask.merge(parts)
        return merged


@dataclass(frozen=True)
class Thing:
    """An object or a detection: a class and an outline of (x, y) rows."""

    class_id: int
    outline: Floats

    @property
    def extent(self) -> Floats:
        extent: Floats = self.outline.max(axis=0) - self.outline.min(axis=0)
        return extent

    @property
    def side(self) -> float:
        return float(np.sqrt(self.extent.prod()))

    @property
    def box(self) -> list[float]:
        return rounded(np.concatenate([self.outline.min(axis=0), self.extent]))


def rounded(values: Floats) -> list[float]:
    flat: list[float] = values.round(2).ravel().tolist()
    return flat


def draw_classes(rng: Rng, count: int) -> list[int]:
    classes: list[int] = rng.choice(CLASS_IDS, count, p=CLASS_SHARES).tolist()
    return classes


def draw_thing(rng: Rng, frame: Frame, class_id: int) -> Thing:
    """Draw a lobed blob; about 40% are small by COCO's measure and 25% large."""
    size = np.array([frame.width, frame.height])
    radius = max(2.5, rng.lognormal(3.25, 1.1))
    radii = np.minimum(radius * rng.lognormal(0, 0.3) ** np.array([1, -1]), size / 2)
    angles = np.linspace(0, 2 * np.pi, int(8 + 2.5 * np.sqrt(radii.sum())), endpoint=False)
    lobes = 1 + 0.2 * np.sin(rng.integers(2, 7) * angles + rng.uniform(0, 2 * np.pi))
    unit = np.column_stack([np.cos(angles), np.sin(angles)]) * lobes[:, None]
    centre = radii + rng.random(2) * (size - 2 * radii)
    return Thing(class_id, frame.clip(centre + unit * radii))


def disturb(rng: Rng, frame: Frame, thing: Thing, error: float) -> Thing:
    """Shift, stretch and roughen an outline by about `error` times its extent."""
    centre = thing.outline.mean(axis=0)
    shift, stretch = rng.normal(0, error, (2, 2))
    roughness = rng.normal(0, 0.25 * min(error, 0.1), thing.outline.shape)
    moved = centre + (thing.outline - centre) * np.exp(stretch) + (shift + roughness) * thing.extent
    return replace(thing, outline=frame.clip(moved))


def uncompressed(rle: Record) -> Record:
    """Return the RLE with its runs as a list, which is how COCO stores crowds."""
    pixels = coco_mask.decode(rle).ravel(order="F")
    changes = np.flatnonzero(np.diff(pixels, prepend=0))
    return {"counts": np.diff(changes, prepend=0, append=pixels.size).tolist(), "size": rle["size"]}


def annotate(rng: Rng, frame: Frame, thing: Thing, annotation_id: int) -> Record:
    crowd = rng.random() < CROWD_SHARE
    half = len(thing.outline) // 2
    parts = np.split(thing.outline, [half]) if rng.random() < SPLIT_SHARE else [thing.outline]
    polygons = [rounded(part) for part in parts]
    rle = frame.rle(polygons)
    return {
        "id": annotation_id,
        "image_id": frame.id,
        "category_id": thing.class_id,
        "segmentation": uncompressed(rle) if crowd else polygons,
        "area": float(coco_mask.area(rle)),
        "bbox": thing.box,
        "iscrowd": int(crowd),
    }


def guesses(rng: Rng, frame: Frame, things: list[Thing]) -> Iterator[tuple[float, Thing]]:
    """Yield scored hits, near misses and class mix-ups; small objects fare worse."""
    for thing, other_class in zip(things, draw_classes(rng, len(things)), strict=True):
        difficulty = 1 + 12 / (thing.side + 4)
        if rng.random() > 0.06 * difficulty:
            error = 0.036 * difficulty * rng.lognormal(0, 0.5)
            yield rng.beta(2.5, 1 + 20 * error), disturb(rng, frame, thing, error)
        for _ in range(rng.poisson(3)):
            yield rng.beta(1, 7), disturb(rng, frame, thing, 0.2)
        if rng.random() < 0.5:
            yield rng.beta(1, 2.5), disturb(rng, frame, replace(thing, class_id=other_class), 0.06)


def detect(rng: Rng, frame: Frame, things: list[Thing]) -> list[tuple[float, Thing]]:
    """Return an image's detections, best first, filled up with low-scored clutter."""
    found = list(guesses(rng, frame, things))
    likely = [thing.class_id for thing in things] + draw_classes(rng, 20)
    for class_id in rng.choice(likely, max(0, DETECTIONS_PER_IMAGE - len(found))).tolist():
        found.append((rng.beta(0.6, 14), draw_thing(rng, frame, class_id)))
    return sorted(found, key=lambda scored: -scored[0])[:DETECTIONS_PER_IMAGE]


def draw_scene(rng: Rng, frame: Frame) -> list[Thing]:
    """Draw an image's objects: a long-tailed number, from a few classes."""
    count = 0 if rng.random() < 0.01 else rng.geometric(1 / OBJECTS_PER_IMAGE)
    classes = draw_classes(rng, 1 + rng.poisson(1 + count / 3))
    return [draw_thing(rng, frame, class_id) for class_id in rng.choice(classes, count).tolist()]


def make_workload(image_count: int) -> dict[str, Any]:
    """Return the content of each file by its name."""
    rng = np.random.default_rng(RANDOM_STATE)
    images: list[Record] = []
    annotations: list[Record] = []
    boxes: list[Record] = []
    masks: list[Record] = []
    for image_id in (1 + rng.choice(120 * image_count, image_count, replace=False)).tolist():
        frame = Frame(image_id, *IMAGE_SIZES[rng.integers(len(IMAGE_SIZES))])
        images.append({**vars(frame), "file_name": f"{image_id:012d}.jpg"})
        things = draw_scene(rng, frame)
        for thing in things:
            annotations.append(annotate(rng, frame, thing, len(annotations) + 1))
        for score, thing in detect(rng, frame, things):
            box = {
                "image_id": image_id,
                "category_id": thing.class_id,
                "bbox": thing.box,
                "score": round(score, 5),
            }
            rle = frame.rle([rounded(thing.outline)])
            boxes.append(box)
            masks.append({**box, "segmentation": {**rle, "counts": rle["counts"].decode()}})
    reference = {
        "info": {"description": "Synthetic workload shaped like COCO val2017"},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": number, "name": f"class_{number}"} for number in CLASS_IDS.tolist()],
    }
    return {"reference.json": reference, "boxes.json": boxes, "masks.json": masks}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, metavar="OUT", help="folder to write to")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of images")
    options = parser.parse_args()
    image_count = round(IMAGES * options.scale)
    if image_count < 1:
        parser.error("--scale leaves no image")
    options.out.mkdir(parents=True, exist_ok=True)
    for name, content in make_workload(image_count).items():
        path = options.out / name
        path.write_text(json.dumps(content), encoding="utf-8")
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
