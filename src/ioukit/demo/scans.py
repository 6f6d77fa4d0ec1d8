"""Abdominal scans from two scanners. The baseline loses small tumours and leaves far islands."""

from pathlib import Path

import nibabel
import numpy as np

from ioukit.demo.noise import smooth_noise
from ioukit.types.arrays import Array, Floats

MODELS = ("baseline", "improved")

_CASES = 12
_SHAPE = (96, 72, 30)
_SPACING = (2.5, 2.5, 5.0)
_LIVER, _TUMOUR = 1, 6
# Centre and radii in millimetres, in the order of the labels.
_ORGANS = {
    "liver": ((68, 98, 92), (52, 58, 44)),
    "spleen": ((196, 70, 100), (22, 34, 32)),
    "kidney": ((172, 48, 42), (20, 22, 34)),
    "pancreas": ((150, 104, 66), (42, 13, 12)),
    "aorta": ((132, 62, 75), (11, 11, 400)),
    "tumour": ((62, 102, 94), (10, 10, 10)),
}
# How far each model's surfaces stray, in millimetres, on each scanner.
_STRAY = {"baseline": {"A": 1.9, "B": 3.2}, "improved": {"A": 1.4, "B": 1.7}}


def draw(folder: Path) -> None:
    rng = np.random.default_rng(7)
    scanners = {f"patient_{k + 1:02}": "AAB"[k % 3] for k in range(_CASES)}
    for index, (case, scanner) in enumerate(scanners.items()):
        depths = _anatomy(rng, has_tumour=index % 4 != 3)
        _save(_labels(depths, 0.0), folder / "reference" / case)
        for model in MODELS:
            labels = _labels(
                depths, _STRAY[model][scanner] * smooth_noise(rng, _SHAPE, (3, 3, 1.5))
            )
            if model == "baseline" and index % 6 == 2:
                labels[labels == _TUMOUR] = _LIVER
            if model == "baseline" and index % 5 == 1:
                labels[80:84, 58:62, 3:5] = _LIVER
            _save(labels, folder / model / case)
    (folder / "names.txt").write_text("\n".join(["background", *_ORGANS]) + "\n")
    rows = [f"{case},{scanner}\n" for case, scanner in scanners.items()]
    (folder / "cases.csv").write_text("case,scanner\n" + "".join(rows))


def _anatomy(rng: np.random.Generator, has_tumour: bool) -> list[Floats]:
    """For each organ, roughly how many millimetres each voxel lies inside it."""
    axes = np.ix_(*(np.arange(n) * step for n, step in zip(_SHAPE, _SPACING, strict=True)))
    lumps = smooth_noise(rng, _SHAPE, (7, 7, 4))
    depths = []
    for centre, radii in list(_ORGANS.values())[: None if has_tumour else -1]:
        place, size = centre + rng.normal(0, 3, 3), radii * rng.uniform(0.85, 1.15, 3)
        reach = np.sqrt(sum(((axes[k] - place[k]) / size[k]) ** 2 for k in range(3)))
        depths.append((1 - reach + 0.07 * lumps) * size.min())
    return depths


def _labels(depths: list[Floats], stray: Floats | float) -> Array:
    labels = np.zeros(_SHAPE, np.uint8)
    for label, depth in enumerate(depths, start=1):
        labels[depth + stray > 0] = label
    return labels


def _save(labels: Array, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    affine = np.diag([*_SPACING, 1]) * [-1, 1, 1, 1]  # The first axis runs to the patient's left.
    nibabel.Nifti1Image(labels, affine).to_filename(stem.with_suffix(".nii.gz"))
