"""What Ultralytics uses of faster-coco-eval."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ioukit.compat.cocoeval import COCOeval, Line
from ioukit.compat.columns import Columns
from ioukit.measure.detection import cells_of, federated


class COCOeval_faster(COCOeval):
    """With `lvis_style`, a class counts only in the images that are known to have or lack it."""

    def __init__(
        self,
        cocoGt: Any = None,
        cocoDt: Any = None,
        iouType: str = "segm",
        print_function: Callable[[str], Any] | None = None,
        lvis_style: bool = False,
        separate_eval: bool = False,  # It changes no number.
    ) -> None:
        super().__init__(cocoGt, cocoDt, iouType)
        self.print_function, self.lvis_style = print_function, lvis_style and iouType != "keypoints"

    def run(self) -> None:
        self.evaluate()
        self.accumulate()
        self.summarize()

    @property
    def stats_as_dict(self) -> dict[str, float]:
        params = self.params
        cap = params.maxDets[-1]
        found: dict[str, Line] = {}
        for name, kind in (("AP", "precision"), ("AR", "recall")):
            found |= {f"{name}_{size}": Line(kind, cap, None, size) for size in params.areaRngLbl}
            found |= {f"{name}_{step}": Line(kind, cap, step / 100) for step in (50, 75)}
        if params.iouType != "keypoints":  # Its AR_all is the recall at the first cap.
            usual = self.lvis_style or params.maxDets == [1, 10, 100]
            names = ["all", "second", "third"] if usual else params.maxDets
            del found["AR_all"]
            found |= {
                f"AR_{n}": Line("recall", m) for n, m in zip(names, params.maxDets, strict=False)
            }
        values = {name: self._mean(line) for name, line in found.items()}
        for letter in "rcf" if self.lvis_style else "":
            classes = [self.cocoGt.cats[key].get("frequency") == letter for key in params.catIds]
            values[f"AP{letter}"] = self._mean(Line("precision", cap), classes)
        return values

    def _columns(self) -> tuple[Columns, Columns]:
        truth, found = super()._columns()
        if not self.lvis_style:
            return truth, found
        images = self.cocoGt.loadImgs(self.params.imgIds)
        absent, incomplete = (
            cells_of([image.get(key, ()) for image in images], self.params.catIds)
            for key in ("neg_category_ids", "not_exhaustive_category_ids")
        )
        return truth, replace(found, side=federated(truth.side, found.side, absent, incomplete))

    def _lines(self) -> list[Line]:
        if self.params.iouType == "keypoints":
            return super()._lines()
        caps, sizes = self.params.maxDets, self.params.areaRngLbl[1:]
        return [
            *(Line("precision", caps[-1], threshold) for threshold in (None, 0.5, 0.75)),
            *(Line("precision", caps[-1], None, size) for size in sizes),
            *(Line("recall", cap) for cap in caps),
            *(Line("recall", caps[-1], None, size) for size in sizes),
        ]

    def _print(self, text: str) -> None:
        if self.print_function:
            self.print_function(text)
