"""`iris-rcnn evaluate segmentation`."""

import argparse

from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.evaluation.segmentation import MEASURES
from mrcnn_iris.evaluation.segmentation_report import evaluate_segmentation
from mrcnn_iris.segmentation.runtime import load_segmenter

_LEFT_OUT = {
    "masks_without_pupil": "Masks not scored, as they mark no pupil",
    "unlabelled_images": "Images left out, as they have no labels",
    "unreadable_images": "Images that could not be read, counted as misses",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Writes metrics.json, per_image.csv and worst/. A missed iris counts against every measure."
    )


def run(args: argparse.Namespace) -> int:
    dataset = load_dataset(args.dataset, args.subset)
    metrics = evaluate_segmentation(load_segmenter(args.weights), dataset, args.out)
    print("{images} images, {irises} irises: {missed} missed, {extra_detections} extra".format(**metrics))
    for name in MEASURES:
        if name in metrics:
            print("{name:<12}{mean:.4f} ± {sd:.4f}  (n = {count})".format(name=name, **metrics[name]))
    for name, text in _LEFT_OUT.items():
        if metrics[name]:
            print(f"{text}: {metrics[name]}")
    print(args.out / "metrics.json")
    return 2 if metrics["unreadable_images"] else 0
