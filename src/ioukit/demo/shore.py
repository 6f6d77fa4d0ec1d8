"""Animals on a shore in COCO's format, and two made-up detectors with different weaknesses."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ioukit.demo.noise import smooth_noise

MODELS = ("quick.json", "careful.json")
REFERENCE = "reference.json"

_IMAGES = 60
_HEIGHT, _WIDTH = 240, 320
# Each class's name, colour, and usual width and height.
_CLASSES = (
    ("crab", (196, 84, 58), (24, 17)),
    ("gull", (244, 244, 240), (46, 30)),
    ("tern", (206, 214, 224), (40, 24)),
    ("seal", (84, 88, 98), (130, 70)),
)
_GULL, _TERN = 2, 3
# How far a box is off, in pixels; how often an object is missed; how often birds are mixed up.
_FAULTS = {"quick.json": (3.0, 0.12, 0.25), "careful.json": (1.7, 0.08, 0.1)}
Record = dict[str, Any]


def draw(folder: Path) -> None:
    rng = np.random.default_rng(5)
    (folder / "images").mkdir(exist_ok=True)
    images, annotations = [], []
    for number in range(1, _IMAGES + 1):
        name, objects = f"shore_{number}.jpg", list(_objects(rng, number))
        _picture(rng, objects).save(folder / "images" / name, quality=85)
        images.append({"id": number, "file_name": name, "height": _HEIGHT, "width": _WIDTH})
        annotations += objects
    reference = {
        "images": images,
        "annotations": [{"id": k, **found} for k, found in enumerate(annotations, start=1)],
        "categories": [{"id": k, "name": kind[0]} for k, kind in enumerate(_CLASSES, start=1)],
    }
    (folder / REFERENCE).write_text(json.dumps(reference), encoding="utf-8")
    for model, faults in _FAULTS.items():
        results = [guess for found in annotations for guess in _guesses(rng, found, *faults)]
        (folder / model).write_text(json.dumps(results), encoding="utf-8")


def _objects(rng: np.random.Generator, image: int) -> Iterator[Record]:
    for label in rng.choice([4, 3, 2, 1], 1 + rng.poisson(3.5), p=[0.15, 0.2, 0.3, 0.35]).tolist():
        width, height = (np.array(_CLASSES[label - 1][2]) * rng.uniform(0.7, 1.3)).round().tolist()
        x, y = rng.integers(0, [_WIDTH - width, _HEIGHT - height]).tolist()
        box = {"bbox": [x, y, width, height], "area": width * height, "iscrowd": 0}
        yield {"image_id": image, "category_id": label, **box}


def _picture(rng: np.random.Generator, objects: list[Record]) -> Image.Image:
    sand = np.array([186, 170, 136]) + 7 * smooth_noise(rng, (_HEIGHT, _WIDTH), 6)[..., None]
    picture = Image.fromarray(sand.clip(0, 255).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for found in sorted(objects, key=lambda found: -found["area"]):
        x, y, width, height = found["bbox"]
        colour = _CLASSES[found["category_id"] - 1][1]
        pen.ellipse([x, y + height / 4, x + width * 0.85, y + height], colour)
        pen.ellipse([x + width * 0.65, y, x + width, y + height / 2], colour)
    return picture


def _guesses(
    rng: np.random.Generator, found: Record, error: float, missed: float, mixed_up: float
) -> Iterator[Record]:
    def guess(spread: float, score: float, label: int) -> Record:
        box = np.array(found["bbox"]) + rng.normal(0, spread, 4) * [1, 1, 0.6, 0.6]
        where = {"image_id": found["image_id"], "category_id": label}
        return {**where, "bbox": box.clip(1).round(1).tolist(), "score": round(score, 3)}

    label = found["category_id"]
    if rng.random() > missed:
        swapped = label in (_GULL, _TERN) and rng.random() < mixed_up
        yield guess(error, rng.beta(5, 2), _GULL + _TERN - label if swapped else label)
    if rng.random() < 0.3:
        yield guess(error * 2, rng.beta(1.5, 4), label)
    if rng.random() < 0.3:
        yield guess(40, rng.beta(1, 4), label)
