"""Takes one array out of a pickle, such as Cellpose's `_seg.npy`, without running anything of it.

Not even NumPy's own constructors are called, since crafted arguments can make them read any
memory. Each is replaced by a record of its arguments, from which only plain numbers are built.
"""

import io
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from ioukit.io.raster import FormatError
from ioukit.types.arrays import Array

_NUMPY = re.compile(r"numpy(\._?core\.(multiarray|numeric))?")
_ADMITTED = ("_reconstruct", "ndarray", "dtype", "scalar", "_frombuffer")
_MOST_OPCODES = 1 << 22  # far more than any file of masks has


class _Call:
    """A call that was not made."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.state = arguments, ()

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if _NUMPY.fullmatch(module) and name in _ADMITTED:
            return type(name, (_Call,), {})  # A new class, as a pickle can set its attributes.
        raise FormatError(
            f"holds a pickled {module[:40]}.{name[:40]}, which could run code when loaded. Save "
            "the labels as a plain array; for Cellpose, use its _cp_masks.png or .tif files."
        )


def array_under(key: str, data: bytes) -> Array:
    """From a dictionary that `np.save` has wrapped in an array."""
    for count, (opcode, argument, _) in enumerate(pickletools.genops(data)):
        # The unpickler would allocate its memo up to any index that it is given.
        if count > _MOST_OPCODES or ("PUT" in opcode.name and int(argument or 0) > count):
            raise ValueError("its pickle is malformed")
    wrapper = _Unpickler(io.BytesIO(data)).load()
    try:
        (content,) = wrapper.state[-1]
        return _built(content[key])
    except (AttributeError, LookupError, TypeError, ValueError):
        raise FormatError(
            f"holds pickled Python objects, but no array '{key}' as Cellpose saves it. Save the "
            "labels as a plain array."
        ) from None


def _built(call: _Call) -> Array:
    if call.state:
        _, shape, described, fortran, data = call.state
    else:
        data, described, shape, order = call.arguments
        fortran = order == "F"
    name = described.state[1] + described.arguments[0]
    if not re.fullmatch(r"[<>|=][biuf][1248]", name):
        raise TypeError(name)
    return np.frombuffer(data, name).reshape(shape, order="F" if fortran else "C")
