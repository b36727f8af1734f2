"""`iris-rcnn segment`."""

import argparse
from collections import Counter
from pathlib import Path

from mrcnn_iris.batch import segment_files
from mrcnn_iris.cli.options import add_cluster, add_weights
from mrcnn_iris.naming import RESULTS, VIA
from mrcnn_iris.segmentation.inputs import collect_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To resume an interrupted batch, run the same command again."
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an image, or a folder to search")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
    parser.add_argument("--no-report", action="store_true", help="leave out the overlays and index.html")
    parser.add_argument(
        "--via", action="store_true", help=f"also write the circles as {VIA}, to correct in VIA"
    )
    add_weights(parser)
    add_cluster(parser)


def run(args: argparse.Namespace) -> int:
    inputs = collect_inputs(args.paths, args.out)
    counts = segment_files(inputs, args.out, args.weights, overlays=not args.no_report, cluster=args.ray)
    print(summary(counts), args.out / RESULTS, sep="\n")
    if args.via:
        from mrcnn_iris.reports.via_export import export_via

        print(export_via(args.out, inputs))
    if not args.no_report:
        from mrcnn_iris.reports.page import write_page

        print(write_page(args.out, [item.stem for item in inputs], "Iris segmentation"))
    return 2 if counts["error"] else 0


def summary(counts: Counter[str]) -> str:
    images = "1 image" if counts.total() == 1 else f"{counts.total():,} images"
    return (
        f"{images}: {counts['ok']:,} with an iris, {counts['no_iris']:,} without, {counts['error']:,} failed"
    )
