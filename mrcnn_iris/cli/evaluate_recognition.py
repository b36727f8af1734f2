"""`iris-rcnn evaluate recognition`."""

import argparse

from mrcnn_iris.cli.matching_options import add_matching, add_segmentation

_MEASURES = {
    "eer": "EER",
    "fnmr_at_fmr_0.1": "FNMR at FMR 0.1 %",
    "fnmr_at_fmr_0": "FNMR at FMR 0",
    "rank_1": "Rank-1",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Writes metrics.json, scores.csv, refusals.csv and plots. A failed segmentation is a non-match."
    )
    add_segmentation(parser)
    add_matching(parser)


def run(args: argparse.Namespace) -> int:
    from mrcnn_iris.data.layouts import load_dataset
    from mrcnn_iris.evaluation.recognition import evaluate_recognition
    from mrcnn_iris.recognition.encoder_files import load_encoder
    from mrcnn_iris.recognition.samples import IrisFinder

    dataset, finder = load_dataset(args.dataset, args.subset), IrisFinder(args.segmentation, args.weights)
    metrics = evaluate_recognition(
        dataset, finder, load_encoder(args.encoder), args.out, args.fmr, args.max_rotation
    )
    print("{images} images: {genuine_pairs} genuine and {impostor_pairs} impostor pairs".format(**metrics))
    for name, title in _MEASURES.items():
        low, high = metrics["intervals_95"][name]
        print(f"{title:<20}{metrics[name]:6.2f} %  ({low:.2f} to {high:.2f})")
    print(f"{'d-prime':<20}{metrics['d_prime']:6.2f}\n{'No template':<20}{metrics['failure_rate']:6.2f} %")
    print(
        "At the threshold {threshold:.3f}: {false_matches} false matches ({fmr:.4f} %); of genuine pairs"
        " {genuine_refused:.2f} % refused and {genuine_rejected:.2f} % rejected".format(
            **metrics["decisions"]
        )
    )
    if metrics["unreadable_images"]:
        print(f"Images that could not be read, named in refusals.csv: {metrics['unreadable_images']}")
    print(args.out / "metrics.json")
    return 2 if metrics["unreadable_images"] else 0
