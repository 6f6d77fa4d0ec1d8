"""Brings a prediction's images and classes onto the reference's."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ioukit.io import pairing
from ioukit.io.detections.collector import category_order
from ioukit.io.detections.pictures import PICTURE_EXTENSIONS, without_picture_extension
from ioukit.types.arrays import Bools
from ioukit.types.detections import Category, Detections, Image
from ioukit.types.errors import InputError
from ioukit.types.text import counted, listed, natural_order

# The ids that COCO leaves out between 1 and 90; detectors number its 80 classes without them.
_COCO_GAPS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
_COCO_IDS = [number for number in range(1, 91) if number not in _COCO_GAPS]


def named(side: Detections, names: Mapping[int, str]) -> Detections:
    """With names for the classes that have only an id."""
    bare = [found for found in side.categories if found.name is None]
    if side.format == "yolo" and (lacking := [c for c in bare if c.label not in names]) and names:
        raise InputError(
            f"{side.source} uses the class {listed(lacking)}, which the names do not have. They "
            "count from 0."
        )
    categories = [
        found
        if found.name is not None or found.label is None
        else found._replace(name=names.get(found.label))
        for found in side.categories
    ]
    return replace(side, categories=categories)


def with_pictures(reference: Detections, folder: Path) -> Detections:
    """Unless the format lists all images, a picture without annotations has no objects."""
    entries = pairing.list_files(folder, PICTURE_EXTENSIONS)
    if not entries:
        raise InputError(f"--images: {folder} holds no picture.")
    images = list(reference.images)
    places = by_name([entry.name for entry in entries], [_stem(i) for i in images], str(folder))
    if images and max(places) < 0:
        raise InputError(
            f"--images: no picture in {folder} fits the reference. They are "
            f"{listed([e.name for e in entries], 3)}, not {listed([*map(_stem, images)], 3)}."
        )
    for entry, place in zip(entries, places, strict=True):
        if place >= 0:
            images[place] = images[place]._replace(picture=entry.path)
        elif not reference.lists_images:
            images.append(Image(entry.name, picture=entry.path))
    if not reference.lists_images:
        images.sort(key=lambda image: natural_order(image.name))
    return reference.on_images(images)


def on_scans(reference: Detections, scans: Sequence[str]) -> Detections:
    """With those of a list of images that it lacks, which have no objects."""
    known = [_stem(image) for image in reference.images]
    places = by_name(scans, known, "--scans")
    if unlisted := sorted(set(range(len(known))) - set(places)):
        names = listed([known[index] for index in unlisted], 3)
        raise InputError(f"--scans must list every scan, but lacks {names} of {reference.source}.")
    more = [Image(scan) for scan, place in zip(scans, places, strict=True) if place < 0]
    return replace(reference, images=[*reference.images, *more], lists_images=True)


def join_images(
    reference: Detections, prediction: Detections, missing: str
) -> tuple[Detections, list[int], Bools]:
    """Where each predicted image is among the reference's (or -1), and which count as scored."""
    places = _image_places(reference, prediction)
    source, scored = prediction.source, np.ones(len(reference.images), bool)
    used = set(np.flatnonzero(np.bincount(prediction["image"])).tolist())
    unknown = [i for k, i in enumerate(prediction.images) if places[k] < 0 and k in used]
    per_file = prediction.format in ("voc", "labelme", "yolo", "txt")
    if unknown and (not per_file or max(places) < 0):
        raise InputError(_unknown_images(reference, prediction, unknown))
    if unknown:
        prediction = prediction.warned(
            f"{counted(len(unknown), 'prediction')} with no reference went unused: "
            f"{listed([i.source for i in unknown])}.{_background_advice(reference)}"
        )
    met = set(places)
    lacking = [k for k in range(len(scored)) if k not in met] if per_file else []
    if lacking:
        names = listed([_stem(reference.images[k]) for k in lacking])
        shortfall = f"{source} has no prediction for {counted(len(lacking), 'image')}: {names}."
        if missing == "error":
            raise InputError(
                f"{shortfall} If the detector writes no file where it finds nothing, use --missing "
                "empty; --missing skip leaves such an image out."
            )
        scored[lacking] = missing == "empty"
        outcome = "scored as empty" if missing == "empty" else "left out of its scores"
        prediction = prediction.warned(f"{shortfall} Such an image is {outcome}.")
    return prediction, places, scored


def _background_advice(reference: Detections) -> str:
    if reference.lists_images:
        return ""
    return " If those images have no objects, give --images, so that their detections count."


def _unknown_images(reference: Detections, prediction: Detections, unknown: list[Image]) -> str:
    ours = [
        image.name + (f" ({image.file})" if image.file else "") for image in reference.images[:3]
    ]
    return (
        f"{prediction.source} has detections for {counted(len(unknown), 'unknown image')}: "
        f"{listed([image.file or image.name for image in unknown], 3)}. The reference has "
        f"{listed(ours)}{', and more' * (len(reference.images) > 3)}. Are both of the same split, "
        f"and do they name images alike?{_background_advice(reference)}"
    )


def _stem(image: Image) -> str:
    return without_picture_extension(image.file) if image.file else image.name


def _image_places(reference: Detections, prediction: Detections) -> list[int]:
    ours, theirs = reference.images, prediction.images
    one_file_each = len(ours) == len(theirs) == 1 and ours[0].source and theirs[0].source
    if reference.by_position or prediction.by_position or (one_file_each and _is_file(prediction)):
        if len(ours) == len(theirs) and prediction.format != "coco":
            return list(range(len(ours)))
        if prediction.by_position:
            raise InputError(
                f"{reference.source} has {counted(len(ours), 'image')} and {prediction.source} "
                f"{len(theirs):,}. Give a dictionary for each, empty ones too, or an image_id."
            )
    position = {image.name: index for index, image in enumerate(ours)}
    by_id = [position.get(image.name, -1) for image in theirs]
    filed = [any(image.file for image in side) for side in (ours, theirs)]
    only_ids = not filed[1] and (prediction.format in ("coco", "arrays") or not filed[0])
    if only_ids and -1 not in by_id:
        return by_id
    # The names of files say more than ids, which each export numbers anew.
    by_file = by_name([*map(_stem, theirs)], [*map(_stem, ours)], prediction.source)
    return by_file if all(filed) or by_file.count(-1) <= by_id.count(-1) else by_id


def _is_file(side: Detections) -> bool:
    return str(side.images[0].source) == side.source


def by_name(names: Sequence[str], known: Sequence[str], source: str) -> list[int]:
    """Each name's place among the known ones, by ever looser forms, or -1."""
    places = [-1] * len(names)
    taken: set[int] = set()
    forms: list[Callable[[str], str]] = [str, *pairing.NAME_FORMS, _without_zeros]
    for form in forms:
        waiting = [k for k, place in enumerate(places) if place < 0]
        index = defaultdict(list)
        for place, name in enumerate(known if waiting else ()):
            if place not in taken:
                index[form(name)].append(place)
        for k in waiting:
            found = index.get(form(names[k]), [])
            if len(found) > 1 or taken.intersection(found):
                rivals = [known[place] for place in found]
                raise InputError(
                    f"{source}: '{names[k]}' does not pair one to one with {listed(rivals)}. Give "
                    "each image one name of its own, with its folder if need be."
                )
            places[k] = found[0] if found else -1
            taken.update(found)
    return places


def _without_zeros(name: str) -> str:
    """Ultralytics makes a number of a name such as 000123, and so does a spreadsheet."""
    last = name.rpartition("/")[2]
    return last.lstrip("0") if last.isdecimal() else name


def shifted(reference: Detections, prediction: Detections, offset: int | None) -> Detections:
    """With the ids that the user, or Ultralytics' way of numbering, says that the classes have."""
    labels = [c.label for c in prediction.categories if c.label is not None]
    new = {label: label + (offset or 0) for label in labels}
    results = prediction.format == "coco" and not prediction.lists_categories
    if offset is None and reference.format == "yolo" and results and min(labels, default=0) > 0:
        count = max((c.label or 0 for c in reference.categories), default=0) + 1
        gapped = count == len(_COCO_IDS) and max(labels) > count and set(labels) <= set(_COCO_IDS)
        new = {label: _COCO_IDS.index(label) if gapped else label - 1 for label in labels}
        if max(labels) < count:
            prediction = prediction.warned(
                f"{prediction.source} has no category_id 0, so it was read as counting from 1, as "
                "Ultralytics does. If its ids are those of the labels, use --class-offset 0."
            )
    categories = [
        c if c.label is None else c._replace(label=new[c.label]) for c in prediction.categories
    ]
    return replace(prediction, categories=categories)


def join_categories(
    reference: Detections, predictions: Sequence[Detections]
) -> tuple[list[Category], list[list[int]]]:
    """All classes, and where each side's are among them: -1 if the reference rules one out."""
    own = _distinct(reference)
    partners = [_partners(reference, own, prediction) for prediction in predictions]
    extra = {c for side in partners for c in side} - set(own)
    known = own if reference.lists_categories else sorted({*own, *extra}, key=category_order)
    position = {category: index for index, category in enumerate(known)}
    return known, [[position.get(c, -1) for c in side] for side in [own, *partners]]


def _distinct(side: Detections) -> list[Category]:
    names = [c.name for c in side.categories if c.label is None]
    if len(set(names)) < len(names):
        raise InputError(f"{side.source} has two categories of one name and no numeric id.")
    return list(side.categories)


def _partners(reference: Detections, own: list[Category], side: Detections) -> list[Category]:
    """For each of a prediction's classes the reference's, or else one that is new."""
    by_label: dict[int | None, Category] = {c.label: c for c in own if c.label is not None}
    namesakes_of: dict[str, list[Category]] = defaultdict(list)
    for category in own:
        for form in {category.name, (category.name or "").strip().casefold()} - {None, ""}:
            namesakes_of[str(form)].append(category)
    namesakes = [
        namesakes_of.get(c.name or "") or namesakes_of.get((c.name or "").strip().casefold(), [])
        for c in side.categories
    ]
    if any(namesakes):
        return [
            _namesake(c, found, side) for c, found in zip(side.categories, namesakes, strict=True)
        ]
    if by_label and all(c.label is not None for c in side.categories):
        return [by_label.get(c.label, c) for c in side.categories]
    if not own or not len(side):
        return list(side.categories)
    raise InputError(
        f"no class of {side.source} is one of the reference's: it has "
        f"{listed(side.categories, 4)}, and {reference.source} has {listed(own, 4)}. Give --names "
        "FILE to name numbered classes."
    )


def _namesake(category: Category, found: list[Category], side: Detections) -> Category:
    if len(found) > 1:  # Roboflow lists a parent class, which may have its child's name.
        found = [c for c in found if c.label == category.label] or found
    if len(found) > 1:
        raise InputError(
            f"{side.source} has the class '{category}', and the reference has several of that "
            f"name: {listed([c.label for c in found])}. Rename one."
        )
    return found[0] if found else Category(None, str(category))
