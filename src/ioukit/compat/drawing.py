"""`COCO.showAnns`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ioukit.io.detections.boxes import upright_corners

if TYPE_CHECKING:
    from ioukit.compat.coco import COCO


def show(data: "COCO", anns: Sequence[dict[str, Any]], with_boxes: bool) -> None:
    if anns and "caption" in anns[0]:
        print(*(ann["caption"] for ann in anns), sep="\n")
        return
    from matplotlib import colors, pyplot

    axes = pyplot.gca()
    axes.set_autoscale_on(False)
    for index, ann in enumerate(anns):
        colour, outline = f"C{index % 10}", ann.get("segmentation") or []
        if isinstance(outline, dict):
            axes.imshow(data.annToMask(ann)[..., None] * np.array(colors.to_rgba(colour, 0.5)))
        for ring in outline if isinstance(outline, list) else ():
            axes.fill(ring[0::2], ring[1::2], fc=colors.to_rgba(colour, 0.4), ec=colour, lw=2)
        if with_boxes:
            corners = upright_corners(np.array([ann["bbox"]], np.float64))[0]
            axes.fill(corners[0::2], corners[1::2], fill=False, ec=colour, lw=2)
        if ann.get("keypoints"):
            points = np.reshape(ann["keypoints"], (-1, 3))
            for bone in data.cats[ann["category_id"]].get("skeleton", ()):
                ends = points[np.subtract(bone, 1)]
                if ends[:, 2].all():
                    axes.plot(ends[:, 0], ends[:, 1], color=colour, lw=3)
            axes.plot(*points[points[:, 2] > 0, :2].T, "o", color=colour, mec="black")
