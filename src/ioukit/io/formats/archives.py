"""Files that may hold several arrays: NPZ and HDF5."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ioukit.io.formats.limits import require_affordable
from ioukit.io.formats.npy import read_array
from ioukit.io.raster import FormatError, Raster
from ioukit.types.errors import import_extra
from ioukit.types.label_map import Geometry
from ioukit.types.text import listed


def read(path: Path, array: str | None = None) -> Raster:
    return _npz(path, array) if path.suffix.lower() == ".npz" else _hdf5(path, array)


def _chosen(names: Sequence[str], wanted: str | None) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is not None and wanted.strip("/") in names:
        return wanted.strip("/")
    lacks = f"no array '{wanted}', only" if wanted else "several arrays:" if names else "no image:"
    raise FormatError(f"holds {lacks} {listed(names, 8) or 'nothing'}. Choose one with --array.")


def _npz(path: Path, wanted: str | None) -> Raster:
    with zipfile.ZipFile(path) as archive:
        members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
        member = members[_chosen(list(members), wanted)]
        with archive.open(member) as file:
            return Raster(read_array(file, member.file_size))


def _hdf5(path: Path, wanted: str | None) -> Raster:
    h5py = import_extra("h5py", "microscopy", f"reading {path}")
    images: dict[str, Any] = {}

    def note(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.ndim > 1:
            images[name] = item

    with h5py.File(path, "r") as file:
        file.visititems(note)  # It follows no link to another file.
        data = images[_chosen(list(images), wanted)]
        if data.external or data.is_virtual:
            raise FormatError("keeps its pixels in other files. Save them in this one.")
        require_affordable(data.shape, data.dtype.itemsize)
        values, steps = data[()], np.ravel(data.attrs.get("element_size_um", ()))  # as in Fiji
    if len(steps) < values.ndim:
        return Raster(values)
    return Raster(values, Geometry(tuple(map(float, steps[-values.ndim :])), "µm"))
