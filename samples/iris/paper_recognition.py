"""One cell of the paper's table 4, with its ROC curve.

Trains the paper's FeatNet on one subset, and scores every pair of another by equations 5 and 6.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from mrcnn_iris.cli import execute
from mrcnn_iris.cli.matching_options import at_least
from mrcnn_iris.cli.options import add_weights
from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.people import people
from mrcnn_iris.evaluation.curves import plot_rocs
from mrcnn_iris.evaluation.error_rates import Scores
from mrcnn_iris.geometry.rubber_sheet import STRIP_SHAPE
from mrcnn_iris.parallel import map_images
from mrcnn_iris.recognition.capture import choose_eye
from mrcnn_iris.recognition.encoder_files import save_encoder
from mrcnn_iris.recognition.encoders import FeatNet
from mrcnn_iris.recognition.real_valued import feature_distances
from mrcnn_iris.recognition.samples import IrisFinder
from mrcnn_iris.training.featnet_strips import dataset_strips

SHIFTS = range(-16, 17)
"""Pixels of the strip, as in FeatNet's own paper."""
BLOCK = 100


def distances(dataset: Dataset, finder: IrisFinder, encoder: FeatNet) -> np.ndarray:
    """The upper triangle of the table of all pairs. An image without an iris is infinitely far from all."""

    blank = encoder.features(np.zeros(STRIP_SHAPE, np.uint8), np.zeros(STRIP_SHAPE, bool))

    def features(image_id: int) -> tuple[np.ndarray, np.ndarray]:
        iris = choose_eye(finder.find(dataset, image_id, dataset.load_image(image_id)))
        return encoder.features(*iris.pattern) if iris else blank

    count = dataset.num_images
    maps, masks = (
        np.array(part, np.float32) for part in zip(*map_images(features, count, blank), strict=True)
    )
    table = np.full((count, count), np.inf, np.float32)
    blocks = [slice(start, start + BLOCK) for start in range(0, count, BLOCK)]
    for index, a in enumerate(blocks):
        for b in blocks[index:]:
            table[a, b] = feature_distances(maps[a], masks[a], maps[b], masks[b], SHIFTS).min(axis=2)
    return table


def run(args: argparse.Namespace) -> int:
    train, test = load_dataset(args.dataset, args.train), load_dataset(args.dataset, args.test)
    eyes, finder = people(test)[0], IrisFinder(weights=args.weights)
    strips = dataset_strips(train, finder, copies=0, seed=0)

    from mrcnn_iris.training.featnet import train_featnet

    for encoder in train_featnet(strips, [], "paper", args.steps, learning_rate=0.005):
        save_encoder(encoder, args.out / "featnet.h5")
    a, b = np.triu_indices(test.num_images, 1)
    scores = Scores(distances(test, finder, encoder)[a, b], eyes[a] == eyes[b])
    plot_rocs({args.test: {"Iris R-CNN": scores.curve()}}, args.out / "roc.png")
    pairs = {"genuine_pairs": len(scores.genuine), "impostor_pairs": len(scores.impostor)}
    metrics = json.dumps({"eer": 100 * scores.curve().eer, **pairs})
    (args.out / "metrics.json").write_text(metrics + "\n")
    print(metrics)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="a data set with identities")
    parser.add_argument(
        "--train", default="train", metavar="SUBSET", help="such as IP5-indoor (default: train)"
    )
    parser.add_argument(
        "--test", default="test", metavar="SUBSET", help="such as IP5-outdoor (default: test)"
    )
    parser.add_argument("--steps", type=at_least(1), default=4000, metavar="N", help="(default: 4000)")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the EER, plot and encoder"
    )
    add_weights(parser)
    parser.set_defaults(run=run)
    sys.exit(execute(parser))
