"""One reader a format, found by the file's extension and imported only when needed."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ioukit.io.raster import FormatError, Raster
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
}
# Files that hold labels but have no reader. They take part in pairing, so that they are refused
# by name and not reported as missing.
_UNREAD = (".zarr",)

RASTER_EXTENSIONS = (*_READERS, *_UNREAD)


def extension(name: str, known: tuple[str, ...] = RASTER_EXTENSIONS) -> str:
    """The longest known extension that ends a file's name, in lower case; else nothing."""
    lower = name.lower()
    return max((ending for ending in known if lower.endswith(ending)), key=len, default="")


def is_scan(path: Path) -> bool:
    return _READERS.get(extension(path.name)) in ("nifti", "nrrd", "metaimage", "dicom")


def read_raster(path: Path, array: str | None = None) -> Raster:
    """Read any supported file, or refuse it in one message. `array` chooses in an archive."""
    module = _READERS.get(extension(path.name))
    if module is None:
        raise InputError(
            f"{path} is in no format that ioukit reads. Save it as, say, PNG, TIFF or NIfTI."
        )
    reader = importlib.import_module(f"{__name__}.{module}")
    with refusing(path):
        raster: Raster = reader.read(path, array) if module == "archives" else reader.read(path)
    return raster


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Turns whatever a reader raises into one message."""
    try:
        yield
    except IoukitError:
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
