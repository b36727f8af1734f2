"""Times mrcnn_iris beside open-iris and cheshm in one run, and prints ratios.

The peers need environments of their own; docs/accuracy.md gives the commands. T is open-iris's time to
normalise, filter and encode one eye, without segmenting it.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import mrcnn_iris
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.images import find_images, read_image, to_grey
from mrcnn_iris.recognition.capture import capture
from mrcnn_iris.recognition.encoder_files import load_encoder
from mrcnn_iris.recognition.matching import match
from mrcnn_iris.recognition.template import Bank, Template

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-c", "import sys; from mrcnn_iris.cli import main; sys.exit(main())"]


def median_seconds(function: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """The median time of a warm call."""
    function(inputs[0])
    times = []
    for item in inputs:
        started = time.perf_counter()
        function(item)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run_command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one `iris-rcnn` process."""
    measure = "import resource, subprocess, sys, time; t = time.perf_counter(); "
    measure += "status = subprocess.run(sys.argv[1:], capture_output=True).returncode; assert status < 2; "
    measure += "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    # A small parent in between, or the child's peak would start from this process's size.
    output = subprocess.check_output([sys.executable, "-c", measure, *COMMAND, *map(str, arguments)])
    seconds, megabytes = map(float, output.split())
    return seconds, megabytes


def time_peer(python: Path, script: str, eye: Path) -> dict[str, float]:
    return dict(json.loads(subprocess.check_output([python, HERE / script, eye]).splitlines()[-1]))


def seconds_per_pair() -> float:
    """Exhaustive matching on one core at open-iris's size: 16,384 bits and 31 shifts."""
    rng = np.random.default_rng(0)
    templates = [
        Template(*(rng.random((2, 16, 256, 4)) < [[[[0.5]]], [[[0.8]]]]), "random") for _ in range(100)
    ]
    bank = Bank.of(templates * 200)
    return median_seconds(lambda probe: match([probe], bank, 15 * 360 / 256), templates[:7]) / len(bank.codes)


def compare_with_resnet(image: np.ndarray) -> None:
    """`IrisRCNN.detect`, on TensorFlow, against a bare ResNet-101."""
    import resource

    from mrcnn_iris.model import SHIPPED_WEIGHTS, IrisRCNN
    from mrcnn_iris.network.backend import keras, tf

    model = IrisRCNN()
    model.load_weights(SHIPPED_WEIGHTS)
    ours = median_seconds(model.detect, [[image]] * 30)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    resnet = tf.function(keras.applications.ResNet101(include_top=False, weights=None))
    theirs = median_seconds(resnet, [tf.zeros((1, 320, 448, 3))] * 7)
    print(f"detect: {ours * 1e3:.1f} ms, {megabytes:.0f} MB; ResNet-101 takes {theirs / ours:.1f} times that")


def main(args: argparse.Namespace, scratch: Path) -> None:
    files = find_images(args.images)[:200] if args.images else [scratch / f"{n}.jpg" for n in range(40)]
    for number, path in enumerate([] if args.images else files):
        cv2.imwrite(str(path), render_eye(number, infrared=True, radius=100).image)
    image = read_image(files[0])
    iris = mrcnn_iris.segment(image)[0]
    np.savez(scratch / "eye.npz", image=to_grey(image), circles=iris.circles, mask=iris.mask)
    peer = time_peer(args.open_iris, "open_iris_stages.py", scratch / "eye.npz")
    print(f"open-iris: T = {peer['encode'] * 1e3:.0f} ms, {1 / peer['match']:.0f} pairs/s")

    def report(what: str, seconds: float, megabytes: float | None = None) -> None:
        ratio = peer["encode"] / seconds
        share = f"T/{ratio:.1f}" if ratio > 1 else f"{1 / ratio:.1f} T"
        print(f"{what:48}{seconds * 1e3:8.1f} ms  {share:8}" + (f"{megabytes:.0f} MB" if megabytes else ""))

    warm = median_seconds(mrcnn_iris.segment, files)
    report("segment, a file, warm", warm)
    encoder = load_encoder()
    report("File to template", median_seconds(lambda path: capture(path, encoder), files))
    report(
        "segment, 12 megapixels, decoded",
        median_seconds(mrcnn_iris.segment, [cv2.resize(image, (4000, 3000))] * 9),
    )

    gallery = scratch / "people.db"
    mrcnn_iris.Gallery(gallery).enroll("first", files[0])
    for what, arguments in {
        "segment --no-report": lambda n: ["segment", files[n], "--out", scratch / f"out{n}", "--no-report"],
        "compare": lambda n: ["compare", files[0], files[n]],
        "identify": lambda n: ["identify", files[n], "--gallery", gallery],
    }.items():
        report(f"Cold {what}", *np.median([run_command(*arguments(n)) for n in range(5)], axis=0))
    for count in (args.batch // 10, args.batch):
        folder = scratch / f"batch{count}"
        folder.mkdir()
        for n in range(count):
            os.symlink(files[n % len(files)].absolute(), folder / f"{n}.jpg")
        seconds, megabytes = run_command("segment", folder, "--out", f"{folder}-out", "--no-report")
        report(f"segment --no-report, each of {count:,} files", seconds / count, megabytes)

    pair = seconds_per_pair()
    print(f"Matching: {1 / pair:,.0f} pairs/s on one core, {peer['match'] / pair:,.0f} times open-iris")
    if args.cheshm:
        theirs = time_peer(args.cheshm, "cheshm_stages.py", scratch / "eye.npz")["circles"]
        print(
            f"cheshm, two circles and no mask: {theirs * 1e3:.1f} ms, {theirs / warm:.2f} times our segment"
        )
    compare_with_resnet(image)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--open-iris", type=Path, required=True, metavar="PYTHON", help="a Python with open-iris"
    )
    parser.add_argument("--cheshm", type=Path, metavar="PYTHON", help="a Python with cheshm")
    parser.add_argument(
        "--images", type=Path, metavar="DIR", help="320×240 close-ups (default: rendered ones)"
    )
    parser.add_argument("--batch", type=int, default=10_000, metavar="N", help="files in the large batch")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
