"""The manual's examples, which need torch, and the training examples at a few steps."""

import subprocess
import sys

import pytest

from tests.test_docs import ROOT, fenced

pytestmark = pytest.mark.peer


def scores_of(example, steps):
    """The rows of the tables that it prints, in order."""
    command = [sys.executable, ROOT / "examples" / example, "--seeds=1", f"--steps={steps}"]
    lines = subprocess.check_output(command, text=True).splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if " | 0." in line or " | 1." in line]
    return [(name, [float(cell) for cell in cells]) for name, *cells in rows]


def test_the_manual_runs(ik):
    names = {}
    exec("\n".join(fenced(ROOT / "docs" / "training.md", "python")), names)
    assert names["boxes"].grad.any()
    assert names["logits"].grad.any()
    assert set(names["detections"][0]) == {"boxes", "scores", "labels"}


def test_every_public_name_is_documented(ik):
    assert all(getattr(ik, name).__doc__ for name in ik.__all__ if not name.isupper())


@pytest.mark.usefixtures("ik")
def test_every_detector_learns():
    rows = scores_of("cascade.py", 100)
    assert len(rows) == 5
    assert all(scores[1] > 0.2 for _, scores in rows)


@pytest.mark.usefixtures("ik")
def test_every_box_loss_learns_but_iou_needs_overlap():
    rows = scores_of("box_losses.py", 150)
    middle, beside = dict(rows[:5]), dict(rows[5:])
    assert all(scores[1] > 0.05 for scores in middle.values())
    assert beside["IoU"][1] == 0 < beside["smooth L1"][1]
