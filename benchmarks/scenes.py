"""Counts how often the segmenter gets each of a set of hard scenes right. The target is 19 times in 20.

A scene is right when every iris in it is found with a disc IoU of 0.75 and nothing else is. Under
clutter, the mask must also leave out three quarters of the hidden iris and keep three quarters of the rest.

    python benchmarks/scenes.py DATA --subset val
"""

import argparse
import sys
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from scene_builders import SCENES, RealEyes, Scene

from mrcnn_iris.cli import execute
from mrcnn_iris.cli.options import add_weights
from mrcnn_iris.geometry.circles import IRIS, disc_iou
from mrcnn_iris.reports.overlay import draw_irises, draw_overlay
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.results import write_picture
from mrcnn_iris.segmentation.runtime import load_segmenter

ENOUGH = 0.75
TARGET = 19 / 20


def fault(scene: Scene, irises: list[Iris]) -> str | None:
    """What is wrong with a result, if anything."""
    if len(irises) != len(scene.circles):
        return "missed" if len(irises) < len(scene.circles) else "extra"
    for circles in scene.circles:
        if max(disc_iou(circles[IRIS], iris.circles[IRIS]) for iris in irises) < ENOUGH:
            return "misplaced"
    if scene.hidden is not None and irises[0].mask[scene.hidden].mean() > 1 - ENOUGH:
        return "clutter-kept"
    if scene.usable is not None and irises[0].mask[scene.usable].mean() < ENOUGH:
        return "iris-lost"
    return None


def run(args: argparse.Namespace) -> int:
    segmenter, eyes = load_segmenter(args.weights), RealEyes(args.data, args.subset)
    met = True
    for name in args.scenes:
        faults: Counter[str] = Counter()
        for index in range(args.count):
            scene = SCENES[name](
                eyes, np.random.default_rng(zlib.crc32(f"{args.subset} {name} {index}".encode()))
            )
            irises = segmenter.segment(scene.image)
            if wrong := fault(scene, irises):
                faults[wrong] += 1
                if args.out:
                    panels = (
                        draw_overlay(scene.image, scene.circles, scene.usable),
                        draw_irises(scene.image, irises),
                    )
                    write_picture(args.out / f"{name}-{index}-{wrong}.png", np.hstack(panels))
        right = args.count - faults.total()
        met &= right >= TARGET * args.count
        print(
            f"{name:<16}{right:>4}/{args.count}", *(f" {n} {kind}" for kind, n in faults.items()), flush=True
        )
    return 0 if met else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds iitd, oz and portraits")
    parser.add_argument("--subset", choices=("val", "test"), default="val", help="default: val")
    parser.add_argument("--count", type=int, default=40, help="pictures of each scene (default: 40)")
    parser.add_argument(
        "--scenes",
        nargs="+",
        choices=SCENES,
        default=SCENES,
        metavar="NAME",
        help="default: all of %(choices)s",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="draw each failure here, the truth beside the result"
    )
    add_weights(parser)
    parser.set_defaults(run=run)
    sys.exit(execute(parser))
