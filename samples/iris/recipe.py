"""Trains the shipped segmenter from ImageNet weights. docs/model-card.md names the data.

    python samples/iris/recipe.py --data DIR --eyeless DIR... --logs logs

It takes two rounds, the second from the first one's weights. Run it again with the same `--logs` to resume.
"""

import argparse
import os
import sys
from pathlib import Path

from mrcnn_iris.cli import execute
from mrcnn_iris.config import Config
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.synthetic import EyelessDataset, RenderedDataset
from mrcnn_iris.images import find_images

SHARES = {"iitd": 0.27, "portraits": 0.23, "oz": 0.18, "oz-rendered": 0.07}
RENDERED_SHARE = 0.15
EYELESS_SHARE = 0.08
ROUND_RATES = (0.0015, 0.001)


class RecipeConfig(Config):
    IMAGES_PER_GPU = 12
    CROPS_PER_GPU = 18
    STEPS_PER_EPOCH = 250
    EPOCHS = 35


def run(args: argparse.Namespace) -> int:
    # oneDNN's kernels train these narrow layers two to three times as fast on a CPU. They can be very slow
    # on single images, so this run does not validate: score its checkpoints with `iris-rcnn evaluate`.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    from mrcnn_iris.model import IrisRCNN

    names = [name for name in SHARES if name != args.without]
    train = {load_dataset(args.data / name, "train"): SHARES[name] for name in names}
    train[RenderedDataset(3000)] = RENDERED_SHARE
    train[EyelessDataset(count=1500)] = EYELESS_SHARE
    train[EyelessDataset(path for folder in args.eyeless for path in find_images(folder))] = EYELESS_SHARE

    previous = None
    for number, rate in enumerate(ROUND_RATES[: args.rounds], start=1):
        result = args.logs / f"round-{number}" / "iris_rcnn.h5"
        if not result.exists():
            model = IrisRCNN("training", RecipeConfig(), result.parent)
            if any(result.parent.glob("*/last.h5")):
                model.load_weights(model.find_last())
            elif previous:
                model.load_weights(previous)
            else:
                model.load_pretrained("imagenet")
            model.train(train, learning_rate=rate, epochs=args.epochs)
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
    parser.add_argument("--epochs", type=int, default=RecipeConfig.EPOCHS, help="a round's (%(default)s)")
    parser.add_argument("--rounds", type=int, choices=(1, 2), default=2, help="default: %(default)s")
    parser.add_argument("--without", choices=SHARES, help="leave a set out, to score it as an unseen source")
    parser.set_defaults(run=run)
    sys.exit(execute(parser))
