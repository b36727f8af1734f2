"""Trains a FeatNet."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mrcnn_iris.errors import TrainingError, WeightsError
from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.network.backend import keras, tf
from mrcnn_iris.network.export import to_onnx
from mrcnn_iris.network.featnet import ARCHITECTURES
from mrcnn_iris.recognition.encoders import FeatNet
from mrcnn_iris.training.featnet_loss import LOSSES
from mrcnn_iris.training.featnet_strips import EyeStrips, draw_batch
from mrcnn_iris.training.optimizers import Muon

_REAL_EYES = 14
_RENDERED_EYES = 2
"""In a batch, with two images each."""
_WARM_UP = 20
_CHECKPOINT_STEPS = 500

logger = logging.getLogger(__name__)


def train_featnet(
    real: Sequence[EyeStrips],
    rendered: Sequence[EyeStrips],
    start: FeatNet | str,
    steps: int,
    learning_rate: float,
    seed: int = 0,
) -> Iterator[FeatNet]:
    """Trains on from an encoder, or anew from an architecture's name. Yields checkpoints, then the result."""
    if len(real) < 2:
        raise TrainingError(f"expected at least 2 eyes with two usable images each, got {len(real)}")
    keras.utils.set_random_seed(seed)
    model = _build(start)
    counts = min(_REAL_EYES, len(real)), min(_RENDERED_EYES, len(rendered))
    labels = np.arange(2 * sum(counts)) // 2
    optimizer = Muon(learning_rate, weight_decay=0.05)
    optimizer.build(model.trainable_variables)

    @tf.function(autograph=False)
    def learn(inputs: Array) -> Array:
        with tf.GradientTape() as tape:
            features, valid = model(inputs)
            loss = LOSSES[model.name](features, valid, labels[:, None] == labels)
        optimizer.apply(tape.gradient(loss, model.trainable_variables))
        return loss

    rng, losses = np.random.default_rng(seed), []
    for step in range(1, steps + 1):
        optimizer.learning_rate = learning_rate * min(step / _WARM_UP, 1, 1.5 * (1 - (step - 1) / steps))
        inputs = draw_batch(real, counts[0], model.name, rng) + draw_batch(
            rendered, counts[1], model.name, rng
        )
        losses.append(float(learn(np.stack(inputs))))
        if not np.isfinite(losses[-1]):
            raise TrainingError(f"the loss diverged at step {step}; lower the learning rate")
        if step % 100 == 0 or step == steps:
            logger.info("step %d of %d: loss %.4f", step, steps, np.mean(losses[-100:]))
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            yield _export(model)


def _build(start: FeatNet | str) -> Any:
    if isinstance(start, str):
        return ARCHITECTURES[start]()
    model = ARCHITECTURES[start.architecture]()
    if start.parameters is None or start.parameters.size != model.count_params():
        raise WeightsError("that encoder holds no weights of this release's network to train on from")
    shapes = [weight.shape for weight in model.weights]
    parts = np.split(start.parameters, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    model.set_weights([part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)])
    return model


def _export(model: Any) -> FeatNet:
    graph = to_onnx(model, [tf.TensorSpec((1, *model.input_shape[1:]), name="strips")])
    parameters = np.concatenate([weight.ravel() for weight in model.get_weights()])
    return FeatNet(architecture=model.name, graph=graph.SerializeToString(), parameters=parameters)
