"""The training loop: schedule, validation, checkpoints and logs."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mrcnn_iris.config import Config
from mrcnn_iris.errors import ImageError, TrainingError
from mrcnn_iris.evaluation.segmentation import score_image
from mrcnn_iris.network.backend import keras, tf
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.weights import Progress, write_weights
from mrcnn_iris.segmentation.pipeline import Segmenter
from mrcnn_iris.training.batches import Batches
from mrcnn_iris.training.checkpoints import BEST, LAST
from mrcnn_iris.training.examples import Datasets, read_labelled, shares_of
from mrcnn_iris.training.step import Stepper, is_chief

_WARMUP_STEPS = 50
_DECAY_SHARE = 0.7
_MEASURES = ("mask_iou", "iris_iou", "pupil_iou")

logger = logging.getLogger(__name__)


@dataclass
class Run:
    """A training run, which may span several calls of `train`."""

    folder: Path
    progress: Progress = field(default_factory=Progress)


def rate_factor(config: Config, step: int, epochs: int) -> float:
    """The share of the learning rate that applies at a step, counted from the start of the run."""
    if config.LEARNING_RATE_DROP_EPOCH is not None:
        return 1.0 if step < config.LEARNING_RATE_DROP_EPOCH * config.STEPS_PER_EPOCH else 0.1
    total = epochs * config.STEPS_PER_EPOCH
    return min(1.0, (step + 1) / min(_WARMUP_STEPS, 0.2 * total), (1 - step / total) / _DECAY_SHARE)


def fit(
    network: IrisNetwork,
    stepper: Stepper,
    batches: Batches,
    validation: Datasets | None,
    segmenter: Segmenter,
    run: Run,
    learning_rate: float,
    epochs: int,
    callbacks: Sequence[Any],
) -> list[dict[str, float]]:
    """Trains from the run's epoch up to `epochs`, and returns the figures of each epoch."""
    config, chief, history = network.config, is_chief(), []
    if stepper.restore(run.progress.optimizer):
        logger.info("Resuming after epoch %d, with the optimiser's state.", run.progress.epoch)
    network.optimizer, network.stop_training = stepper.optimizer, False
    hooks = keras.callbacks.CallbackList(
        callbacks, model=network, epochs=epochs, steps=config.STEPS_PER_EPOCH
    )
    hooks.on_train_begin()
    for epoch in range(run.progress.epoch, epochs):
        hooks.on_epoch_begin(epoch)
        try:
            figures = _train_epoch(config, stepper, batches, hooks, epoch, epochs, learning_rate)
        except TrainingError as error:
            kept = f"{run.folder / LAST} holds epoch {epoch}" if epoch else "there is no checkpoint yet"
            raise TrainingError(f"stopped in epoch {epoch + 1}, {error}; {kept}") from None
        if validation is not None:
            figures |= validate(segmenter, validation, config.VALIDATION_STEPS * config.BATCH_SIZE)
        improved = figures.get("val_iou", -1.0) > run.progress.best_score
        best = figures["val_iou"] if improved else run.progress.best_score
        run.progress = Progress(epoch + 1, best, stepper.state())
        if chief:
            if improved:
                write_weights(network, run.folder / BEST)
            write_weights(network, run.folder / LAST, run.progress)
            _log(run.folder, epoch + 1, epochs, figures)
        history.append(figures)
        hooks.on_epoch_end(epoch, figures)
        if network.stop_training:
            break
    hooks.on_train_end()
    return history


def validate(segmenter: Segmenter, datasets: Datasets, limit: int) -> dict[str, float]:
    """Mean IoUs of the whole pipeline, on at most `limit` evenly spread images. Misses count as zero."""
    sets, scores = shares_of(datasets), defaultdict(list)
    for dataset in sets:
        count = len(dataset.image_info)
        for image_id in np.linspace(0, count - 1, min(count, max(1, limit // len(sets)))).astype(int):
            with suppress(ImageError):
                if labelled := read_labelled(dataset, image_id):
                    image, labels = labelled
                    for row in score_image(segmenter.segment(image), labels, image.shape[:2]):
                        for name in row.keys() & _MEASURES:
                            scores[name].append(row[name])
    means = {f"val_{name}": float(np.mean(scores[name])) for name in _MEASURES if scores[name]}
    return means | {"val_iou": float(np.mean(list(means.values())))} if means else {}


def _train_epoch(
    config: Config,
    stepper: Stepper,
    batches: Batches,
    hooks: Any,
    epoch: int,
    epochs: int,
    learning_rate: float,
) -> dict[str, float]:
    steps = range(epoch * config.STEPS_PER_EPOCH, (epoch + 1) * config.STEPS_PER_EPOCH)
    totals: dict[str, float] = defaultdict(float)
    started, waited = time.perf_counter(), 0.0
    bar = tqdm(steps, desc=f"Epoch {epoch + 1}/{epochs}", unit="step", leave=False, mininterval=1)
    with bar, ThreadPoolExecutor(1) as loader:
        coming = loader.submit(stepper.distribute, partial(batches.batch, steps[0]))
        alarms: list[tuple[np.ndarray, np.ndarray]] = []
        for done, step in enumerate(bar, start=1):
            asked = time.perf_counter()
            batch = coming.result()
            waited += time.perf_counter() - asked
            # The loader is idle here, so that what it draws from does not depend on timing.
            for images, found in alarms:
                batches.remember(images, found)
            if step + 1 in steps:
                coming = loader.submit(stepper.distribute, partial(batches.batch, step + 1))
            hooks.on_train_batch_begin(done - 1)
            rate = learning_rate * rate_factor(config, step, epochs)
            losses, alarms = stepper.step(batch, rate)
            hooks.on_train_batch_end(done - 1, losses)
            for name, value in losses.items():
                totals[name] += value
            bar.set_postfix(loss=f"{totals['loss'] / done:.3f}", refresh=False)
    figures = {name: total / len(steps) for name, total in totals.items()}
    return figures | {"learning_rate": rate, "input_wait": waited / (time.perf_counter() - started)}


def _log(folder: Path, epoch: int, epochs: int, figures: dict[str, float]) -> None:
    logger.info(
        "Epoch %d/%d: %s", epoch, epochs, ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
    )
    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default():
        for name, value in figures.items():
            tf.summary.scalar(name, value, step=epoch)
    writer.close()
