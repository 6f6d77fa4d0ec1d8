"""Answers to the names of pycocotools and faster-coco-eval, within this process."""

import importlib.util
import sys
from collections.abc import Iterator
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from ioukit.types.errors import IoukitError

# The versions whose behaviour is followed. Frameworks check them before they import.
_VERSIONS = {"pycocotools": "2.0.11", "faster_coco_eval": "1.8.1"}


def install() -> None:
    """Make `import pycocotools` and `import faster_coco_eval` give this package.

    Nothing on disk changes. Call it before anything imports either.
    """
    if any(isinstance(finder, _Requirements) for finder in sys.meta_path):
        return
    if early := [name for name in _VERSIONS if name in sys.modules]:
        raise IoukitError(
            f"{early[0]} is already imported, and whatever imported it would keep using it. Call "
            "ioukit.compat.install() before the other imports."
        )
    own = {n: importlib.import_module(f"ioukit.compat.{n}") for n in ("coco", "cocoeval", "mask")}
    faster = importlib.import_module("ioukit.compat.faster")
    _package("pycocotools", **own, _mask=own["mask"])
    core = _package("faster_coco_eval.core", **own, faster_eval_api=faster)
    classes = {"COCO": own["coco"].COCO, "COCOeval_faster": faster.COCOeval_faster}
    more = {"init_as_pycocotools": install, "__version__": _VERSIONS["faster_coco_eval"]}
    _package("faster_coco_eval", core=core, mask=own["mask"], **classes, **more)
    sys.meta_path.insert(0, _Requirements())


def _package(name: str, **members: Any) -> ModuleType:
    package = sys.modules[name] = importlib.util.module_from_spec(
        ModuleSpec(name, None, is_package=True)
    )
    vars(package).update(members)
    sys.modules.update({f"{name}.{k}": v for k, v in members.items() if isinstance(v, ModuleType)})
    return package


class _Requirement(metadata.Distribution):
    def __init__(self, name: str) -> None:
        self._text = f"Metadata-Version: 2.1\nName: {name}\nVersion: {_VERSIONS[name]}\n"

    def read_text(self, filename: str) -> str | None:
        return self._text if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Path:
        return Path(__file__).parent / str(path)


class _Requirements(metadata.DistributionFinder):
    def find_spec(self, *_: Any, **__: Any) -> None:
        return None

    def find_distributions(
        self, context: metadata.DistributionFinder.Context | None = None
    ) -> Iterator[metadata.Distribution]:
        name = ((context and context.name) or "").lower().replace("-", "_")
        if name in _VERSIONS:
            yield _Requirement(name)
