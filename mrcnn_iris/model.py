"""`IrisRCNN`, in the shape of matterport's `MaskRCNN`."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mrcnn_iris.config import Config
from mrcnn_iris.errors import ConfigError, ImageError, WeightsError
from mrcnn_iris.files import StrPath
from mrcnn_iris.geometry.circles import squares
from mrcnn_iris.geometry.rubber_sheet import STRIP_SHAPE
from mrcnn_iris.images import ImageSource, read_image
from mrcnn_iris.network import pretrained
from mrcnn_iris.network.backend import keras
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.weights import apply_weights, read_weights, write_weights
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.pipeline import Segmenter
from mrcnn_iris.segmentation.runtime import SHIPPED_WEIGHTS
from mrcnn_iris.training import checkpoints, loop
from mrcnn_iris.training.batches import Batches
from mrcnn_iris.training.examples import Datasets, ExamplePool
from mrcnn_iris.training.step import Stepper, is_chief, make_strategy

__all__ = ["SHIPPED_WEIGHTS", "IrisRCNN"]

logger = logging.getLogger(__name__)


class IrisRCNN:
    """Iris R-CNN on TensorFlow: load weights, train, detect.

    Args:
        mode: "training" or "inference". Both build the same network; "training" spreads it over devices.
        config: None takes the settings of the weights that are loaded.
        model_dir: Holds a folder for each training run.
    """

    def __init__(
        self, mode: str = "inference", config: Config | None = None, model_dir: StrPath = "logs"
    ) -> None:
        if mode not in ("training", "inference"):
            raise ConfigError(f'mode must be "training" or "inference", got {mode!r}')
        self.mode, self.model_dir = mode, Path(model_dir)
        self._follows_weights = config is None
        self._run: loop.Run | None = None
        self._has_weights = False
        self._build(Config() if config is None else config)

    @property
    def epoch(self) -> int:
        """How many epochs the current run has finished."""
        return self._run.progress.epoch if self._run else 0

    @property
    def log_dir(self) -> Path | None:
        """The folder of the current run."""
        return self._run.folder if self._run else None

    def load_weights(
        self, filepath: StrPath, by_name: bool = True, exclude: Iterable[str] | None = None
    ) -> None:
        """Loads an `.h5` file, or fails and lists the layers that would stay random.

        Layers are always matched by name. `exclude` holds the names, or regular expressions, of layers to
        leave as they are. Loading a `last.h5` from `model_dir` in full resumes its run.
        """
        stored = read_weights(filepath)
        if self._follows_weights and stored.config().to_dict() != self.config.to_dict():
            self._build(stored.config())
        apply_weights(self.keras_model, stored, exclude or ())
        folder = Path(filepath).resolve().parent
        resumes = not exclude and folder.parent == self.model_dir.resolve()
        self._run = loop.Run(folder, stored.progress) if resumes and stored.progress else None
        self._has_weights = True

    def load_pretrained(self, source: str, filepath: StrPath | None = None) -> None:
        """Starts from "coco" (matterport's file, downloaded unless given), "imagenet" or "detr"."""
        if source == "coco":
            pretrained.load_coco(self.keras_model, None if filepath is None else Path(filepath))
        else:
            pretrained.load_backbone(self.keras_model, source)

    def save_weights(self, filepath: StrPath) -> None:
        """Writes the weights with their configuration."""
        write_weights(self.keras_model, filepath)

    def find_last(self) -> str:
        """The newest checkpoint in `model_dir`."""
        return str(checkpoints.find_last(self.model_dir))

    def train(
        self,
        train_dataset: Datasets,
        val_dataset: Datasets | None = None,
        learning_rate: float | None = None,
        epochs: int | None = None,
        layers: str = "all",
        augmentation: Any = None,
        custom_callbacks: Sequence[Any] | None = None,
    ) -> list[dict[str, float]]:
        """Trains until the run has done `epochs` in all, and returns each new epoch's figures.

        Args:
            train_dataset: A `Dataset`, a list of them, or a dict that gives each its share.
            layers: "heads", "3+", "4+", "5+", "all", or a regular expression of layer names.
            augmentation: An imgaug augmenter. It runs before the built-in augmentation.
            custom_callbacks: Keras callbacks.
        """
        config = self.config
        config.validate()
        epochs = config.EPOCHS if epochs is None else epochs
        if epochs <= self.epoch:
            logger.warning(
                "Nothing to do: epochs counts from the start of the run, which has done %d.", self.epoch
            )
            return []
        stepper = Stepper(self.keras_model, self._strategy, layers)
        batches = Batches(ExamplePool(train_dataset, config), config, augmentation)
        if self._run is None:
            self._run = loop.Run(
                checkpoints.new_run_folder(self.model_dir, config.NAME) if is_chief() else self.model_dir
            )
        logger.info("Checkpoints go to %s", self._run.folder)
        self._has_weights = True
        rate = config.LEARNING_RATE if learning_rate is None else learning_rate
        callbacks = custom_callbacks or []
        return loop.fit(
            self.keras_model,
            stepper,
            batches,
            val_dataset,
            self._segmenter,
            self._run,
            rate,
            epochs,
            callbacks,
        )

    def detect(self, images: Iterable[ImageSource], verbose: int = 0) -> list[dict[str, np.ndarray]]:
        """One dict for each image, of any size. Each holds its N irises, best first.

        `circles` `[N, 6]`, `scores` and `class_ids` `[N]`, `rois` `[N, (y1, x1, y2, x2)]`, `masks`
        `[H, W, N]`, `normalized_images` `[N, 64, 512, 3]` and `normalized_masks` `[N, 64, 512]`.
        """
        if isinstance(images, str | Path) or (isinstance(images, np.ndarray) and _is_one_image(images)):
            raise ImageError("detect takes a list of images: write detect([image])")
        if not self._has_weights:
            raise WeightsError("the network is untrained: call load_weights or train first")
        results = []
        for source in images:
            image = read_image(source)
            results.append(_as_dict(self._segmenter.segment(image), image.shape[:2]))
            if verbose:
                print(f"Image {len(results)}: shape {image.shape}, {len(results[-1]['scores'])} irises")
        return results

    def _build(self, config: Config) -> None:
        config.validate()
        self.config = config
        self._strategy = make_strategy(config if self.mode == "training" else None)
        if self.mode == "training":
            keras.utils.set_random_seed(config.SEED)
        with self._strategy.scope():
            self.keras_model = IrisNetwork(config)
        self._segmenter = Segmenter(self.keras_model.inference_function(), config)


def _is_one_image(array: np.ndarray) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)


def _as_dict(irises: list[Iris], shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    circles = np.array([iris.circles for iris in irises], np.float32).reshape(-1, 6)
    # As in matterport, a box ends one pixel past its object.
    boxes = (np.round(squares(circles)[:, 0]) + np.array([0, 0, 1, 1])).clip(0, shape * 2)
    return {
        "circles": circles,
        "scores": np.array([iris.score for iris in irises], np.float32),
        "class_ids": np.ones(len(irises), np.int32),
        "rois": boxes.astype(np.int32),
        "masks": np.array([iris.mask for iris in irises], bool).reshape(-1, *shape).transpose(1, 2, 0),
        "normalized_images": np.array([iris.strip for iris in irises], np.uint8).reshape(-1, *STRIP_SHAPE, 3),
        "normalized_masks": np.array([iris.strip_mask for iris in irises], bool).reshape(-1, *STRIP_SHAPE),
    }
