"""The limits on what a file may hold, checked before anything is allocated."""

import math
import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from ioukit.io.raster import FormatError
from ioukit.types.arrays import Array
from ioukit.types.errors import InputError, OptionError
from ioukit.types.text import dimensions

_VARIABLE = "IOUKIT_MAX_GIGABYTES"
_DEFAULT_GIGABYTES = 32.0
_DEFAULT_CLASSES = 10_000


def _adjusted(variable: str, default: float) -> float:
    try:
        return float(os.environ.get(variable, default))
    except ValueError:
        raise OptionError(f"{variable} must be a number, such as {2 * default:g}.") from None


def require_few_classes(count: int, holder: str) -> None:
    """`holder` is a subject with its verb."""
    limit = _adjusted("IOUKIT_MAX_CLASSES", _DEFAULT_CLASSES)
    if count > limit:
        raise InputError(
            f"{holder} {count:,} different values, and the limit is {limit:,.0f} classes. For one "
            "id an object, use `ioukit instance` or --binary; else raise IOUKIT_MAX_CLASSES."
        )


def require_affordable(shape: Iterable[int], itemsize: int) -> None:
    lengths = [int(length) for length in shape]
    limit = _adjusted(_VARIABLE, _DEFAULT_GIGABYTES)
    gigabytes = math.prod(lengths) * itemsize / 1e9
    if gigabytes > limit:
        raise FormatError(
            f"needs {dimensions(lengths)} pixels, {gigabytes:,.1f} GB, and the limit is "
            f"{limit:g} GB. If that size is right, raise the environment variable {_VARIABLE}."
        )


def require_room(pixels: Array, obstacle: str) -> None:
    """For a chunked array that has to be read whole after all. Measuring it takes copies."""
    gigabytes = pixels.size * pixels.itemsize / 1e9
    limit = _adjusted(_VARIABLE, min(_DEFAULT_GIGABYTES, _memory() / 4e9))
    if gigabytes > limit:
        raise FormatError(
            f"is too large to read whole ({gigabytes:,.3g} GB, against a limit of {limit:.3g}), "
            f"and {obstacle} cannot run in chunks. Do without that, score a coarser --level or a "
            f"part, or, if the memory is there, raise the environment variable {_VARIABLE}."
        )


def _memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_beside(name: str, header: Path) -> Path:
    """The file that a header names for its voxels, which must not lie outside its folder."""
    given = PureWindowsPath(name)  # It knows both kinds of slash, and drives.
    if given.anchor or ".." in given.parts:
        raise FormatError(f"keeps its voxels in {name}. Move that file beside {header.name}.")
    found = header.parent.joinpath(*given.parts)
    if not found.is_file():
        raise FormatError(f"keeps its voxels in {name}, which is not beside it.")
    return found
