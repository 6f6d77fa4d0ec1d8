"""torchvision's dictionaries: one for each image, with `boxes`, `labels` and perhaps more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ioukit._core import coco
from ioukit.io.detections.boxes import with_coordinates
from ioukit.io.detections.coco import plain_id
from ioukit.io.detections.collector import UNNAMED_CLASS
from ioukit.io.detections.outlines import encode_mask, outlines_of
from ioukit.io.detections.tables import with_categories
from ioukit.io.memory import to_array
from ioukit.types.arrays import Array
from ioukit.types.case import InMemory
from ioukit.types.detections import Detections, Image
from ioukit.types.errors import InputError
from ioukit.types.text import dimensions, listed

_COLUMNS = {
    "boxes": "box",
    "scores": "score",
    "iscrowd": "crowd",
    "area": "area",
    "difficult": "difficult",
    "keypoints": "keypoints",
}
_BOX_SHAPES = ((4,), (5,), (6,))
SHAPE_KEYS = ("boxes", "masks", "keypoints")
Packed = dict[str, Any]


def pack(given: Any, source: str) -> Packed:
    """A copy on the CPU with its masks as runs: small, and safe from a buffer that is refilled."""
    if not isinstance(given, Mapping) or not any(key in given for key in SHAPE_KEYS):
        raise InputError(f"{source} must be a dictionary with 'boxes', 'masks' or 'keypoints'.")
    keys = [key for key in (*_COLUMNS, "labels") if given.get(key) is not None]
    packed: Packed = {key: np.array(to_array(InMemory(given[key], source))) for key in keys}
    if given.get("masks") is not None:
        packed["masks"] = [_runs(mask, source) for mask in _on_cpu(given["masks"], source)]
    lengths = {key: len(v) if key == "masks" or v.ndim else -1 for key, v in packed.items()}
    if len(set(lengths.values())) > 1 or -1 in lengths.values():
        found = listed([f"{max(length, 0)} {key}" for key, length in lengths.items()], 9)
        raise InputError(f"{source} has {found}. Each needs a row for each object.")
    if "boxes" in packed and len(packed["boxes"]) and packed["boxes"].shape[1:] not in _BOX_SHAPES:
        shape = dimensions(packed["boxes"].shape)
        raise InputError(f"{source} has boxes of shape {shape}, not rows of 4, 5 or 6 numbers.")
    return packed


def own_id(given: Mapping[str, Any]) -> str | None:
    value = given.get("image_id")
    return (
        None if value is None else str(plain_id(value.item() if hasattr(value, "item") else value))
    )


def read_packed(
    names: Sequence[str], images: Sequence[Packed], source: str, box_format: str | None
) -> Detections:
    counts = [len(next(iter(image.values()))) for image in images]
    filled = [image for image, count in zip(images, counts, strict=True) if count]
    image = np.repeat(np.arange(len(images), dtype=np.int32), counts)
    place = np.arange(len(image)) + 1 - np.searchsorted(image, image)
    columns: dict[str, Array] = {"image": image, "place": place}
    for key, name in _COLUMNS.items():
        if any(key in found for found in filled):
            columns[name] = _joined(filled, key, source)
    entries = [Image(name) for name in names]
    side = Detections(
        source, "arrays", entries, (), columns, unit="object", lists_images=True, has_ids=True
    )
    labels = [f.get("labels", [UNNAMED_CLASS.name] * len(next(iter(f.values())))) for f in filled]
    side = with_categories(side, np.concatenate(labels) if labels else np.zeros(0))
    if any("masks" in found for found in filled):
        masks = [m for f in filled for m in f.get("masks", [None] * len(next(iter(f.values()))))]
        try:
            side = replace(side, outlines=outlines_of(masks))
        except coco.FaultError as fault:
            raise InputError(f"{side.where(fault.args[1])}: the mask {fault.args[0]}.") from fault
    return with_coordinates(side, box_format or "xyxy") if "box" in columns else side


def _on_cpu(masks: Any, source: str) -> Any:
    return masks if isinstance(masks, list | tuple) else to_array(InMemory(masks, source))


def _runs(mask: Any, source: str) -> Any:
    if isinstance(mask, Mapping):
        return dict(mask)
    pixels = to_array(InMemory(mask, source))
    pixels = pixels[0] if pixels.ndim == 3 and len(pixels) == 1 else pixels
    if pixels.ndim != 2 or pixels.dtype.kind not in "biuf":
        raise InputError(f"{source} has a mask of shape {dimensions(pixels.shape)}, not a plane.")
    if pixels.dtype.kind != "f":
        if (top := pixels.max(initial=0)) > 1 and ((pixels != 0) & (pixels != top)).any():
            raise InputError(
                f"{source} has a mask of several values. Cut it, or scale it to 0 to 1."
            )
        return encode_mask(pixels)
    if not 0 <= pixels.min(initial=0) <= pixels.max(initial=0) <= 1:
        raise InputError(f"{source} has a mask with NaN or logits. Give probabilities, or 0 and 1.")
    return encode_mask(pixels > 0.5)


def _joined(images: Sequence[Packed], key: str, source: str) -> Array:
    if key in ("boxes", "keypoints", "scores") and not all(key in image for image in images):
        raise InputError(f"{source} has '{key}' for some images only.")
    parts = [f.get(key, np.full(len(next(iter(f.values()))), np.nan)) for f in images]
    try:
        column = np.concatenate(parts, dtype=np.float64)
        if key == "keypoints" and column.shape[2:] == (2,):  # Without a flag, all are visible.
            column = np.concatenate([column, np.ones_like(column[..., :1])], axis=-1)
        return column.reshape((len(column), -1) if key in SHAPE_KEYS else len(column))
    except (TypeError, ValueError) as error:
        raise InputError(f"{source} has '{key}' that are not numbers of one shape.") from error
