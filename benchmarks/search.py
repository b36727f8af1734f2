"""Times `identify` in a large gallery, and counts the probes that short codes lose.

    python benchmarks/search.py DATA --subset test --eyes 1000000

One image of each `iitd` eye is enrolled among distractors spliced from the templates of `iitd` `train`.
The probes are the other images of those eyes, from `iitd` and `iitd-hard`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from mrcnn_iris import Gallery, Iris, segment
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.recognition.capture import capture, choose_eye
from mrcnn_iris.recognition.gallery_store import Entry, GalleryStore
from mrcnn_iris.recognition.grain import GRAIN_BYTES
from mrcnn_iris.recognition.matching import match
from mrcnn_iris.recognition.template import Bank, Template, pack

SECTORS = 8
SOURCES = 300


def irises(root: Path, subset: str, every: int = 1) -> Iterator[tuple[dict, Iris]]:
    for info in load_dataset(root, subset).image_info[::every]:
        iris = choose_eye(segment(info["path"]))
        if iris and not iris.quality.problem:
            yield info, iris


def distractors(real: list[Template], count: int) -> Iterator[Template]:
    """Each sector comes from another real template, near its own place, and half of them are negated."""
    rng = np.random.default_rng(0)
    turned = [one.turned(shift) for one in real for shift in range(-6, 7)]
    codes = np.array(
        [np.split(one.code ^ negated, SECTORS, axis=1) for one in turned for negated in (False, True)]
    )
    masks = np.array([np.split(one.mask, SECTORS, axis=1) for one in turned]).repeat(2, axis=0)
    for picks in rng.integers(len(codes), size=(count, SECTORS)):
        template = Template(
            *(np.hstack(parts[picks, range(SECTORS)]) for parts in (codes, masks)), real[0].encoder
        )
        vars(template)["redundancy"] = real[picks[0] % len(real)].redundancy  # Measuring it takes longest.
        yield template


def seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def main(data: Path, subset: str, eyes: int, path: Path) -> None:
    gallery = Gallery(path)
    real = [capture(iris, gallery.encoder).template for _, iris in irises(data / "iitd", "train", 4)][
        :SOURCES
    ]
    store, words = GalleryStore(path), real[0].code.size // 64
    everything = Bank(*np.empty((2, eyes, words), np.uint64), np.empty(eyes), real[0].encoder)
    with store.transaction(write=True) as connection:
        for index, template in enumerate(distractors(real, eyes)):
            store.write(connection, f"distractor {index}", Entry(template, [template], [bytes(GRAIN_BYTES)]))
            everything.codes[index], everything.masks[index] = (
                pack(bits).view(np.uint64) for bits in (template.code, template.mask)
            )
            everything.redundancy[index] = template.redundancy

    probes = {name: list(irises(data / name, subset)) for name in ("iitd", "iitd-hard")}
    enrolled = {info["identity"]: (info["name"], iris) for info, iris in probes["iitd"]}
    for identity, (_, iris) in enrolled.items():
        gallery.enroll(identity, iris)
    exact = Gallery(path, fmr=gallery.fmr / len(gallery))
    times = []
    for name, found in probes.items():
        others = [
            (info["identity"], iris)
            for info, iris in found
            if enrolled.get(info["identity"], [info["name"]])[0] != info["name"]
        ]
        expected = [(identity, iris) for identity, iris in others if exact.verify(identity, iris)]
        kept = 0
        for identity, iris in expected:
            start = time.process_time()
            kept += gallery.identify(iris).match == identity
            times.append(time.process_time() - start)
        print(
            f"{name}: {len(others)} probes, {len(expected)} within the threshold, {kept} of these identified"
        )

    scan = min(seconds(lambda: match(real[:1], everything)) for _ in range(3))
    cold = seconds(lambda: Gallery(path).identify(expected[0][1]))
    print(f"{len(gallery):,} eyes, {path.stat().st_size / 1e6:,.0f} MB")
    print(
        f"identify, from a segmented iris: {np.median(times):.3f} s ({cold:.3f} s on a gallery just opened)"
    )
    print(f"exhaustive scan in memory: {scan:.3f} s, {scan / np.median(times):.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds iitd and iitd-hard")
    parser.add_argument("--subset", default="val")
    parser.add_argument("--eyes", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(args.data, args.subset, args.eyes, Path(folder, "large.db"))
