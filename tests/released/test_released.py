"""What a release has offered stays: its names, its tables and its saved files."""

import numpy as np
import pytest

import ioukit
from ioukit.cli import TASKS
from ioukit.results.storage import FORMAT
from tests.released import interface
from tests.released.results import FOLDER, MAKERS

PINNED = interface.PINNED.read_text(encoding="utf-8").splitlines()
SAVED = sorted(FOLDER.glob("format-*/*.npz"))
MODULES = [
    pytest.param(name, marks=[pytest.mark.peer] * name.endswith("torch"))
    for name in interface.MODULES
]


def assert_as_pinned(lines, *kinds):
    pinned = {line for line in PINNED if line.partition(":")[0] in kinds}
    assert pinned - lines == set(), "these were released, and must stay"
    assert lines - pinned == set(), "pin these with: python -m tests.released.interface"


@pytest.mark.parametrize("module", MODULES)
def test_names_and_signatures(module, library):
    library(module.removeprefix("ioukit.") if module.endswith("torch") else module)
    assert_as_pinned(set(interface.of_module(module)), module)


def test_commands_flags_and_metrics():
    assert_as_pinned(set(interface.of_commands()), "command", "metric")


@pytest.mark.parametrize("module", MODULES[:-1])
def test_the_manual_names_all_that_is_public(module, library):
    manual = "".join(page.read_text("utf-8") for page in FOLDER.parents[1].glob("docs/*.md"))
    assert [n for n in library(module).__all__ if n not in manual and n[0] != "_"] == []


def test_each_task_has_a_file_of_the_present_format():
    assert {path.stem for path in SAVED if path.parent.name == f"format-{FORMAT}"} == set(TASKS)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_result_opens_whole_and_is_still_what_a_run_gives(path):
    saved, fresh = ioukit.Result.load(path), MAKERS[path.stem]()
    assert saved.settings.items() <= fresh.settings.items()
    assert set(saved.table_names) >= {"summary", "cases"}
    for name in saved.table_names:
        for column in saved.table(name).columns:
            then, now = saved.table(name)[column], fresh.table(name)[column]
            if then.dtype.kind == "f":
                np.testing.assert_allclose(then, now, 1e-9, 1e-12, err_msg=f"{name}.{column}")
            else:
                assert then.tolist() == now.tolist(), (name, column)
    # Its evidence serves too: beside a new run, each model equals itself.
    rows = ioukit.compare({"then": saved, "now": fresh}, baseline="then/near").table()
    differences = rows.where(model="now/near")["difference"]
    assert set(differences[~np.isnan(differences)]) == {0}
    assert "near" in repr(saved)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_result_gives_a_report(path):
    page = ioukit.write_report(ioukit.Result.load(path), "out").read_text(encoding="utf-8")
    assert "near and far on 7 cases" in page
    assert page.count("<svg") > 3
