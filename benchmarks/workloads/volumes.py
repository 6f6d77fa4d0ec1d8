"""Zarr volumes of nuclei, 2,000 voxels a side at scale 1, and many small cases.

Each cell of a lattice holds one of some drawn ellipsoids. The lattice is set off against the
chunks, so that these cut through objects. The prediction is shifted, has other ids and outlines,
and misses and merges some.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import zarr

SIDE, CELL, CHUNKS = 2000, 20, (100, 100, 200)
CASES = 10_000
_SHAPES = 512


def ellipsoids(rng):
    """The reference's, and for each one that is a little off."""
    radii = rng.uniform(5, 8, (_SHAPES, 3))
    centres = (CELL - 1) / 2 + rng.uniform(-1, 1, (_SHAPES, 3)) * (9.5 - radii)
    places = np.moveaxis(np.indices((CELL,) * 3), 0, -1)
    for own in (radii, radii * rng.uniform(0.85, 1.15, radii.shape)):
        offsets = (places - centres[:, None, None, None]) / own[:, None, None, None]
        yield (offsets**2).sum(axis=-1) <= 1


def write(path, shape, stamps, kinds, ids, offset):
    codec = zarr.codecs.BloscCodec(cname="lz4", clevel=5, shuffle="shuffle")
    volume = zarr.create_array(
        path, shape=shape, chunks=CHUNKS, dtype="uint32", compressors=codec, overwrite=True
    )

    def fill(origin):
        axes = list(zip(origin, CHUNKS, offset, strict=True))
        cells = tuple(slice(k // CELL, (k + n) // CELL + 1) for k, n, _ in axes)
        drawn = stamps[kinds[cells]] * ids[cells][..., None, None, None]
        block = drawn.transpose(0, 3, 1, 4, 2, 5).reshape(np.multiply(drawn.shape[:3], CELL))
        inside = tuple(slice(shift, shift + n) for _, n, shift in axes)
        volume[tuple(slice(k, k + n) for k, n, _ in axes)] = block[inside]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, product(*map(range, (0, 0, 0), shape, CHUNKS))))


def write_pair(folder, depth, occupied):
    rng, shape = np.random.default_rng(0), (depth, SIDE, SIDE)
    cells = tuple(length // CELL + 1 for length in shape)
    ours, theirs = ellipsoids(rng)
    kinds, present = rng.integers(_SHAPES, size=cells), rng.random(cells) < occupied
    ids = np.arange(1, kinds.size + 1, dtype=np.uint32).reshape(cells)
    found, fate = rng.permutation(ids.ravel()).reshape(cells), rng.random(cells)
    found = np.where(fate < 0.03, np.roll(found, 1, axis=2), found) * (fate < 0.97)
    write(folder / "reference.zarr", shape, ours, kinds, ids * present, (10, 10, 10))
    write(folder / "prediction.zarr", shape, theirs, kinds, found * present, (10, 9, 11))


def write_cases(folder):
    """Each has 36 squares in 128 x 128 pixels."""
    rng = np.random.default_rng(0)
    for side in ("reference", "prediction"):
        (folder / side).mkdir(parents=True, exist_ok=True)
    for case in range(CASES):
        labels = np.zeros((128, 128), np.uint8)
        for label, (y, x) in enumerate(product(range(4, 120, 20), repeat=2), start=1):
            labels[y : y + rng.integers(6, 18), x : x + rng.integers(6, 18)] = label
        np.save(folder / "reference" / f"{case}.npy", labels)
        np.save(folder / "prediction" / f"{case}.npy", np.roll(labels, rng.integers(3), axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the depth, in steps of 0.05")
    options = parser.parse_args()
    write_pair(options.folder / "dense", round(SIDE * options.scale), 1)
    if options.scale == 1:
        write_pair(options.folder / "sparse", SIDE, 0.1)
        write_cases(options.folder / "cases")
