"""Whole processes: start-up, and default runs with their intervals and printed tables."""

from functools import partial

from benchmarks import detection, semantic
from benchmarks.harness import THREADS, Row, as_command


def python(*arguments):
    return as_command(lambda: arguments)


def ioukit(task, *options):
    def line(reference, prediction, *_):
        return ["-m", "ioukit", task, reference, prediction, "--threads", THREADS, *options]

    return as_command(line)


def script(code):
    """What a peer's user would run. The code finds the two paths in `paths`."""
    start = "import sys, pathlib; paths = list(map(pathlib.Path, sys.argv[1:]))"
    return as_command(lambda *inputs: ["-c", f"{start}; {code}", *inputs[:2]])


def plate(workloads):
    return tuple(workloads.folder("instance") / "plate" / side for side in semantic.SIDES)


_MONAI = (
    "from benchmarks import semantic as s; import nibabel, numpy; "
    "scans = [numpy.asanyarray(nibabel.load(path).dataobj) for path in paths]; "
    "s.bincount_dice()(*scans); s.monai_distances()(*scans)"
)
_PILLOW = "from benchmarks import semantic; semantic.pillow_miou()(*paths)"
_STARDIST = (
    "from benchmarks import instance; import tifffile; instance.stardist()"
    "(*([tifffile.imread(file) for file in sorted(path.iterdir())] for path in paths))"
)
_ULTRAFAST = (
    "from ultrafast_pycocotools import COCO, COCOeval; truth = COCO(str(paths[0])); "
    "run = COCOeval(truth, truth.loadRes(str(paths[1])), '{}'); "
    "run.evaluate(); run.accumulate(); run.summarize()"
)


def _detection(title, kind):
    shape = "--shape", detection.SHAPES[kind]
    contenders = {
        "ioukit": ioukit("detection", *shape),
        "with `--errors`": ioukit("detection", *shape, "--errors"),
        "ultrafast-pycocotools": script(_ULTRAFAST.format(kind)),
    }
    return Row(title, partial(detection.inputs, kind=kind), contenders, needs=(("detection", 1),))


ROWS = {
    "command-start": Row(
        "Start-up",
        lambda workloads: (),
        {
            "`import ioukit`": python("-c", "import ioukit"),
            "`ioukit --help`": python("-m", "ioukit", "--help"),
            "`ioukit semantic --help`": python("-m", "ioukit", "semantic", "--help"),
            "`import numpy`": python("-c", "import numpy"),
        },
        threaded=False,
    ),
    "command-scan": Row(
        "`semantic`, the scan of 40 organs",
        semantic.scan_paths,
        {"ioukit": ioukit("semantic"), "nibabel, NumPy and MONAI": script(_MONAI)},
        needs=semantic.NEEDS,
    ),
    "command-street": Row(
        "`semantic`, 100 PNG pairs",
        semantic.street_folders,
        {"ioukit": ioukit("semantic", "--ignore", 255), "Pillow and bincount": script(_PILLOW)},
        needs=semantic.NEEDS,
    ),
    "command-plate": Row(
        "`instance`, `plate`",
        plate,
        {"ioukit": ioukit("instance"), "tifffile and stardist": script(_STARDIST)},
        needs=(("instance", 1),),
    ),
    "command-boxes": _detection("`detection`, 500,000 boxes", "bbox"),
    "command-masks": _detection("`detection`, 500,000 masks", "segm"),
}
