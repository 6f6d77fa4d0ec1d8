"""pycocotools' interface on ioukit's engine: the same numbers, the same printed summary.

Import `COCO`, `COCOeval` and `mask` from here; or call `install()` before importing a framework.
"""

from ioukit.compat import mask
from ioukit.compat.aliases import install
from ioukit.compat.coco import COCO
from ioukit.compat.cocoeval import COCOeval
from ioukit.compat.faster import COCOeval_faster
from ioukit.compat.params import Params

__all__ = ["COCO", "COCOeval", "COCOeval_faster", "Params", "install", "mask"]
