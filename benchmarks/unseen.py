"""Ranks the encoders on small irises of weak texture, under faults that no encoder learnt from.

    python benchmarks/unseen.py DATA --subset test

It prints the EER and the FNMR at an FMR of 0.1 %, in per cent. "learnt half" is `featnet` without its
log-Gabor bits. A picture in which no iris is found counts as a non-match.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from cameras import FAULTS, faint, recorded, small_eyes

from mrcnn_iris import segment
from mrcnn_iris.evaluation.error_rates import Scores
from mrcnn_iris.parallel import threaded_map
from mrcnn_iris.recognition.capture import encode_eye
from mrcnn_iris.recognition.encoder_files import load_encoder
from mrcnn_iris.recognition.matching import distance_table
from mrcnn_iris.recognition.template import Template

COLUMNS = ("featnet", "learnt half", "log-gabor")
NOISE = 10
"""Grey levels. With little noise, no encoder errs often enough to be ranked."""


def learnt_half(template: Template) -> Template:
    half = np.s_[..., : template.code.shape[-1] // 2]
    return replace(template, code=template.code[half], mask=template.mask[half])


def row(label: str, rates: np.ndarray) -> None:
    print(f"{label:<14}", *(f"{eer:7.2f}{fnmr:7.2f}" for eer, fnmr in 100 * rates), flush=True)


def run(args: argparse.Namespace) -> None:
    encoders = load_encoder(args.encoder), load_encoder("log-gabor")
    eyes, images = zip(
        *((eye, faint(image)) for eye, image in small_eyes(args.data, args.subset)), strict=True
    )
    a, b = np.triu_indices(len(eyes), 1)
    genuine = np.array(eyes)[a] == np.array(eyes)[b]
    print(f"{genuine.sum()} genuine and {(~genuine).sum()} impostor pairs")
    print(" " * 14, *(f"{name:>14}" for name in COLUMNS))
    table, rng = [], np.random.default_rng(0)
    for name, fault in FAULTS.items():
        found = list(threaded_map(segment, [recorded(fault(image, rng), rng, NOISE) for image in images]))
        fused, gabor = (
            [encode_eye(irises, encoder, "").template for irises in found] for encoder in encoders
        )
        curves = (
            Scores(distance_table(templates, templates)[a, b], genuine).curve()
            for templates in (fused, [one and learnt_half(one) for one in fused], gabor)
        )
        table.append(np.array([(curve.eer, curve.fnmr_at(1e-3)) for curve in curves]))
        row(name, table[-1])
    row("mean", np.mean(table, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds iitd")
    parser.add_argument("--subset", default="val", help="default: val")
    parser.add_argument("--encoder", default="featnet", help="a compact FeatNet (default: the shipped one)")
    run(parser.parse_args())
