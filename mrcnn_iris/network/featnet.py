"""FeatNet (Zhao and Kumar, 2017) and its compact variant.

Both map `[N, rows, angle, (intensity, mask)]` to features and to where these are valid.
"""

from typing import Any

import numpy as np

from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.geometry.rubber_sheet import STRIP_SHAPE, TEXTURE_SHAPE
from mrcnn_iris.network.backend import keras, ops, tf
from mrcnn_iris.network.layers import wrap_pad

_WIDTH = 32
_CHANNELS = 4
_TREND_SIGMA = 20
"""Columns of the code. Slower changes follow the lids and the light, which strangers share."""


def paper_featnet() -> Any:
    """The paper's layer table: one 64×512 map from three scales."""

    def conv(x: Array, filters: int, size: tuple[int, int], name: str, activation: str | None) -> Array:
        options = {"padding": "same", "use_bias": False, "activation": activation, "name": name}
        return keras.layers.Conv2D(filters, size, **options)(x)

    inputs = keras.Input((*STRIP_SHAPE, 2))
    fine = conv(inputs[..., :1], 16, (3, 7), "conv1", "tanh")
    middle = conv(keras.layers.AveragePooling2D(2)(fine), 24, (3, 5), "conv2", "tanh")
    coarse = conv(keras.layers.AveragePooling2D(2)(middle), 32, (3, 3), "conv3", "tanh")
    enlarged = [
        keras.layers.UpSampling2D(factor, interpolation="bilinear")(maps)
        for factor, maps in ((2, middle), (4, coarse))
    ]
    features = conv(ops.concatenate([fine, *enlarged], axis=-1), 1, (3, 3), "conv4", None)
    return keras.Model(inputs, [features, inputs[..., 1:]], name="paper")


def compact_featnet() -> Any:
    """Four maps of 8×128 from a bank of filters, which what lies around each place turns up or down.

    The filters have no bias and the gates see only amplitudes, so negating the texture negates the maps.
    The shape of the lids, which strangers share, therefore cannot set a bit.
    """
    inputs = keras.Input((*TEXTURE_SHAPE, 2))
    # 8×16 filters at stride 4. Written on one channel, they take oneDNN fifty times as long to train.
    x = keras.layers.Conv2D(_WIDTH, (2, 4), use_bias=False, name="filters")(
        _Fold(4)(_Pad(2, 6)(inputs[..., :1]))
    )
    amplitudes = ops.concatenate([ops.abs(x), keras.layers.AveragePooling2D(4)(inputs[..., 1:])], axis=-1)
    coarse = _conv(amplitudes, 32, (2, 4), "coarse1", strides=2, activation="relu")
    context = keras.layers.UpSampling2D(2)(_conv(coarse, 32, (3, 5), "coarse2"))
    # Blur and noise are the whole picture's, and decide which filters can be believed.
    overall = keras.layers.Dense(32, activation="relu", name="overall1")(_MaskedMean()(amplitudes))
    context += keras.layers.Dense(32, name="overall2")(overall)
    for block in ("block1", "block2", "block3"):
        mixed = _conv(x, _WIDTH, (3, 3), f"{block}_filters", gain=0.3, use_bias=False)
        amplitudes = ops.abs(ops.concatenate([x, mixed], axis=-1))
        context = ops.relu(context + _conv(amplitudes, 32, (1, 1), f"{block}_context"))
        gates = ops.sigmoid(_conv(context, 2 * _WIDTH, (1, 1), f"{block}_gates", gain=0.1))
        x = 2 * gates[..., :_WIDTH] * x + gates[..., _WIDTH:] * mixed
    features = _conv(x, _CHANNELS, (3, 3), "features", use_bias=False)
    valid = ops.cast(keras.layers.AveragePooling2D((4, 2))(inputs[..., 1:]) > 0.5, "float32")
    return keras.Model(inputs, [Standardise()(features, valid), valid], name="compact")


ARCHITECTURES = {"compact": compact_featnet, "paper": paper_featnet}


class Standardise(keras.layers.Layer):
    """Interpolates maps to the columns of `valid`, without trend and of unit deviation taken together."""

    def call(self, maps: Array, valid: Array) -> Array:
        columns = valid.shape[2]
        turns = (np.arange(columns)[:, None] - np.arange(columns) + columns / 2) % columns - columns / 2
        step = columns // maps.shape[2]
        apart = (turns[::step] + (step - 1) / 2) / step
        lanczos = (np.sinc(apart) * np.sinc(apart / 3) * (abs(apart) < 3)).astype("float32")
        near = np.exp(-0.5 * (turns / _TREND_SIGMA) ** 2).round(6).astype("float32")
        lines = ops.matmul(ops.transpose(maps, (0, 1, 3, 2)), lanczos)
        valid = ops.transpose(valid, (0, 1, 3, 2))
        lines -= ops.matmul(lines * valid, near) / (ops.matmul(valid, near) + 1e-3)
        energies = ops.mean(lines * lines, axis=2, keepdims=True) * valid
        energy, count = (ops.sum(x, (1, 3), keepdims=True) for x in (energies, valid))
        return ops.transpose(lines / ops.sqrt(energy / (count + 1) + 1e-6), (0, 1, 3, 2))


def _conv(
    x: Array,
    filters: int,
    size: tuple[int, int],
    name: str,
    strides: int = 1,
    gain: float = 1,
    **options: Any,
) -> Array:
    padded = _Pad((size[0] - strides) // 2, (size[1] - strides) // 2)(x)
    initializer = keras.initializers.VarianceScaling(gain)
    return keras.layers.Conv2D(filters, size, strides, kernel_initializer=initializer, name=name, **options)(
        padded
    )


class _Fold(keras.layers.Layer):
    """Moves each square of cells into the channels."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def call(self, maps: Array) -> Array:
        return tf.nn.space_to_depth(maps, self.side)


class _MaskedMean(keras.layers.Layer):
    """The log of each channel's mean over the usable cells. The last channel is the mask."""

    def call(self, maps: Array) -> Array:
        totals = ops.sum(maps * maps[..., -1:], axis=(1, 2), keepdims=True)
        return ops.log(totals / (totals[..., -1:] + 1) + 0.01)


class _Pad(keras.layers.Layer):
    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.rows, self.columns = rows, columns

    def call(self, strips: Array) -> Array:
        return wrap_pad(strips, self.rows, self.columns)
