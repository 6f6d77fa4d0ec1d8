"""Fuzzes the readers that are written in Python. Whatever the bytes, they may only be refused.

With atheris: python -m fuzz.readers GROUP [libFuzzer's options], for a group of fuzz/targets.py.
The tests run a short seeded pass without it.
"""

import gc
import os
import sys
import tempfile
from pathlib import Path
from types import FunctionType

import atheris

from fuzz.targets import GROUPS, as_bytes


def instrument():
    """Function by function: atheris's import hook silently misses an editable install."""
    for found in gc.get_objects():
        if isinstance(found, FunctionType) and is_ours(found):
            atheris.instrument_func(found)


def is_ours(function):
    return function.__globals__.get("__name__", "").startswith("ioukit.")


def main():
    os.environ["IOUKIT_MAX_GIGABYTES"] = "0.01"
    group = GROUPS[sys.argv[1]]()
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpus = Path(scratch, "files"), Path(scratch, "corpus")
        corpus.mkdir()
        for index, target in enumerate(group):
            target.run(target.content, folder)  # A reader is imported on its first use.
            (corpus / str(index)).write_bytes(bytes([index]) + as_bytes(target.content))
        instrument()
        atheris.Setup(  # The first byte chooses the reader.
            [sys.argv[0], *sys.argv[2:], str(corpus)],
            lambda data: group[sum(data[:1]) % len(group)].attempt(data[1:], folder),
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
