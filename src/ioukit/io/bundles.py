"""Cases that are spread over several files: one for each class, or one for each slice."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from ioukit.io.geometry import align
from ioukit.io.labels import Reading, decode, fetch
from ioukit.io.layers import packed
from ioukit.io.pairing import Entry, name_forms
from ioukit.io.raster import Raster
from ioukit.types.arrays import Bools
from ioukit.types.case import InMemory
from ioukit.types.errors import InputError
from ioukit.types.label_map import LabelMap
from ioukit.types.notes import inferred
from ioukit.types.text import dimensions, listed

LAYOUTS = ("files", "file-per-class", "folder-per-class", "slices")
_WRAPPERS = ("segmentations", "segmentation", "predictions", "labels", "masks")


@dataclass(frozen=True, slots=True)
class Bundle:
    layout: str
    parts: tuple[Entry, ...]  # named by class or slice, in natural order

    def read(self, reading: Reading) -> Raster:
        notes: list[str] = []
        maps = self._maps(reading, notes)
        first = next(maps)
        if self.layout == "slices":
            return _stacked([first, *maps], notes)
        masks = enumerate((_as_mask(labels) for own in ([first], maps) for labels in own), start=1)
        values = packed(masks, len(self.parts))
        names = tuple(enumerate((part.name for part in self.parts), start=1))
        return Raster(
            values,
            first.geometry,
            -1,
            layered=True,
            names=names,
            named_only=True,
            notes=tuple(notes),
        )

    def _maps(self, reading: Reading, notes: list[str]) -> Iterator[LabelMap]:
        first = None
        for part in self.parts:
            decoded = decode(part.path, fetch(part.path, reading), replace(reading, by_class=False))
            first = first or decoded.labels
            labels, turned = align(first, decoded.labels)
            notes += [note.text for note in (*decoded.notes, *turned) if note.text not in notes]
            yield labels


def _as_mask(labels: LabelMap) -> Bools:
    pixels = labels.layers[0].pixels
    mask: Bools = pixels != 0
    if (top := pixels.max()) > 1 and (mask & (pixels != top)).any():
        raise InputError(
            f"{labels.source} should be the mask of one class, but holds several values. Move it "
            "out of that folder."
        )
    return mask


def _stacked(maps: Sequence[LabelMap], notes: list[str]) -> Raster:
    planes = [labels.layers[0].pixels.squeeze() for labels in maps]
    if planes[0].ndim != 2:
        raise InputError(
            f"{maps[0].source} has shape {dimensions(planes[0].shape)}, and is no slice."
        )
    text = "the files were stacked as slices, in the order of the numbers in their names."
    return Raster(np.stack(planes), notes=(*notes, inferred("slices", text)))


def bundled(folder: Path, entries: Sequence[Entry], layout: str) -> dict[str, InMemory]:
    """By case. Files that lie in the folder itself are the classes or slices of one case."""
    cases: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        *above, last = PurePosixPath(entry.name).parts
        if layout == "folder-per-class" and not above:
            raise InputError(f"{entry.path} lies in no class's folder. Move it, or drop --layout.")
        if layout == "folder-per-class":
            cases["/".join([*above[1:], last])].append(Entry(above[0], entry.path))
        else:
            above = above[:-1] if above and above[-1].lower() in _WRAPPERS else above
            cases["/".join(above) or folder.absolute().name].append(Entry(last, entry.path))
    for case, parts in cases.items():
        _require_complete(case, parts, layout)
    return {
        case: InMemory(Bundle(layout, tuple(parts)), f"{folder}, case '{case}'")
        for case, parts in cases.items()
    }


def _require_complete(case: str, parts: Sequence[Entry], layout: str) -> None:
    if len({part.name for part in parts}) < len(parts):
        raise InputError(
            f"the case '{case}' has two files of one name: {listed([p.path for p in parts])}."
        )
    numbers = [_number(part.name) for part in parts]
    if layout == "slices" and (None in numbers or len(set(np.diff(np.array(numbers)))) > 1):
        raise InputError(
            f"the slices of '{case}' are not numbered evenly: "
            f"{listed([p.name for p in parts], 8)}. Is one missing, or is another file among them?"
        )


def _number(name: str) -> int | None:
    found = re.findall(r"[0-9]{1,18}", name)
    return int(found[-1]) if found else None


def layout_against(entries: Sequence[Entry], cases: Sequence[str]) -> str:
    """Folders that are named as the other side's files are cases. What do they hold?"""
    wanted = {name_forms(case)[-1] for case in cases}
    paths = [PurePosixPath(entry.name) for entry in entries]
    folders = [
        next((p for p in reversed(path.parts[:-1]) if p.lower() not in _WRAPPERS), "")
        for path in paths
    ]
    inside = sum(name_forms(folder)[-1] in wanted for folder in folders if folder)
    if inside <= len(set(folders)) or any(
        name_forms(entry.name)[-1] in wanted for entry in entries
    ):
        return "files"
    patterns = {
        (folder, re.sub(r"[0-9]+", "", path.name))
        for folder, path in zip(folders, paths, strict=True)
    }
    return "slices" if len(patterns) == len(set(folders)) else "file-per-class"


def looks_bundled(names: Sequence[str]) -> bool:
    """Whether folder after folder holds the same few words, as TotalSegmentator's do."""
    folders: dict[str, set[str]] = defaultdict(set)
    for folder, _, last in (name.rpartition("/") for name in names):
        folders[folder].add(last)
    first, *others = folders.values()
    worded = sum(not re.search(r"[0-9]", name) for name in first)
    return bool(others) and worded > 2 and all(len(first & own) > len(first) / 2 for own in others)
