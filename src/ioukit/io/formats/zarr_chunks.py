"""Reads the chunks of a plain Zarr array straight from their files.

Zarr passes every read through one event loop and copies it, which takes about as long as decoding
and does not scale with threads. Shards, filters and other stores are left to it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np

from ioukit.types.arrays import Array
from ioukit.types.blocks import Block, Grid, common, origin_of, relative, shape_of

_CODECS = ("blosc", "gzip", "zlib", "zstd")  # Their streams say all that decoding needs.


@dataclass(frozen=True, slots=True)
class ChunkFiles:
    folder: Path
    metadata: Any
    grid: Grid
    dtype: np.dtype[Any]
    codec: Any  # None for chunks that are not compressed

    @classmethod
    def of(cls, array: Any) -> "ChunkFiles | None":
        """None where reading takes more than one of the usual codecs."""
        if type(array.store).__name__ != "LocalStore" or array.shards or array.filters:
            return None
        if array.metadata.zarr_format == 2:
            dtype, plain = array.dtype, array.order == "C"
            names = [codec.codec_id for codec in array.compressors]
        else:
            first, *others = (codec.to_dict() for codec in array.metadata.codecs)
            dtype = array.dtype.newbyteorder(first.get("configuration", {}).get("endian", "="))
            plain = first["name"] == "bytes" and not array.metadata.storage_transformers
            names = [codec["name"] for codec in others]
        if not plain or len(names) > 1 or not set(names) <= set(_CODECS):
            return None
        codec = numcodecs.get_codec({"id": names[0]}) if names else None
        grid = Grid(array.shape, array.chunks)
        return cls(array.store.root / array.path, array.metadata, grid, dtype, codec)

    def read(self, box: Block) -> Array:
        found = np.empty(shape_of(box), self.dtype)
        for index in self.grid.meeting(box):
            block = self.grid[index]
            shared = common(block, box)
            part = self._chunk_at(origin_of(block))[relative(shared, origin_of(block))]
            if shared == box:
                return part
            found[relative(shared, origin_of(box))] = part
        return found

    def _chunk_at(self, origin: tuple[int, ...]) -> Array:
        place = tuple(start // step for start, step in zip(origin, self.grid.steps, strict=True))
        try:
            data = (self.folder / self.metadata.encode_chunk_key(place)).read_bytes()
        except FileNotFoundError:
            self.folder.stat()  # A chunk may be left out, but not the array.
            return np.full(self.grid.steps, self.metadata.fill_value or 0, self.dtype)
        decoded = self.codec.decode(data) if self.codec else data
        return np.frombuffer(decoded, self.dtype).reshape(self.grid.steps)
