"""Makes docs/report.png from the demo's data. It needs Playwright and Chromium."""

import io
import shutil
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

import ioukit
from ioukit.cli import run

WIDTH, HEIGHT, SCALE = 1040, 1130, 1.25


def pages(demo: Path) -> tuple[Path, Path]:
    with redirect_stdout(io.StringIO()):
        run(["demo", str(demo), "--example=scans", "--example=cells"])
    scans, cells = demo / "scans", demo / "cells"
    organs = ioukit.evaluate_semantic(
        scans / "reference",
        {name: scans / name for name in ("baseline", "improved")},
        names=scans / "names.txt",
        metrics="dice,nsd@2,hd95",
    )
    nuclei = ioukit.evaluate_instance(
        cells / "reference", {name: cells / name for name in ("threshold", "watershed")}
    )
    first = ioukit.write_report(organs, scans)
    return first, ioukit.write_report(nuclei, cells, images=cells / "images")


def screenshot(browser: Browser, path: Path, section: str, theme: str) -> Image.Image:
    size = {"width": WIDTH, "height": HEIGHT}
    page = browser.new_page(viewport=size, device_scale_factor=SCALE, color_scheme=theme)
    page.goto(path.as_uri() + section)
    return Image.open(io.BytesIO(page.screenshot()))


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    organs, nuclei = pages(Path(folder))
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    left = screenshot(browser, organs, "", "light")
    right = screenshot(browser, nuclei, "#gallery", "dark")
    both = Image.new("RGB", (left.width + right.width, left.height))
    both.paste(left)
    both.paste(right, (left.width, 0))
    both.save(Path(__file__).parents[1] / "docs" / "report.png", optimize=True)
