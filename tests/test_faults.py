"""Long runs, and processes that are killed at random moments."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from mrcnn_iris.data.rendering import render_eye

pytestmark = pytest.mark.slow

SEGMENT = [sys.executable, "-c", "import sys; from mrcnn_iris.cli import main; sys.exit(main())", "segment"]
TRAIN = [sys.executable, Path(__file__).parents[1] / "samples" / "iris" / "train.py"]


def save_eyes(folder, count):
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        eye = render_eye(number, size=(160, 120))
        Image.fromarray(eye.image).save(folder / "images" / f"{number}.png")
        Image.fromarray(eye.mask).save(folder / "masks" / f"{number}.png")


def test_a_batch_killed_55_times_ends_like_one_that_never_was(tmp_path):
    save_eyes(tmp_path, 500)
    rng, results = random.Random(0), tmp_path / "killed" / "results.jsonl"
    command = [*SEGMENT, tmp_path / "images", "--no-report", "--out"]

    def lines():
        return results.read_text().split("\n")[:-1] if results.exists() else []

    for _ in range(55):
        done = len(lines())
        with subprocess.Popen([*command, results.parent]) as process:
            while process.poll() is None and len(lines()) <= done:
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
        for line in lines()[-10:]:
            Image.open(results.parent / json.loads(line)["mask"]).load()
    contents = []
    for out in (results.parent, tmp_path / "whole"):
        subprocess.run([*command, out], check=True)
        contents.append({path.relative_to(out): path.read_bytes() for path in out.rglob("[!.]*.*")})
    assert contents[0] == contents[1]


def test_killed_training_resumes_from_the_last_epoch_it_reported(tmp_path):
    from mrcnn_iris.network.weights import read_weights

    save_eyes(tmp_path / "eyes", 4)
    rng, start = random.Random(0), []
    options = [
        "--dataset",
        tmp_path / "eyes",
        "--logs",
        tmp_path / "logs",
        "--epochs",
        "9999",
        "--steps",
        "1",
    ]
    options += ["--layers", "mrcnn_mask", "--set", "IMAGES_PER_GPU=1", "CROPS_PER_GPU=1"]
    stored = 0
    for _ in range(5):
        with subprocess.Popen([*TRAIN, *options, *start], stderr=subprocess.PIPE, text=True) as process:
            line = next(line for line in process.stderr if "rpn_class_loss" in line)
            time.sleep(rng.uniform(0, 1))
            process.kill()
            reported = (line + process.stderr.read()).count("rpn_class_loss")
        assert line.startswith(f"Epoch {stored + 1}/")
        (checkpoint,) = (tmp_path / "logs").glob("*/last.h5")
        assert read_weights(checkpoint).progress.epoch >= stored + reported
        stored, start = read_weights(checkpoint).progress.epoch, ["--weights", "last"]


def test_ten_thousand_calls_do_not_grow_memory():
    code = """
import resource, mrcnn_iris
from mrcnn_iris.data.rendering import render_eye
images = [render_eye(n, size=(200 + 7 * n, 240)).image for n in range(20)]
for call in range(10_000):
    mrcnn_iris.segment(images[call % 20])
    if call in (500, 9_999):
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    early, late = map(int, subprocess.check_output([sys.executable, "-c", code]).split())
    assert late < 1.03 * early
