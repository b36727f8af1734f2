import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest

from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.naming import overlay_file
from mrcnn_iris.reports.overlay import draw_irises
from mrcnn_iris.reports.page import write_page
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.results import error_record, write_picture, write_result

NAME = "<img src=x onerror=alert(1)> #1?, 100% \"眼'"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.sources, self.text = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.sources += [unquote(value) for name, value in attributes if name == "src"]

    def handle_data(self, data):
        self.text.append(data)


def page_of(out, stem, copies=1):
    eye = render_eye(0)
    irises = [Iris.from_mask(eye.image, eye.circles, eye.mask)]
    write_picture(out / overlay_file(stem), draw_irises(eye.image, irises))
    lines = [write_result(out, f"{stem}.jpg", stem, eye.image.shape, irises)] * copies
    lines.append(error_record("bad.jpg", f"{stem} is damaged"))
    (out / "results.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return write_page(out, [stem] * len(lines), "Results")


def test_names_stay_text_and_every_picture_is_there(tmp_path):
    page = Page(page_of(tmp_path, NAME))
    assert f"{NAME}.jpg" in page.text and f"{NAME} is damaged" in page.text
    assert len(page.sources) == 4 and all((tmp_path / source).is_file() for source in page.sources)


def rendered(tmp_path, page):
    """The page as a browser holds it once its scripts have run."""
    browser = shutil.which("chromium") or pytest.skip("chromium is not on the path")
    flags = (
        "headless disable-gpu no-first-run disable-background-networking disable-component-update dump-dom"
    )
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    command.append(page.as_uri())
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.mark.slow
def test_the_filter_finds_a_name_as_macos_stores_it(tmp_path):
    page = page_of(tmp_path, "Zoe\u0308")
    page.write_bytes(page.read_bytes() + '<script>search.value = "zoë"; search.oninput()</script>'.encode())
    assert "1–1 of 1" in rendered(tmp_path, page)


@pytest.mark.slow
def test_a_browser_shows_5000_images_a_page_at_a_time(tmp_path):
    shown = rendered(tmp_path, page_of(tmp_path, "eye", copies=4999))
    assert "1–60 of 5000" in shown
    assert re.search("<main.*</main>", shown, re.DOTALL)[0].count("<article") == 60
