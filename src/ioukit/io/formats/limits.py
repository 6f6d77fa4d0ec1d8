"""The limit on what one file may unpack to, checked before anything is allocated."""

import math
import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from ioukit.io.raster import FormatError
from ioukit.types.errors import OptionError
from ioukit.types.text import dimensions

_VARIABLE = "IOUKIT_MAX_GIGABYTES"
_DEFAULT_GIGABYTES = 32.0


def require_affordable(shape: Iterable[int], itemsize: int) -> None:
    lengths = [int(length) for length in shape]
    try:
        limit = float(os.environ.get(_VARIABLE, _DEFAULT_GIGABYTES))
    except ValueError:
        raise OptionError(f"{_VARIABLE} must be a number, such as 64.") from None
    gigabytes = math.prod(lengths) * itemsize / 1e9
    if gigabytes > limit:
        raise FormatError(
            f"needs {dimensions(lengths)} pixels, {gigabytes:,.1f} GB, and the limit is "
            f"{limit:g} GB. If that size is right, raise the environment variable {_VARIABLE}."
        )


def require_beside(name: str, header: Path) -> Path:
    """The file that a header names for its voxels, which must not lie outside its folder."""
    given = PureWindowsPath(name)  # It knows both kinds of slash, and drives.
    if given.anchor or ".." in given.parts:
        raise FormatError(f"keeps its voxels in {name}. Move that file beside {header.name}.")
    found = header.parent.joinpath(*given.parts)
    if not found.is_file():
        raise FormatError(f"keeps its voxels in {name}, which is not beside it.")
    return found
