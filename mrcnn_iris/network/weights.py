"""Name-keyed `.h5` weights files, in the layout of Keras 2 and matterport: `/<layer>/<layer>/<weight>:0`.

Our files also record their format version and configuration. Reading one never runs code from it.
"""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from mrcnn_iris.config import NETWORK_SETTINGS, Config
from mrcnn_iris.errors import WeightsError
from mrcnn_iris.files import StrPath, atomic_write
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.surroundings import PREFIX

FORMAT = "mrcnn_iris.weights"
FORMAT_VERSION = 3
_OPTIMIZER_GROUP = "optimizer_weights"

Layers = Mapping[str, Mapping[str, np.ndarray]]
"""Values by layer name, then by weight name ("kernel", "bias", "gamma", ...)."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    """Where a training run stood when it wrote a checkpoint."""

    epoch: int = 0
    best_score: float = -1.0
    optimizer: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredWeights:
    source: str
    layers: Layers
    settings: Mapping[str, Any] | None = None
    """None for a file that another program wrote."""
    progress: Progress | None = None
    version: int = FORMAT_VERSION

    def config(self) -> Config:
        """The configuration that the weights were trained with."""
        if self.settings is None:
            raise WeightsError(
                f"{self.source} records no configuration: give a Config, or use weights of ours"
            )
        return Config(**self.settings)


def write_weights(network: IrisNetwork, path: StrPath, progress: Progress | None = None) -> None:
    """Writes the file whole or not at all."""
    with atomic_write(path) as scratch, h5py.File(scratch, "w", libver="v110") as file:
        file.attrs.update(
            format=FORMAT, format_version=FORMAT_VERSION, config=json.dumps(network.config.to_dict())
        )
        for name, layer in network.named_layers().items():
            for weight in layer.weights:
                file.create_dataset(f"{name}/{name}/{weight.name}:0", data=weight.numpy(), fletcher32=True)
        if progress:
            group = file.create_group(_OPTIMIZER_GROUP)
            group.attrs.update(epoch=progress.epoch, best_score=progress.best_score)
            group.update(progress.optimizer)


def read_weights(path: StrPath) -> StoredWeights:
    """Reads one of our files, or any Keras 2 weights file."""
    if not Path(path).is_file():
        raise WeightsError(f"{path}: no such weights file")
    layers: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    settings = progress = None
    version = FORMAT_VERSION

    def collect(name: str, node: object) -> None:
        parts = name.split("/")
        if isinstance(node, h5py.Dataset) and len(parts) > 1 and parts[0] != _OPTIMIZER_GROUP:
            layers[parts[-2]][parts[-1].split(":")[0]] = node[()]

    try:
        with h5py.File(path, "r") as file:
            if file.attrs.get("format") == FORMAT:
                if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                    raise WeightsError(f"{path}: format version {version} needs a newer mrcnn_iris")
                settings = json.loads(file.attrs["config"])
                if (group := file.get(_OPTIMIZER_GROUP)) is not None:
                    state = {name: value[()] for name, value in group.items()}
                    progress = Progress(int(group.attrs["epoch"]), float(group.attrs["best_score"]), state)
            file.visititems(collect)
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise WeightsError(f"{path}: damaged, or not an .h5 weights file") from error
    return StoredWeights(str(path), dict(layers), settings, progress, int(version))


def apply_weights(network: IrisNetwork, stored: StoredWeights, exclude: Iterable[str] = ()) -> None:
    """Loads every layer whose name matches none of the `exclude` patterns, or fails and changes nothing."""
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    everything = network.named_layers()
    layers = {
        name: layer for name, layer in everything.items() if not any(re.fullmatch(p, name) for p in patterns)
    }
    ours = network.config.to_dict()
    for name, affected in NETWORK_SETTINGS.items():
        theirs = (stored.settings or ours).get(name)
        if theirs != ours[name] and any(re.fullmatch(affected, layer) for layer in layers):
            raise WeightsError(
                f"{stored.source} was trained with {name} = {theirs!r}, and the Config has {ours[name]!r}: "
                f"use that value, or exclude the layers {affected!r}"
            )
    pairs, faults = [], {}
    for name, layer in layers.items():
        for weight in layer.weights:
            value = stored.layers.get(name, {}).get(weight.name)
            if stored.version < FORMAT_VERSION:
                value = _migrated(stored.version, name, weight, value)
            if value is None:
                faults[name] = "missing"
            elif value.shape != tuple(weight.shape):
                faults.setdefault(name, f"expected {tuple(weight.shape)}, got {value.shape}")
            elif value.dtype.kind != "f" or not np.isfinite(value).all():
                faults[name] = "not finite numbers"
            pairs.append((weight, value))
    if faults:
        listed = ", ".join(f"{name} ({fault})" for name, fault in faults.items())
        raise WeightsError(
            f"{stored.source} would leave {len(faults)} layers random, unless you exclude them: {listed}"
        )
    for weight, value in pairs:
        weight.assign(value)
    if skipped := [name for name in everything if name not in layers]:
        logger.info("Loaded %d layers from %s. Skipped: %s.", len(layers), stored.source, ", ".join(skipped))


def _migrated(version: int, layer: str, weight: Any, value: np.ndarray | None) -> np.ndarray | None:
    """Zeros stand for what the "pixels" head of an older version lacks, and change no result.

    Version 2 has no surroundings and one input fewer. Version 1 also has no attention, and four fewer still.
    """
    if layer.startswith(PREFIX) or (version == 1 and layer.startswith("mrcnn_mask_attention")):
        return np.zeros(weight.shape, np.float32) if layer.endswith("_out") else weight.numpy()
    if layer == "mrcnn_mask_down0" and value is not None and value.ndim == 4:
        return np.pad(value, [(0, 0), (0, 0), (0, 5 if version == 1 else 1), (0, 0)])
    return value


def load_network(path: StrPath) -> IrisNetwork:
    """The network that a file's own settings describe, with its weights."""
    stored = read_weights(path)
    network = IrisNetwork(stored.config())
    apply_weights(network, stored)
    return network
