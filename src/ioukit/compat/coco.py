"""`pycocotools.coco`. A file's annotations stay columns until a caller asks for dictionaries."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ioukit.compat import mask as maskUtils
from ioukit.io.detections.json_document import Document, read_document
from ioukit.io.sources import is_path
from ioukit.measure.parallel import usable_cores
from ioukit.types.arrays import Array
from ioukit.types.errors import InputError
from ioukit.types.text import listed

Entry = dict[str, Any]
_ON_DEMAND = ("dataset", "anns", "imgToAnns", "catToImgs")


class ForeignResultsError(InputError, AssertionError):
    """Callers of pycocotools catch its assertion."""


class NoResultsError(InputError, IndexError):
    """Callers of pycocotools catch its IndexError, to report an empty run."""


class COCO:
    """A data set, or results. Its dictionaries are real, and may be edited or replaced."""

    dataset: Entry
    anns: dict[Any, Entry]
    imgToAnns: defaultdict[Any, list[Entry]]
    catToImgs: defaultdict[Any, list[Any]]

    # Where the constructor is bypassed, as by unpickling an older object, these hold.
    _document: Document | None = None
    _header: Entry
    _sized_by: str | None = None  # for results, the key that their areas come from

    def __init__(self, annotation_file: Any = None) -> None:
        self.imgs: dict[Any, Entry] = {}
        self.cats: dict[Any, Entry] = {}
        if is_path(annotation_file):
            document = _read(annotation_file)
            if document.header is None:
                raise ForeignResultsError(f"{annotation_file} is a list. Read results by loadRes.")
            self._document, self._header = document, document.header
        else:
            self.dataset = {} if annotation_file is None else annotation_file
            self._index_annotations(())
        if annotation_file is not None:
            self.createIndex()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in _ON_DEMAND or self._document is None:
                raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
            self._make_dictionaries()
            return vars(self)[name]

    def createIndex(self) -> None:
        listing = self._listing()
        self.imgs = {image["id"]: image for image in listing.get("images", ())}
        self.cats = {category["id"]: category for category in listing.get("categories", ())}
        if "dataset" in vars(self):
            self._index_annotations(self.dataset.get("annotations", ()))

    def info(self) -> None:
        for key, value in self._listing()["info"].items():
            print(f"{key}: {value}")

    def getAnnIds(
        self, imgIds: Any = (), catIds: Any = (), areaRng: Any = (), iscrowd: Any = None
    ) -> list[Any]:
        images, classes = _several(imgIds), set(_several(catIds))
        found = [ann for image in images for ann in self.imgToAnns.get(image, ())]
        found = found if len(images) else self.dataset["annotations"]
        if classes:
            found = [ann for ann in found if ann["category_id"] in classes]
        if len(areaRng):
            found = [ann for ann in found if areaRng[0] < ann["area"] < areaRng[1]]
        return [ann["id"] for ann in found if iscrowd is None or ann["iscrowd"] == iscrowd]

    def getCatIds(self, catNms: Any = (), supNms: Any = (), catIds: Any = ()) -> list[Any]:
        found = self._listing()["categories"]
        for key, given in (("name", catNms), ("supercategory", supNms), ("id", catIds)):
            if len(wanted := _several(given)):
                found = [category for category in found if category[key] in wanted]
        return [category["id"] for category in found]

    def getImgIds(self, imgIds: Any = (), catIds: Any = ()) -> list[Any]:
        """The images that hold all of these classes."""
        chosen = [ids for ids in [_several(imgIds)] if len(ids)]
        chosen += [self.catToImgs[category] for category in _several(catIds)]
        return list(set(chosen[0]).intersection(*map(set, chosen[1:])) if chosen else self.imgs)

    def loadAnns(self, ids: Any = ()) -> list[Entry]:
        return [self.anns[key] for key in _several(ids)]

    def loadCats(self, ids: Any = ()) -> list[Entry]:
        return [self.cats[key] for key in _several(ids)]

    def loadImgs(self, ids: Any = ()) -> list[Entry]:
        return [self.imgs[key] for key in _several(ids)]

    def loadRes(self, resFile: Any) -> "COCO":
        """Results from a path, a list of records, or rows of image, x, y, w, h, score and class."""
        listing, results = self._listing(), COCO()
        header = {
            "info": copy.deepcopy(listing.get("info", {})),
            "images": list(listing["images"]),
            "categories": copy.deepcopy(listing.get("categories", [])),
        }
        if is_path(resFile):
            document = _read(resFile)
            if document.header is None and (sized_by := _sized_by(document)):
                assert document.records is not None
                self._require_own(document.records.ids["image_id"].values)
                for name in _ON_DEMAND:
                    delattr(results, name)
                results._document, results._header, results._sized_by = document, header, sized_by
                results.createIndex()
                return results
            resFile = json.loads(document.text.tobytes())
        records = self.loadNumpyAnnotations(resFile) if isinstance(resFile, np.ndarray) else resFile
        if not isinstance(records, list):
            raise ForeignResultsError("results are a list of records.")
        if not records:
            raise NoResultsError("the results are empty. ioukit.evaluate_detection scores that 0.")
        images = {record["image_id"] for record in records}
        self._require_own(images)
        if "caption" in records[0]:
            header["images"] = [image for image in header["images"] if image["id"] in images]
        results._sized_by = _complete(records)
        results.dataset = {**header, "annotations": records}
        results.createIndex()
        return results

    def loadNumpyAnnotations(self, data: Array) -> list[Entry]:
        if data.shape[1:] != (7,):
            raise InputError("results are rows of image, x, y, width, height, score and class.")
        return [
            {
                "image_id": int(row[0]),
                "bbox": [*row[1:5]],
                "score": row[5],
                "category_id": int(row[6]),
            }
            for row in data
        ]

    def annToRLE(self, ann: Entry) -> Entry:
        image = self.imgs[ann["image_id"]]
        return maskUtils.segmToRle(ann["segmentation"], image["width"], image["height"])

    def annToMask(self, ann: Entry) -> Array:
        return maskUtils.decode(self.annToRLE(ann))

    def showAnns(self, anns: list[Entry], draw_bbox: bool = False) -> None:
        """Draw annotations on matplotlib's current axes, or print captions."""
        from ioukit.compat.drawing import show

        show(self, anns, draw_bbox)

    def _listing(self) -> Entry:
        """The images and categories, without making a dictionary of each annotation."""
        return self.dataset if "dataset" in vars(self) else self._header

    def _untouched(self) -> Document | None:
        """The columns, if nobody can have edited the annotations or changed how they are found."""
        own = all(getattr(type(self), n) is getattr(COCO, n) for n in ("getAnnIds", "loadAnns"))
        return self._document if own and vars(self).keys().isdisjoint(_ON_DEMAND) else None

    def _make_dictionaries(self) -> None:
        assert self._document is not None
        data, assigned = json.loads(self._document.text.tobytes()), dict(vars(self))
        if isinstance(data, list):
            _complete(data)
        if "annotations" in self._header or isinstance(data, list):
            self._header["annotations"] = data if isinstance(data, list) else data["annotations"]
        self.dataset = self._header
        self._index_annotations(self._header.get("annotations", ()))
        vars(self).update(assigned, _document=None)

    def _index_annotations(self, annotations: Iterable[Entry]) -> None:
        self.anns, self.imgToAnns, self.catToImgs = {}, defaultdict(list), defaultdict(list)
        classed = "categories" in self._listing()
        for ann in annotations:
            self.anns[ann["id"]] = ann
            self.imgToAnns[ann["image_id"]].append(ann)
            if classed and "category_id" in ann:
                self.catToImgs[ann["category_id"]].append(ann["image_id"])

    def _require_own(self, images: Iterable[Any]) -> None:
        known = set(self.getImgIds())
        if unknown := [image for image in images if image not in known]:
            raise ForeignResultsError(
                "Results do not correspond to current coco set: it has no image "
                f"{listed([repr(image) for image in unknown], 3)}."
            )


def _read(path: Any) -> Document:
    Path(path).stat()  # Callers expect a FileNotFoundError.
    return read_document(Path(path), usable_cores())


def _several(given: Any) -> Any:
    return given if hasattr(given, "__len__") and not isinstance(given, str) else [given]


def _sized_by(document: Document) -> str | None:
    """pycocotools goes by the first record's keys."""
    records = document.records
    if records is None or records.count == 0 or records.ids["image_id"].codes.min() < 0:
        return None
    has = {key: lists.lengths[0] > 0 for key, lists in records.lists.items()}
    has["segmentation"] = records.outlines is not None and records.outlines.kinds[0] > 0
    return next((key for key in ("bbox", "segmentation", "keypoints") if has.get(key)), None)


def _complete(records: list[Entry]) -> str | None:
    """Add what results lack of an annotation, and give the key that their areas come from."""
    first: Mapping[str, Any] = {} if "caption" in records[0] else records[0]
    key = next((k for k in ("bbox", "segmentation", "keypoints") if len(first.get(k, ()))), None)
    for number, record in enumerate(records, start=1):
        record["id"] = number
        if key == "bbox":
            x, y, w, h = record["bbox"][:4]
            if "segmentation" not in record:
                record["segmentation"] = [[x, y, x, y + h, x + w, y + h, x + w, y]]
            record["area"], record["iscrowd"] = w * h, 0
        elif key == "segmentation":
            record["area"], record["iscrowd"] = maskUtils.area(record["segmentation"]), 0
            if "bbox" not in record:
                record["bbox"] = maskUtils.toBbox(record["segmentation"])
        elif key == "keypoints":
            xs, ys = record["keypoints"][0::3], record["keypoints"][1::3]
            record["bbox"] = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
            record["area"] = record["bbox"][2] * record["bbox"][3]
    return key
