"""The training command, which `samples/iris/train.py` runs."""

import argparse
import ast
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mrcnn_iris.cli import execute
from mrcnn_iris.config import CONFIGS, NETWORK_SETTINGS, SETTINGS, Config
from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.layouts import MissingSubsetError, load_dataset
from mrcnn_iris.errors import ConfigError
from mrcnn_iris.segmentation.runtime import SHIPPED_WEIGHTS
from mrcnn_iris.training.checkpoints import find_last

_PRETRAINED = ("coco", "imagenet", "detr")
_FINE_TUNING_RATE = 0.0003

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Train Iris R-CNN. Prints the path of the last checkpoint.")
    add = parser.add_argument
    add(
        "--dataset",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="DIR",
        help="one or more data sets",
    )
    add("--subset", default="train", help="the subset to train on, such as IP5-indoor (default: train)")
    add(
        "--weights",
        metavar="coco|imagenet|detr|last|none|PATH",
        help="where to start (default: the shipped weights, or coco with --config paper)",
    )
    add(
        "--logs",
        type=Path,
        default=Path("logs"),
        metavar="DIR",
        help="holds a folder for each run (default: logs)",
    )
    add("--config", choices=CONFIGS, help="default: that of the weights; coco and detr imply paper")
    add("--epochs", type=int, metavar="N", help="epochs in all, those of a resumed run included")
    add("--steps", type=int, metavar="N", help="steps in each epoch")
    add("--layers", default="all", help="heads, 3+, 4+, 5+, all (default), or a regular expression")
    add("--seed", type=int, metavar="N", help="seeds the initial weights, the batches and the augmentation")
    add(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="any setting of Config, such as LEARNING_RATE=0.002 or RPN_ANCHOR_SCALES=8,16,32,64,128",
    )
    parser.set_defaults(run=run)
    return execute(parser, argv)


def run(args: argparse.Namespace) -> int:
    overrides = dict(map(_parse_setting, args.set))
    flags = {"EPOCHS": args.epochs, "STEPS_PER_EPOCH": args.steps, "SEED": args.seed}
    overrides |= {name: value for name, value in flags.items() if value is not None}
    train = [load_dataset(root, args.subset) for root in args.dataset]
    validation = [dataset for root in args.dataset if (dataset := _validation_set(root))]
    weights = args.weights or ("coco" if args.config == "paper" else str(SHIPPED_WEIGHTS))
    if weights == "last":
        weights = str(find_last(args.logs))

    model = _start(weights, args, overrides)
    model.train(train, validation or None, layers=args.layers)
    if model.log_dir:
        print(model.log_dir / "last.h5")
    return 0


def _start(weights: str, args: argparse.Namespace, overrides: dict[str, Any]) -> Any:
    """The model, configured and loaded."""
    from mrcnn_iris.model import IrisRCNN
    from mrcnn_iris.network.weights import read_weights

    stored = None if weights in (*_PRETRAINED, "none") else read_weights(weights)
    if stored and stored.settings:
        if args.config:
            settings = CONFIGS[args.config]().to_dict()
        elif stored.progress and Path(weights).resolve().parents[1] == args.logs.resolve():
            settings = dict(stored.settings)
        else:
            # A new run on a trained network: its layers, with the usual schedule and a gentle rate.
            base = CONFIGS["default" if stored.settings["MASK_HEAD"] == "pixels" else "paper"]().to_dict()
            settings = {**stored.settings, "LEARNING_RATE": _FINE_TUNING_RATE}
            settings |= {
                name: base[name] for name in ("EPOCHS", "STEPS_PER_EPOCH", "VALIDATION_STEPS", "GPU_COUNT")
            }
        model = IrisRCNN("training", Config(**(settings | overrides)), args.logs)
        # New anchors are a usual reason to fine-tune; only the DC-RPN's outputs depend on them.
        given = model.config.to_dict()
        changed = [
            name
            for name in overrides
            if name.startswith("RPN_ANCHOR") and given[name] != stored.settings[name]
        ]
        model.load_weights(weights, exclude=[NETWORK_SETTINGS[name] for name in changed])
        return model

    source = "coco" if stored else weights
    if source == "coco" and args.config == "default":
        raise ConfigError("matterport's COCO weights fit only --config paper")
    name = args.config or ("paper" if source in ("coco", "detr") else "default")
    implied = {"RESNET_VARIANT": "torchvision"} if name == "paper" and source in ("imagenet", "detr") else {}
    implied |= {"BACKBONE": "resnet50", "RESNET_VARIANT": "torchvision"} if source == "detr" else {}
    model = IrisRCNN("training", CONFIGS[name](**(implied | overrides)), args.logs)
    if source != "none":
        model.load_pretrained(source, weights if stored else None)
    return model


def _validation_set(root: Path) -> Dataset | None:
    try:
        return load_dataset(root, "val")
    except MissingSubsetError:
        logger.info("%s has no val subset, so it is left out of validation.", root)
        return None


def _parse_setting(text: str) -> tuple[str, Any]:
    """NAME=VALUE, where the value is a Python literal or a bare word."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ConfigError(f"--set expects NAME=VALUE, got {text!r}")
    try:
        parsed = ast.literal_eval(value)
    except ValueError, SyntaxError:
        return name, value
    is_list = name in SETTINGS and isinstance(getattr(Config, name), tuple)
    return name, (parsed,) if is_list and not isinstance(parsed, tuple | list) else parsed
