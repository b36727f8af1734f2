import errno
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mrcnn_iris import batch
from mrcnn_iris.cli import main
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.evaluation.segmentation import mask_iou
from mrcnn_iris.segmentation.journal import open_journal
from mrcnn_iris.segmentation.results import read_records, record_circles, write_picture

EYE = render_eye(0)


@pytest.fixture
def photos(tmp_path):
    for name in ("a.png", "sub/b.jpg"):
        write_picture(tmp_path / "photos" / name, EYE.image)
    write_picture(tmp_path / "photos/wall.png", np.full((90, 120, 3), 128, np.uint8))
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def segment(photos, out):
    return lambda *options, out=out: main(["segment", str(photos), "--out", str(out), *options])


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that have been read."""
    names, read_image = [], batch.read_image
    monkeypatch.setattr(batch, "read_image", lambda path: names.append(Path(path).name) or read_image(path))
    return names


def statuses(out):
    return {record["image"]: record["status"] for record in read_records(out)}


def test_a_folder_gives_lines_masks_strips_and_a_page(segment, out):
    assert segment() == 0
    assert statuses(out) == {"a.png": "ok", "sub/b.jpg": "ok", "wall.png": "no_iris"}
    record = next(read_records(out))
    assert (record["width"], record["height"]) == (320, 240) and record["irises"][0]["quality"]
    np.testing.assert_allclose(record_circles(record), [EYE.circles], atol=5)
    mask = np.array(Image.open(out / "masks/sub/b.png"))
    assert set(np.unique(mask)) == {0, 255} and mask_iou(mask > 0, EYE.mask) > 0.85
    assert np.array_equal(Image.open(out / "masks/wall.png"), np.zeros((90, 120)))
    for folder in ("strips", "strip_masks"):
        with Image.open(out / folder / "sub/b_0.png") as strip:
            assert strip.size == (512, 64)
    assert (out / "overlays/sub/b.jpg").is_file() and (out / "index.html").is_file()


def test_no_report_leaves_out_overlays_and_page_until_they_are_asked_for(segment, out):
    segment("--no-report")
    assert not (out / "overlays").exists() and not (out / "index.html").exists()
    segment()
    assert (out / "overlays/a.jpg").is_file()


def test_bad_files_are_named_and_the_rest_is_done(segment, photos, out, capsys):
    (photos / "empty.jpg").touch()
    (photos / "cut.png").write_bytes((photos / "a.png").read_bytes()[:3000])
    too_long = "x" * 251 + ".png"
    shutil.copy(photos / "a.png", photos / too_long)
    assert segment() == 2
    failed = [name for name, status in statuses(out).items() if status == "error"]
    assert failed == ["cut.png", "empty.jpg", too_long] and statuses(out)["sub/b.jpg"] == "ok"
    assert all(name in line for name, line in zip(failed, capsys.readouterr().err.splitlines(), strict=True))


def test_pillow_adds_no_warnings_to_the_line_of_a_bad_file(tmp_path, out):
    Image.fromarray(EYE.image).save(tmp_path / "cut.tiff", compression="tiff_lzw")
    os.truncate(tmp_path / "cut.tiff", 3000)
    (tmp_path / "huge.pgm").write_bytes(b"P5 25000 25000 255\n")
    command = [sys.executable, "-c", "from mrcnn_iris.cli import main; main()", "segment", tmp_path]
    lines = subprocess.run([*command, "--out", out], capture_output=True, text=True).stderr.splitlines()
    assert [Path(line.split(": ")[0]).name for line in lines] == ["cut.tiff", "huge.pgm"]


def test_only_new_changed_and_incomplete_images_are_done_again(segment, photos, out, decoded):
    segment()
    first = (out / "results.jsonl").read_text()
    decoded.clear()
    segment()
    assert decoded == [] and (out / "results.jsonl").read_text() == first

    shutil.copy(photos / "wall.png", photos / "a.png")
    shutil.copy(photos / "wall.png", photos / "new.png")
    (out / "masks/sub/b.png").write_bytes(b"")
    segment()
    assert sorted(decoded) == ["a.png", "b.jpg", "new.png"]
    assert statuses(out)["a.png"] == "no_iris" and not (out / "strips/a_0.png").exists()


def test_other_weights_start_afresh(segment, tmp_path, decoded):
    segment()
    segment("--weights", shutil.copy(batch.SHIPPED_GRAPH, str(tmp_path / "mine.onnx")))
    assert len(decoded) == 6


def test_a_full_disk_stops_the_batch_and_keeps_what_was_done(segment, out, decoded, monkeypatch, capsys):
    write_bytes = Path.write_bytes

    def fill_up(path, data):
        if path.name == "wall.png":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write_bytes(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        assert segment() == 2
    [message] = capsys.readouterr().err.splitlines()
    assert os.strerror(errno.ENOSPC) in message and list(statuses(out)) == ["a.png", "sub/b.jpg"]
    decoded.clear()
    assert segment() == 0 and decoded == ["wall.png"]


def test_a_killed_batch_goes_on(segment, photos, out, decoded):
    for index in range(40):
        shutil.copy(photos / "a.png", photos / f"{index}.png")
    code = "from mrcnn_iris.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", code, "segment", photos, "--out", out]) as process:
        while process.poll() is None and not (out / "masks/20.png").exists():
            time.sleep(0.01)
        process.kill()
    acknowledged = set(statuses(out))
    assert segment() == 0
    assert len(statuses(out)) == 43 and not acknowledged & set(decoded)


def test_an_output_folder_inside_the_input_is_not_read_back(segment, photos):
    for _ in range(2):
        assert segment(out=photos / "results") == 0
        assert len(statuses(photos / "results")) == 3


def test_labelled_masks_are_never_overwritten(segment, out, capsys):
    (out / "masks").mkdir(parents=True)
    (out / "masks/a.png").write_text("a label")
    assert segment() == 2 and "would be overwritten" in capsys.readouterr().err
    assert (out / "masks/a.png").read_text() == "a label"


@pytest.mark.parametrize("below", ["", "a.png", "a.png/out"])
def test_an_unusable_output_folder_gets_one_line(segment, photos, below, capsys):
    assert segment(out=photos / below) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert str(photos / below) in message


def test_two_runs_cannot_share_a_folder(segment, out, capsys):
    with open_journal(out):
        assert segment() == 2
    assert "another run" in capsys.readouterr().err


def test_via_holds_our_circles_and_corrections_survive(segment, out):
    segment("--via")
    segment("--via")
    [via] = out.glob("*.json")
    entries = {entry["filename"]: entry["regions"] for entry in json.loads(via.read_text()).values()}
    assert entries["wall.png"] == []
    assert entries["a.png"][0]["shape_attributes"]["r"] == next(read_records(out))["irises"][0]["iris"]["r"]

    via.write_text("corrected")
    segment("--via")
    assert via.read_text() == "corrected" and (out / "via_region_data_2.json").is_file()


def test_a_cold_command_imports_nothing_heavy(photos, out):
    code = "import sys; from mrcnn_iris.cli import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, "segment", photos, "--out", out, "--no-report"]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "onnxruntime" in modules and not modules & {"tensorflow", "matplotlib", "scipy", "numba", "jinja2"}
