"""Arrays saved in the formats that are read in chunks, and the test that two results are one."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import tifffile
import zarr
from hypothesis import strategies as st

from ioukit.results.table import stored_columns

FORMS = ("zarr2", "zarr3", "sharded", "tiles", "strips", "hdf5", "npy", "dask")
volumes = st.one_of(
    st.tuples(st.integers(17, 40), st.integers(17, 50)),
    st.tuples(st.integers(5, 10), st.integers(5, 14), st.integers(5, 20)),
)


@contextmanager
def in_blocks(pixels):
    """Makes every image large, and its blocks about so small."""
    with (
        mock.patch.dict(os.environ, IOUKIT_BLOCK_PIXELS=str(pixels)),
        mock.patch("ioukit.types.blocks._BLOCKS_READ_WHOLE", 0),
        mock.patch("ioukit.measure.executors.FAN_IN", 3),
    ):
        yield


def stored(name, array, form, chunks):
    """What to pass for it."""
    if form == "dask":
        import dask.array

        return dask.array.from_array(array, chunks)
    ending = {"tiles": "tif", "strips": "tif", "hdf5": "h5", "npy": "npy"}.get(form, "zarr")
    path = Path(f"{name}.{ending}")
    if ending == "tif":
        cut = {"tile": (16, 16)} if form == "tiles" else {"rowsperstrip": chunks[-2]}
        tifffile.imwrite(path, array, compression="zlib", photometric="minisblack", **cut)
    elif form == "hdf5":
        with h5py.File(path, "w") as file:
            file.create_dataset("labels", data=array, chunks=chunks, compression="gzip")
    elif form == "npy":
        np.save(path, array)
    else:
        shards = tuple(3 * n for n in chunks) if form == "sharded" else None
        version = 2 if form == "zarr2" else 3
        zarr.create_array(
            path, data=array, chunks=chunks, shards=shards, zarr_format=version, overwrite=True
        )
    return path


def stored_anyhow(rng, name, array, forms=FORMS):
    chunks = tuple(int(rng.integers(max(n // 4, 1), n + 1)) for n in array.shape)
    return stored(name, array, rng.choice(forms), chunks)


def ome_zarr(path, levels, axes="zyx", scale=None, unit="micrometer", shift=None, version=3):
    """A pyramid whose last two axes halve from level to level."""
    group = zarr.open_group(path, mode="w", zarr_format=version)
    kinds, datasets = {"t": "time", "c": "channel"}, []
    for index, array in enumerate(levels):
        group.create_array(f"s{index}", data=array, chunks=tuple(-(-n // 2) for n in array.shape))
        steps = np.array(scale or [1] * len(axes), float)
        steps[-2:] *= 2**index
        moves = [{"type": "scale", "scale": steps.tolist()}]
        moves += [{"type": "translation", "translation": shift}] if shift else []
        datasets.append({"path": f"s{index}", "coordinateTransformations": moves})
    described = [
        {"name": name, "type": kinds.get(name, "space")} | ({"unit": unit} if unit else {})
        for name in axes
    ]
    ome = {"multiscales": [{"axes": described, "datasets": datasets}]}
    group.attrs.update({"ome": ome | {"version": "0.5"}} if version == 3 else ome)
    return path


def assert_identical(found, expected):
    """To the last bit, in all but the names of the models and the cases."""
    np.testing.assert_equal(found.signature, expected.signature)
    assert found.fingerprint == expected.fingerprint
    assert found._record.digests == expected._record.digests
    assert found.table_names == expected.table_names
    for name in found.table_names:
        ours, theirs = found.table(name), expected.table(name)
        assert ours.columns == theirs.columns
        for column in stored_columns(ours).keys() - {"model", "case"}:
            np.testing.assert_array_equal(ours[column], theirs[column], f"{name}.{column}")
    terms = found._record.evidence.terms, expected._record.evidence.terms
    np.testing.assert_equal(*map(dict, terms))
