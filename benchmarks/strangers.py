"""Counts false matches where a camera treats every eye alike, and on cameras that no encoder learnt from.

    python benchmarks/strangers.py DATA --subset test

For the first, two `iitd` images of each eye are centred at one place and size, the worst case, and changed
alike. The other sets have no identities, so each strip is set against the mirror images of the others.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from cameras import SIDE, blurred, faint, recorded, small_eyes

from mrcnn_iris import segment
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.evaluation.error_rates import Scores
from mrcnn_iris.evaluation.recognition import decisions
from mrcnn_iris.recognition.capture import choose_eye, encode_eye
from mrcnn_iris.recognition.encoder_files import SHIPPED, load_encoder
from mrcnn_iris.recognition.encoders import Encoder
from mrcnn_iris.recognition.matching import distance_table

PATTERN = np.random.default_rng(0).standard_normal((SIDE, SIDE), np.float32)


def glare(image: np.ndarray, level: float) -> np.ndarray:
    lamps = np.zeros_like(image)
    for x, y, radius in (65, 95, 10), (117, 105, 7), (90, 122, 8), (115, 75, 5):
        cv2.circle(lamps, (x, y), radius, level, -1)
    return image + blurred(lamps, 1.5)


CAMERAS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "radius 50 px": lambda image: image,
    "weak texture": faint,
    "posterised to 16 levels": lambda image: image // 16 * 16,
    "interlaced": lambda image: np.where(np.arange(SIDE)[:, None] % 2, np.roll(image, 3, axis=1), image),
    "blur, 2 px": lambda image: blurred(image, 2),
    "blur, 5 px": lambda image: blurred(image, 5),
    "over-exposed": lambda image: image * 2,
    "same bright glare": lambda image: glare(image, 220),
    "same faint glare, weak texture": lambda image: glare(faint(image), 30),
    "same glare, blur": lambda image: glare(blurred(image, 2), 220),
    "same noise, weak texture": lambda image: faint(image) + 8 * PATTERN,
    "same coarse noise, weak texture": lambda image: faint(image) + 20 * blurred(PATTERN, 1.5),
}


def one_camera(data: Path, subset: str, encoders: dict[str, Encoder]) -> None:
    images, eyes, rng = [], [], np.random.default_rng(1)
    for eye, image in small_eyes(data, subset):
        if eyes.count(eye) < 2:
            images.append(image)
            eyes.append(eye)
    a, b = np.triu_indices(len(eyes), 1)
    genuine = np.equal.outer(np.array(eyes, object), np.array(eyes, object))[a, b]
    print(f"{genuine.sum()} genuine and {(~genuine).sum()} impostor pairs")
    for camera, change in CAMERAS.items():
        found = [segment(recorded(change(image), rng)) for image in images]
        for name, encoder in encoders.items():
            pictures = [encode_eye(irises, encoder, "") for irises in found]
            templates = [picture.template for picture in pictures]
            distances = distance_table(templates, templates)[a, b]
            result = decisions(pictures, a, b, distances, genuine, encoder.tail().threshold())
            print(
                f"{camera:<33}{name:<11}EER {100 * Scores(distances, genuine).curve().eer:5.2f} %,"
                " {false_matches} false matches, genuine {genuine_refused:.0f} % refused and"
                " {genuine_rejected:.0f} % rejected".format(**result)
            )


def other_camera(root: Path, subset: str, encoders: dict[str, Encoder]) -> None:
    found = [choose_eye(segment(info["path"])) for info in load_dataset(root, subset).image_info]
    strips = [iris.pattern for iris in found if iris and not iris.quality.problem]
    for name, encoder in encoders.items():
        sides = (
            [encoder.encode(strip[:, ::step], mask[:, ::step]) for strip, mask in strips] for step in (1, -1)
        )
        distances = distance_table(*sides)[np.triu_indices(len(strips), 1)]
        print(
            f"{root.name:<11}{name:<11}{len(strips)} of {len(found)} images pass the gate;"
            f" {(distances <= encoder.tail().threshold()).sum()} false matches in {len(distances)} pairs"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds iitd, portraits, oz and inp")
    parser.add_argument("--subset", default="val")
    parser.add_argument("--encoder", nargs="+", default=list(SHIPPED))
    args = parser.parse_args()
    loaded = {Path(name).stem: load_encoder(name) for name in args.encoder}
    one_camera(args.data, args.subset, loaded)
    for folder in ("portraits", "oz", "inp"):
        if (args.data / folder / args.subset).is_dir():
            other_camera(args.data / folder, args.subset, loaded)
