"""Trains the shipped segmenter from ImageNet weights. docs/model-card.md names the data.

    python samples/iris/recipe.py --data DIR --eyeless DIR... --logs logs

Each round starts from the last one's weights. Run it again with the same `--logs` to resume.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import NamedTuple

from mrcnn_iris.cli import execute
from mrcnn_iris.config import Config
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.synthetic import EyelessDataset, RenderedDataset
from mrcnn_iris.images import find_images
from mrcnn_iris.training.examples import shares_of

SHARES = {"iitd": 0.26, "portraits": 0.19, "oz": 0.26, "oz-rendered": 0.05}
RENDERED_SHARE = 0.17
RENDERED_EYELESS_SHARE = 0.06
EYELESS_SHARE = 0.18
STEPS_PER_EPOCH = 250


class Round(NamedTuple):
    layers: str
    rate: float
    epochs: int
    images: int
    crops: int


# The detector and the mask head share no weights, so each ends on batches made for it.
ROUNDS = (
    Round("all", 0.0015, epochs=35, images=12, crops=12),
    Round("all", 0.001, epochs=35, images=12, crops=12),
    Round("(?!mrcnn_mask).*", 0.0007, epochs=54, images=14, crops=2),
    Round("mrcnn_mask.*", 0.0007, epochs=60, images=2, crops=32),
)


def run(args: argparse.Namespace) -> int:
    # oneDNN's kernels train these narrow layers two to three times as fast on a CPU. They can be very slow
    # on single images, so this run does not validate: score its checkpoints with `iris-rcnn evaluate`.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    from mrcnn_iris.model import IrisRCNN

    names = [name for name in SHARES if name != args.without]
    train = {load_dataset(args.data / name, "train"): SHARES[name] for name in names}
    train[RenderedDataset(3000)] = RENDERED_SHARE
    train[EyelessDataset(count=1500)] = RENDERED_EYELESS_SHARE
    photos = shares_of([EyelessDataset(find_images(folder)) for folder in args.eyeless])
    train |= {folder: EYELESS_SHARE * share / sum(photos.values()) for folder, share in photos.items()}

    previous = None
    for number, plan in enumerate(ROUNDS[: args.rounds], start=1):
        result = args.logs / f"round-{number}" / "iris_rcnn.h5"
        if not result.exists():
            config = Config(
                IMAGES_PER_GPU=plan.images,
                CROPS_PER_GPU=plan.crops,
                STEPS_PER_EPOCH=STEPS_PER_EPOCH,
                SEED=number,
            )
            model = IrisRCNN("training", config, result.parent)
            if any(result.parent.glob("*/last.h5")):
                model.load_weights(model.find_last())
            elif previous:
                model.load_weights(previous)
            else:
                model.load_pretrained("imagenet")
            model.train(train, learning_rate=plan.rate, epochs=args.epochs or plan.epochs, layers=plan.layers)
            model.save_weights(result)
        previous = result
    print(f"The weights are in {previous}")
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help=f"the folder of {', '.join(SHARES)}")
    parser.add_argument(
        "--eyeless", type=Path, nargs="+", required=True, help="folders of pictures without eyes"
    )
    parser.add_argument("--logs", type=Path, default=Path("logs"), help="where each round's folder goes")
    parser.add_argument("--epochs", type=int, help="of every round, for a short run")
    parser.add_argument("--rounds", type=int, choices=range(1, len(ROUNDS) + 1), help="stop after so many")
    parser.add_argument("--without", choices=SHARES, help="leave a set out, to score it as an unseen source")
    parser.set_defaults(run=run)
    sys.exit(execute(parser))
