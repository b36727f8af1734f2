"""One optimiser step, on one device or many."""

import json
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from mrcnn_iris.config import Config
from mrcnn_iris.errors import TrainingError
from mrcnn_iris.network.backend import keras, ops, tf
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.losses import Batch, compute_losses
from mrcnn_iris.training.batches import Fields
from mrcnn_iris.training.optimizers import Muon

_HEADS = "(fpn|rpn|mrcnn)_.*"
LAYER_STAGES = {
    "heads": _HEADS,
    "3+": f"(res|bn)[345].*|blocks_[123]_.*|{_HEADS}",
    "4+": f"(res|bn)[45].*|blocks_[23]_.*|{_HEADS}",
    "5+": f"(res|bn)5.*|blocks_3_.*|{_HEADS}",
    "all": ".*",
}
_BACKBONE_RATE = 0.35
"""Under Muon, the pretrained backbone learns at this share of the rate."""


def make_strategy(config: Config | None) -> Any:
    """All workers of `TF_CONFIG` if it is set, else `GPU_COUNT` local devices; one without a config."""
    if config and os.environ.get("TF_CONFIG"):
        return _cluster_strategy()
    if config is None or config.GPU_COUNT == 1:
        return tf.distribute.get_strategy()
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) < config.GPU_COUNT:
        raise TrainingError(
            f"GPU_COUNT is {config.GPU_COUNT}, but TensorFlow sees {[d.name for d in devices]}"
        )
    return tf.distribute.MirroredStrategy(devices[: config.GPU_COUNT])


@cache
def _cluster_strategy() -> Any:
    return tf.distribute.MultiWorkerMirroredStrategy()


def is_chief() -> bool:
    """Whether this process is the one that writes checkpoints and logs."""
    setup = json.loads(os.environ.get("TF_CONFIG") or "{}")
    leader = "chief" if "chief" in setup.get("cluster", {}) else "worker"
    task = setup.get("task", {})
    return (task.get("type", leader), task.get("index", 0)) == (leader, 0)


class Stepper:
    """Trains the layers that `layers` names: a stage of `LAYER_STAGES`, or a regular expression."""

    def __init__(self, network: IrisNetwork, strategy: Any, layers: str) -> None:
        self._network, self._strategy, config = network, strategy, network.config
        self._names: dict[int, str] = {}
        try:
            pattern = re.compile(LAYER_STAGES.get(layers, layers))
        except re.error as error:
            raise TrainingError(f"layers={layers!r} is no stage and no regular expression: {error}") from None
        for name, layer in network.named_layers().items():
            layer.trainable = bool(pattern.fullmatch(name))
            self._names |= {id(weight): f"{name}.{weight.name}" for weight in layer.trainable_weights}
        self._variables = [variable for variable in network.weights if id(variable) in self._names]
        if not self._variables:
            raise TrainingError(
                f"layers={layers!r} matches no layer; the stages are {', '.join(LAYER_STAGES)}"
            )
        with strategy.scope():
            if config.OPTIMIZER == "sgd":
                self.optimizer = keras.optimizers.SGD(config.LEARNING_RATE, config.LEARNING_MOMENTUM)
            else:
                self.optimizer = Muon(
                    config.LEARNING_RATE,
                    config.LEARNING_MOMENTUM,
                    self._rate_of,
                    weight_decay=config.WEIGHT_DECAY,
                )
                self.optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
            self.optimizer.build(self._variables)
        self._gradients = tf.function(
            lambda batch: strategy.run(self._replica_gradients, (batch,)), autograph=False
        )
        self._update = tf.function(
            lambda gradients: strategy.run(self._replica_update, (gradients,)), autograph=False
        )

    def distribute(self, make: Callable[[int], Fields]) -> Any:
        """Calls `make(replica)` for each device of this process."""
        return self._strategy.experimental_distribute_values_from_function(
            lambda context: tf.nest.map_structure(tf.constant, make(context.replica_id_in_sync_group))
        )

    def step(self, batch: Any, rate: float) -> tuple[dict[str, float], list[tuple[np.ndarray, np.ndarray]]]:
        """Learns from a distributed batch. A loss that is not finite is an error, and changes no weight.

        Returns the losses, and this process's pictures with their false alarms.
        """
        local = self._strategy.experimental_local_results
        terms, gradients, alarms = self._gradients(batch)
        losses = {name: float(value) for name, value in local(terms)[0].items()}
        if broken := [name for name, value in losses.items() if not np.isfinite(value)]:
            raise TrainingError(f"not finite: {', '.join(broken)}")
        self.optimizer.learning_rate.assign(rate)
        self._update(gradients)
        return losses, [
            (pictures.numpy(), found.numpy())
            for name in alarms
            for pictures, found in zip(local(batch[name]), local(alarms[name]), strict=True)
        ]

    def state(self) -> dict[str, np.ndarray]:
        """The optimiser's variables, under names that say which layers it trains."""
        return dict(zip(self._state_names(), (v.numpy() for v in self.optimizer.variables), strict=True))

    def restore(self, state: Mapping[str, np.ndarray]) -> bool:
        """Takes up a stored state, if it is that of the same optimiser on the same layers."""
        names = self._state_names()
        if set(names) != set(state):
            return False
        self.optimizer.set_weights([state[name] for name in names])
        return True

    def _state_names(self) -> list[str]:
        kind = self._network.config.OPTIMIZER
        return [f"{kind}.{index}.{variable.name}" for index, variable in enumerate(self.optimizer.variables)]

    def _rate_of(self, variable: Any) -> float:
        return 1.0 if re.fullmatch(_HEADS, self._names[id(variable)]) else _BACKBONE_RATE

    def _replica_gradients(self, batch: Batch) -> tuple[dict[str, Any], list[Any], Any]:
        """The losses and the clipped gradient of the whole batch, the same on every replica."""
        config, context = self._network.config, tf.distribute.get_replica_context()
        with tf.GradientTape() as tape:
            terms, alarms = compute_losses(self._network, batch)
            terms["loss"] = sum(config.LOSS_WEIGHTS.get(name, 1.0) * value for name, value in terms.items())
        gradients = tape.gradient(terms["loss"], self._variables)
        terms, gradients = context.all_reduce("MEAN", (terms, [tf.convert_to_tensor(g) for g in gradients]))
        gradients, terms["gradient_norm"] = tf.clip_by_global_norm(gradients, config.GRADIENT_CLIP_NORM)
        return terms, gradients, alarms

    def _replica_update(self, gradients: list[Any]) -> None:
        config = self._network.config
        if config.OPTIMIZER == "sgd":
            # The paper's weight decay passes through the momentum; Keras's own does not.
            gradients = [
                gradient + config.WEIGHT_DECAY * ops.convert_to_tensor(variable)
                if variable.ndim > 1
                else gradient
                for gradient, variable in zip(gradients, self._variables, strict=True)
            ]
        # Keras sums over the replicas, each of which holds the mean already.
        replicas = self._strategy.num_replicas_in_sync
        self.optimizer.apply(
            [g / replicas for g in gradients] if replicas > 1 else gradients, self._variables
        )
