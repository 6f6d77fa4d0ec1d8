"""One reader a format, found by the file's extension and imported only when needed."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ioukit.io.raster import Choice, FormatError, Raster
from ioukit.types.chunked import NotInChunksError
from ioukit.types.errors import InputError, IoukitError

_READERS = {
    **dict.fromkeys((".png", ".bmp", ".gif", ".jpg", ".jpeg"), "picture"),
    **dict.fromkeys((".ome.tif", ".ome.tiff", ".tif", ".tiff"), "tiff"),
    **dict.fromkeys((".nii.gz", ".nii"), "nifti"),
    **dict.fromkeys((".seg.nrrd", ".nrrd", ".nhdr"), "nrrd"),
    **dict.fromkeys((".mha", ".mhd"), "metaimage"),
    ".dcm": "dicom",
    ".npy": "npy",
    **dict.fromkeys((".npz", ".h5", ".hdf5", ".hdf"), "archives"),
    **dict.fromkeys((".geojson", ".roi", ".zip"), "drawings"),
    **dict.fromkeys((".ome.zarr", ".zarr", ".ome.zarr.zip", ".zarr.zip"), "zarr"),
}
_TAKE_A_CHOICE = ("archives", "npy", "tiff", "zarr")
_ZARR_HEADERS = ("zarr.json", ".zarray", ".zgroup")

RASTER_EXTENSIONS = tuple(_READERS)


def extension(name: str, known: tuple[str, ...] = RASTER_EXTENSIONS) -> str:
    """The longest known extension that ends a file's name, in lower case; else nothing."""
    lower = name.lower()
    return max((ending for ending in known if lower.endswith(ending)), key=len, default="")


def is_scan(path: Path) -> bool:
    return _READERS.get(extension(path.name)) in ("nifti", "nrrd", "metaimage", "dicom")


def is_zarr_folder(path: Path) -> bool:
    return any(os.path.isfile(path / name) for name in _ZARR_HEADERS)  # noqa: PTH113


def may_be_chunked(path: Path) -> bool:
    return _reader_of(path) in _TAKE_A_CHOICE


def read_raster(path: Path, choice: Choice | None = None) -> Raster:
    """Read any supported file, or refuse it in one message."""
    module, choice = _reader_of(path), choice or Choice()
    if module is None:
        raise InputError(
            f"{path} is in no format that ioukit reads. Save it as, say, PNG, TIFF or NIfTI."
        )
    reader = importlib.import_module(f"{__name__}.{module}")
    with refusing(path):
        if module not in ("tiff", "zarr"):
            choice.level_among(1)
        raster: Raster = (
            reader.read(path, choice) if module in _TAKE_A_CHOICE else reader.read(path)
        )
    return raster


def _reader_of(path: Path) -> str | None:
    """A Zarr group within another has no extension."""
    return _READERS.get(extension(path.name)) or ("zarr" if is_zarr_folder(path) else None)


@contextmanager
def refusing(path: Path | str) -> Iterator[None]:
    """Turns whatever a reader raises into one message."""
    try:
        yield
    except (IoukitError, NotInChunksError):
        raise
    except FormatError as error:
        raise InputError(f"{path} {error}") from error
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"{path} declares an image that does not fit in memory.") from error
    except Exception as error:  # Decoders signal a broken file with exceptions of every kind.
        raise InputError(
            f"{path} cannot be read: it is truncated or damaged "
            f"({str(error).strip() or type(error).__name__}). Copy or save it again."
        ) from error
