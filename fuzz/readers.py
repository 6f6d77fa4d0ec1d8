"""Fuzzes the readers that are written in Python. Whatever the bytes, they may only be refused.

With atheris: python -m fuzz.readers tables|annotations|images [libFuzzer's options]
The tests run a short seeded pass without it.
"""

import contextlib
import io
import json
import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

MASK = np.pad(np.ones((2, 2), np.uint8), 1)
TRUTH = {
    "images": [{"id": 1, "file_name": "a.png", "height": 4, "width": 4}],
    "categories": [{"id": 0, "name": "a"}],
    "annotations": [
        {
            "id": 1,
            "image_id": 1,
            "category_id": 0,
            "bbox": [1, 1, 2, 2],
            "segmentation": [[1, 1, 3, 1, 3, 3]],
        }
    ],
}
RESULT = {
    **TRUTH["annotations"][0],
    "score": 0.5,
    "segmentation": {"size": [4, 4], "counts": "52203"},
}
RING = [[1, 1], [3, 1], [3, 3], [1, 3]]
SHAPES = [
    {"label": "a", "points": RING, "score": 1, "shape_type": kind} for kind in ("polygon", "circle")
]
FEATURE = {
    "geometry": {"type": "Polygon", "coordinates": [RING]},
    "properties": {"classification": {"name": "a"}},
}
VOC = (
    "<annotation><object><name>a</name><score>1</score><bndbox><xmin>1</xmin><ymin>1</ymin>"
    "<xmax>3</xmax><ymax>3</ymax></bndbox></object></annotation>"
)
CVAT = (
    '<annotations><image name="a.png" width="4" height="4">'
    '<box label="a" score="1" xtl="1" ytl="1" xbr="3" ybr="3" rotation="9"/>'
    '<mask label="a" score="1" rle="0, 4" left="1" top="1" width="2" height="2"/>'
    "</image></annotations>"
)
METAIMAGE = (
    b"DimSize = 4 4\nElementSpacing = 1 1\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
)
NRRD = b"NRRD0004\ntype: uchar\ndimension: 2\nsizes: 4 4\nencoding: raw\nSegment0_Name:=a\n\n"


def _npy(value):
    file = io.BytesIO()
    np.save(file, value)
    return file.getvalue()


def _nifti():
    import nibabel

    return nibabel.Nifti1Image(MASK, np.eye(4)).to_bytes()


def targets():
    """By group: a file's name, a sound content, and what is done with the file."""
    from ioukit import evaluate_curve, evaluate_detection, evaluate_froc, evaluate_semantic

    plain = {"quiet": True, "resamples": 0, "threads": 1}

    def option(name, **more):
        return lambda path: evaluate_semantic(
            {"a": MASK}, {"a": MASK}, **{name: path}, **more, **plain
        )

    def predicted(path, shape="box"):
        return evaluate_detection(TRUTH, path, shape=shape, metrics="ar", **plain)

    def masks(path):
        return predicted(path, "mask")

    def image(path):
        return evaluate_semantic(path, path, metrics="iou", **plain)

    lesions = {"scan": ["a"], "x": [1], "y": [1], "diameter": [2]}
    return {
        "tables": [
            ("a.csv", "Study\ncase;site\na;1,5\n", option("meta", by="site")),
            ("a.txt", "id,name\n0,back\n1,a\n", option("names")),
            ("a.json", '{"labels": {"background": 0, "a": 1, "b": [1, 2]}}', option("names")),
            ("a.txt", "back:0,0,0::\n1 a #ff0000\n", option("colours")),
            ("a.csv", "depth,a\n0,1.5\n1,2\n2,4\n", lambda p: evaluate_curve(p, p, **plain)),
            ("a.csv", "scan,x,y,score\na,1,1,0.5\n", lambda p: evaluate_froc(lesions, p, **plain)),
        ],
        "annotations": [
            (
                "a.json",
                json.dumps(TRUTH),
                lambda p: evaluate_detection(p, [RESULT], shape="mask", **plain),
            ),
            ("a.json", json.dumps([RESULT]), masks),
            ("a.json", json.dumps({"imageHeight": 4, "imageWidth": 4, "shapes": SHAPES}), masks),
            ("a.xml", VOC, predicted),
            ("a.xml", CVAT, masks),
            ("a.txt", "0 0.5 0.5 0.5 0.5 0.9\n0 0.1 0.1 0.9 0.1 0.9 0.9 0.8\n", predicted),
            ("a.txt", "a 0.9 1 1 3 3 difficult\n", predicted),
            ("a.csv", "image,class,x1,y1,x2,y2,score\na.png,a,1,1,3,3,0.5\n", predicted),
        ],
        "images": [
            ("a.mha", METAIMAGE + MASK.tobytes(), image),
            ("a.nrrd", NRRD + MASK.tobytes(), image),
            ("a.nii", _nifti(), image),
            ("a.npy", _npy({"masks": MASK, "flows": [np.float32(1)]}), image),
            ("a.geojson", json.dumps([FEATURE]), image),
        ],
    }


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def attempt(target, data, folder):
    from ioukit import IoukitError

    name, _, use = target
    (folder / name).write_bytes(data)
    with contextlib.suppress(IoukitError), warnings.catch_warnings(action="ignore"):
        use(folder / name)


def main():
    import atheris

    os.environ["IOUKIT_MAX_GIGABYTES"] = "0.01"
    with atheris.instrument_imports(include=["ioukit"]):
        group = targets()[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        corpus.mkdir()
        for index, (_, content, _) in enumerate(group):  # The first byte chooses the reader.
            (corpus / str(index)).write_bytes(bytes([index]) + as_bytes(content))
        atheris.Setup(
            [sys.argv[0], *sys.argv[2:], str(corpus)],
            lambda data: attempt(group[sum(data[:1]) % len(group)], data[1:], Path(scratch)),
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
