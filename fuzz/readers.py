"""Fuzzes the readers that are written in Python. Whatever the bytes, they may only be refused.

With atheris: python -m fuzz.readers GROUP [libFuzzer's options], for a group of fuzz/targets.py.
The tests run a short seeded pass without it.
"""

import os
import sys
import tempfile
from pathlib import Path

import atheris


def main():
    os.environ["IOUKIT_MAX_GIGABYTES"] = "0.01"
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpus = Path(scratch, "files"), Path(scratch, "corpus")
        with atheris.instrument_imports(include=["ioukit"]):
            from fuzz.targets import GROUPS, as_bytes

            group = GROUPS[sys.argv[1]]()
            for target in group:  # A reader is imported, and so instrumented, on its first use.
                target.run(target.content, folder)
        corpus.mkdir()
        for index, target in enumerate(group):  # The first byte chooses the reader.
            (corpus / str(index)).write_bytes(bytes([index]) + as_bytes(target.content))
        atheris.Setup(
            [sys.argv[0], *sys.argv[2:], str(corpus)],
            lambda data: group[sum(data[:1]) % len(group)].attempt(data[1:], folder),
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
