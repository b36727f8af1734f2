import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from mrcnn_iris.cli import main
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.evaluation.refinement import SETTINGS, SOURCES, split_eyes
from mrcnn_iris.recognition.encoder_files import load_encoder
from mrcnn_iris.recognition.gallery import Gallery


@pytest.fixture(scope="module")
def eyes(tmp_path_factory):
    """One folder for each of six eyes, with three pictures and their masks, as the subset `val`."""
    root = tmp_path_factory.mktemp("eyes")
    for identity, shot in np.ndindex(6, 3):
        eye = render_eye(identity, shot)
        for kind, pixels in ("images", eye.image), ("masks", eye.mask):
            (root / "val" / kind / f"eye{identity}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(root / "val" / kind / f"eye{identity}" / f"{shot}.png")
    Image.new("L", (320, 240), 128).save(root / "blank.png")
    return root


@pytest.fixture
def run(capsys, eyes, monkeypatch):
    monkeypatch.chdir(eyes / "val" / "images")

    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in arguments and out else out + err

    return command


def read_csv(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_compare(run, eyes):
    status, result = run("compare", "eye1/0.png", "eye1/1.png", "--json")
    assert (status, result["match"], result["reason"]) == (0, True, None)
    assert result["distance"] < result["threshold"]
    assert (
        run("compare", "eye1/0.png", "eye1/1.png", "--json", "--fmr", "1e-8")[1]["threshold"]
        < result["threshold"]
    )
    status, text = run("compare", "eye1/0.png", "eye2/0.png", "--encoder", "log-gabor")
    assert (status, text[:8]) == (1, "no match")
    status, result = run("compare", "eye1/0.png", eyes / "blank.png", "--json")
    assert (status, result["match"], result["distance"]) == (1, None, None)
    assert "blank.png: no iris" in result["reason"]
    assert run("compare", "eye1/0.png", "missing.png")[0] == 2


def test_the_gallery_commands(run, tmp_path):
    gallery = ("--gallery", tmp_path / "people.db")
    assert run("identify", "eye1/0.png", *gallery)[0] == run("gallery", "list", *gallery)[0] == 2
    assert run("enroll", "eye1/0.png", "eye1/1.png", "--id", "ann", *gallery) == (
        0,
        "enrolled ann, refined from 2 images\n",
    )
    status, text = run("enroll", "eye2/0.png", "eye3/0.png", "eye2/1.png", "--id", "bob", *gallery)
    assert (status, text) == (
        1,
        "'bob' not enrolled: eye3/0.png: does not match the eye in the other images\n",
    )
    assert run("gallery", "list", "--json", *gallery) == (0, ["ann"])
    assert run("verify", "eye1/2.png", "--id", "ann", *gallery)[0] == 0
    assert run("verify", "eye2/2.png", "--id", "ann", *gallery)[0] == 1
    assert run("verify", "eye2/2.png", "--id", "bob", *gallery)[0] == 2
    assert run("verify", "eye1/2.png", "--id", "ann", "--encoder", "log-gabor", *gallery)[0] == 2
    status, result = run("identify", "eye1/2.png", "--json", *gallery)
    assert (status, result["match"], result["candidates"][0]["id"]) == (0, "ann", "ann")
    assert run("gallery", "remove", "--id", "ann", *gallery)[0] == 0
    assert run("identify", "eye1/2.png", *gallery) == (1, "no match\n")


def test_bulk_enrolment_goes_on_past_a_bad_eye(run, eyes, tmp_path):
    folder, gallery = (
        shutil.copytree(eyes / "val" / "images", tmp_path / "in"),
        ("--gallery", tmp_path / "people.db"),
    )
    (folder / "eye2" / "cut.png").write_bytes(b"")
    status, text = run("enroll", folder, "--id-from", "folder", *gallery)
    assert (status, "cut.png" in text) == (2, True)
    assert run("gallery", "list", "--json", *gallery)[1] == ["eye0", "eye1", "eye3", "eye4", "eye5"]
    assert run("enroll", "eye2/0.png", "eye2/1.png", "--id-from", "file", *gallery)[0] == 1
    assert run("identify", "eye2/2.png", "--json", *gallery)[1]["match"] == "0"


def test_enrolment_passes_over_results_and_system_files(run, eyes, tmp_path):
    folder = shutil.copytree(eyes / "val" / "images" / "eye1", tmp_path / "in" / "zoe")
    (folder / "Thumbs.db").write_bytes(b"")
    assert run("segment", folder.parent, "--out", folder.parent / "results")[0] == 0
    for name, arguments in {
        "a.db": [folder.parent, "--id-from", "folder"],
        "b.db": [*folder.iterdir(), "--id", "zoe"],
    }.items():
        assert run("enroll", *arguments, "--gallery", tmp_path / name)[0] == 0
        assert Gallery(tmp_path / name).ids() == ["zoe"]


def test_files_of_one_name_get_ids_of_their_own(run, tmp_path):
    assert run("enroll", "eye1/0.png", "eye2/0.png", "--id-from", "file", "--gallery", tmp_path / "a")[0] == 0
    assert Gallery(tmp_path / "a").ids() == ["eye1/0", "eye2/0"]


def test_an_unreadable_image_stops_neither_refinement_nor_calibration(run, eyes, tmp_path):
    data = shutil.copytree(eyes / "val", tmp_path / "data" / "val")
    (data / "images" / "eye0" / "0.png").write_bytes(b"")
    for expected, command in (2, ["evaluate", "refinement"]), (0, ["calibrate"]):
        out = tmp_path / command[0]
        status, text = run(*command, data.parent, "--subset", "val", "--out", out)
        assert (status, "eye0/0.png" in text, out.exists()) == (expected, True, True)


def test_a_cold_compare_imports_nothing_heavy(eyes):
    picture = str(eyes / "val/images/eye1/0.png")
    code = (
        f"import sys, mrcnn_iris.cli as c; c.main(['compare', {picture!r}, {picture!r}]); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "match:" in modules
    assert not {"tensorflow", "numba", "scipy", "matplotlib"} & set(modules)


def test_evaluate_recognition_counts_a_failure_as_a_non_match(run, eyes, tmp_path):
    data = shutil.copytree(eyes / "val", tmp_path / "data" / "val")
    shutil.copy(eyes / "blank.png", data / "images" / "eye0" / "0.png")
    assert run("evaluate", "recognition", data.parent, "--subset", "val", "--out", tmp_path / "out")[0] == 0
    metrics, scores = (
        json.loads((tmp_path / "out/metrics.json").read_text()),
        read_csv(tmp_path / "out/scores.csv"),
    )
    assert len(scores) == 18 * 17 // 2
    assert scores[0] == {"a": "eye0/0.png", "b": "eye0/1.png", "distance": "inf"}
    assert (metrics["eer"], metrics["failure_rate"]) == pytest.approx((100 * 2 / 18, 100 / 18))
    assert metrics["rank_1"] == pytest.approx(100 * 17 / 18)
    assert metrics["decisions"]["genuine_refused"] == pytest.approx(100 * 2 / 18)
    assert metrics["intervals_95"]["eer"][0] <= metrics["eer"] <= metrics["intervals_95"]["eer"][1]
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == {"roc.png", "det.png", "histogram.png"}


def test_a_report_inside_the_data_set_is_not_taken_for_eyes(run, eyes, tmp_path):
    data, metrics = shutil.copytree(eyes / "val" / "images", tmp_path / "val"), []
    for out in data / "report", data, tmp_path / "last":
        assert run("evaluate", "recognition", tmp_path, "--subset", "val", "--out", out)[0] == 0
        metrics.append(json.loads((out / "metrics.json").read_text()))
    assert metrics[0] == metrics[1] == metrics[2]


def test_another_tools_segmentation_is_evaluated(run, eyes, tmp_path):
    run("segment", ".", "--no-report", "--out", tmp_path / "found")
    options = ("--subset", "val", "--out", tmp_path / "out", "--segmentation", tmp_path / "found")
    assert run("evaluate", "recognition", eyes, *options)[0] == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (metrics["eer"], metrics["failure_rate"]) == (0, 0)
    results = tmp_path / "found" / "results.jsonl"
    results.write_text(results.read_text().replace('"image": "', '"image": "data/val/images/'))
    assert run("evaluate", "recognition", eyes, *options)[0] == 0
    results.write_text(results.read_text().replace("images/eye1", "images/EYE1").replace("eye2/0", "eye2/9"))
    run("evaluate", "recognition", eyes, *options)
    assert json.loads((tmp_path / "out/metrics.json").read_text())["failure_rate"] == pytest.approx(100 / 18)
    results.write_text(results.read_text().lower().replace("images/eye", "images/other"))
    assert "name none of these images" in run("evaluate", "recognition", eyes, *options)[1]


def test_evaluate_refinement(run, eyes, tmp_path):
    assert (
        run("evaluate", "refinement", eyes, "--subset", "val", "--out", tmp_path, "--segmentation", "labels")[
            0
        ]
        == 0
    )
    table = {(row["masks"], row["setting"]): row for row in read_csv(tmp_path / "table.csv")}
    assert list(table) == [(source, setting) for source in SOURCES for setting in SETTINGS]
    assert float(table["rule", "algorithm1"]["fisher_ratio"]) > float(
        table["rule", "baseline"]["fisher_ratio"]
    )
    errors = {row["masks"]: float(row["wrong_pixels"]) for row in read_csv(tmp_path / "mask_errors.csv")}
    assert errors["iris-rcnn"] < 1 < errors["rule"]


def test_probes_are_never_enrolled_and_an_odd_image_is():
    enrolled, probes = split_eyes(np.array([0, 0, 0, 1, 2, 2, 2, 2]), seed=3)
    assert [len(images) for images in enrolled] == [2, 1, 2]
    assert sorted([*np.concatenate(enrolled), *probes]) == list(range(8))


def test_calibrate_keeps_the_templates_and_replaces_no_other_file(run, eyes, tmp_path):
    options = ("--segmentation", "labels", "--out")
    assert run("calibrate", eyes, *options, tmp_path / "mine.h5")[0] == 0
    mine, shipped = load_encoder(tmp_path / "mine.h5"), load_encoder()
    assert mine.fingerprint == shipped.fingerprint
    assert mine.calibration != shipped.calibration
    assert 0.2 < mine.tail().threshold() < 0.4
    assert run("calibrate", eyes, *options, eyes / "blank.png")[0] == 2
