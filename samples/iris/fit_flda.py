"""Fits the discriminant of the FLDA rough masks to labelled masks.

python samples/iris/fit_flda.py --dataset DATA/iitd train --dataset DATA/iitd-hard val --out weights/flda.json
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mrcnn_iris.cli import execute
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.images import to_grey
from mrcnn_iris.recognition.rough_masks import Flda
from mrcnn_iris.recognition.samples import LABELS, IrisFinder

IMAGES = 300
"""From each data set, at most. Five numbers need no more."""


def examples(root: str, subset: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    dataset, finder = load_dataset(root, subset), IrisFinder(LABELS)
    for image_id in np.random.default_rng(0).permutation(dataset.num_images)[:IMAGES]:
        for iris in finder.find(dataset, image_id, dataset.load_image(image_id)):
            yield to_grey(iris.strip), iris.strip_mask


def run(args: argparse.Namespace) -> int:
    Flda.fit(example for source in args.dataset for example in examples(*source)).save(args.out)
    print(args.out)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fit the FLDA rough-mask estimator.")
    parser.add_argument("--dataset", nargs=2, action="append", required=True, metavar=("DIR", "SUBSET"))
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    parser.set_defaults(run=run)
    sys.exit(execute(parser))
