"""What a cascade does with one image's boxes: sampling, clipping and the final choice."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

from ioukit.ops import BACKGROUND
from ioukit.ops.checks import halves, require_same_axes
from ioukit.torch.boxes import assign_boxes
from ioukit.torch.classes import require_everywhere, require_finite
from ioukit.torch.suppression import batched_nms
from ioukit.torch.tensors import require_boxes, require_tensor
from ioukit.types.errors import InputError

Size: TypeAlias = Sequence[int]


class Sample(NamedTuple):
    boxes: Tensor
    labels: Tensor  # 0 for the background
    targets: Tensor  # the reference of each positive; meaningless for the others
    proposed: Tensor  # False for a box that is itself a reference


def sample(
    proposals: Tensor, target: Mapping[str, Tensor], iou: float, count: int, most_positives: int
) -> Sample:
    """Draws from the proposals and the references, so that even a strict stage has positives."""
    references = target["boxes"].detach().to(proposals.dtype)
    boxes = torch.cat([proposals, references])
    assigned = assign_boxes(boxes, references, iou)
    positives = _draw(assigned != BACKGROUND, most_positives)
    negatives = _draw(assigned == BACKGROUND, count - len(positives))
    chosen, matches = torch.cat([positives, negatives]), assigned[positives]
    return Sample(
        boxes[chosen],
        torch.cat([target["labels"].long()[matches], torch.zeros_like(negatives)]),
        torch.cat([references[matches], boxes[negatives]]),
        chosen < len(proposals),
    )


def _draw(eligible: Tensor, most: int) -> Tensor:
    indices = eligible.nonzero()[:, 0]
    return indices[torch.randperm(len(indices), device=indices.device)[:most]]


def clipped(boxes: Tensor, size: Size) -> Tensor:
    """A size is in the order of an array's axes, which is the reverse of a box's."""
    return boxes.clamp(min=0).minimum(boxes.new_tensor([*size][::-1] * 2))


def has_area(boxes: Tensor) -> Tensor:
    return torch.lt(*halves(boxes)).all(-1)


def best_detections(
    boxes: Tensor, scores: Tensor, score_threshold: float, nms_threshold: float, most: int
) -> dict[str, Tensor]:
    """From a box and a score for each proposal and class."""
    # A comparison would drop NaN, and a diverged model would seem to find nothing.
    require_finite("the heads' scores", scores)
    require_finite("the heads' boxes", boxes)
    eligible = (scores > score_threshold) & has_area(boxes)
    eligible[:, 0] = False
    boxes, scores, labels = boxes[eligible], scores[eligible], eligible.nonzero()[:, 1]
    kept = batched_nms(boxes, scores, labels, nms_threshold)[:most]
    return {"boxes": boxes[kept], "scores": scores[kept], "labels": labels[kept]}


def require_images(
    proposals: Sequence[Tensor],
    targets: Sequence[Mapping[str, Tensor]] | None,
    sizes: Sequence[Size] | None,
) -> None:
    """Values are checked too: sampling and suppression wait for the device in any case."""
    if not len(proposals):
        raise InputError("proposals is empty. It must hold a tensor of boxes for each image.")
    for name, others in (("targets", targets), ("image_sizes", sizes)):
        if others is not None and len(others) != len(proposals):
            raise InputError(
                f"there are proposals for {len(proposals)} images, but {name} for {len(others)}."
            )
    for image, boxes in enumerate(proposals):
        _require_rows(boxes, f"proposals[{image}]", proposals[0])
        if sizes is not None and len(sizes[image]) * 2 != boxes.shape[1]:
            raise InputError(
                f"image_sizes[{image}] must be (height, width), or (depth, height, width) for 3-D "
                f"boxes, not {tuple(sizes[image])}."
            )
        if targets is not None:
            _require_target(targets[image], f"targets[{image}]", boxes)


def _require_rows(boxes: Tensor, name: str, like: Tensor) -> None:
    require_boxes(boxes, name, check=True)
    if boxes.ndim != 2:
        raise InputError(f"{name} must be one image's rows of boxes, not {tuple(boxes.shape)}.")
    require_same_axes(boxes.shape, like.shape, f"{name} and the proposals")


def _require_target(target: Mapping[str, Tensor], name: str, proposals: Tensor) -> None:
    if not (isinstance(target, Mapping) and "boxes" in target and "labels" in target):
        raise InputError(f"{name} must be a dictionary with 'boxes' and 'labels'.")
    boxes, labels = target["boxes"], target["labels"]
    _require_rows(boxes, f"{name}['boxes']", proposals)
    require_tensor(labels, f"{name}['labels']")
    if labels.shape != (len(boxes),) or (len(labels) and labels.is_floating_point()):
        raise InputError(f"{name}['labels'] must be {len(boxes)} whole numbers, one for each box.")
    fault = "is not an object's class. Those start at 1, as 0 is the background."
    require_everywhere(f"{name}['labels']", labels, labels > 0, fault)
