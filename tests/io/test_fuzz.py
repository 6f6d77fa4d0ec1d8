"""A short seeded pass of fuzz/readers.py."""

import os
import random
import re
from pathlib import Path

import pytest

from fuzz import readers

TARGETS = [target for group in readers.targets().values() for target in group]
ROUNDS = 3000 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 60
ODD = [
    b"",
    b"-1",
    b"0",
    b"1e999",
    b"NaN",
    b"null",
    b"[]",
    b"{}",
    b'""',
    b"99999999999999999999",
    b"\xff",
    b"\n",
    b"1e9",
    b"true",
    "²".encode(),
]


def mutated(data, rng):
    pieces = re.split(rb"([\w.]+|\"[^\"]*\"|\[[^][]*\])", data)
    for _ in range(rng.randint(1, 3)):
        pieces[rng.randrange(len(pieces))] = rng.choice(rng.choice([ODD, pieces]))
    return b"".join(pieces)


@pytest.mark.parametrize("target", TARGETS, ids=range(len(TARGETS)))
def test_a_damaged_file_is_read_or_refused(target, monkeypatch):
    monkeypatch.setenv("IOUKIT_MAX_GIGABYTES", "0.01")
    name, content, use = target
    Path(name).write_bytes(readers.as_bytes(content))
    assert len(use(Path(name)).summary) > 0
    rng = random.Random(0)
    for _ in range(ROUNDS):
        readers.attempt(target, mutated(readers.as_bytes(content), rng), Path())
