"""The default mask head. It reads full-resolution pixels on a sheet that reaches past both circles.

Besides the mask it finds each boundary at every angle, with an uncertainty, and solves for the circles by
weighted least squares. Arcs under the lids get little weight.
"""

import math
from typing import NamedTuple

import numpy as np

from mrcnn_iris.config import Config
from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.geometry.rubber_sheet import Sheet
from mrcnn_iris.network.backend import keras, ops
from mrcnn_iris.network.layers import Enlarge, attention_block, conv, output_initializer, strip_conv
from mrcnn_iris.network.polar import sheet_points
from mrcnn_iris.network.surroundings import CHANNELS

_TYPICAL_ERROR = 0.03
_TONES = np.array(
    [[0.5, 0.35, 0.15, 0, 0, 0], [0, 0, 0, 0.35, 0.45, 0.2], [0, 0, 0, 1, -1, 0], [0, 0, 0, 0.5, 0.5, -1]],
    np.float32,
)
"""From six channels of `with_filtered`: grey, blurred grey, and two hues, which may alone show a pupil."""
_ATTENTION_BLOCKS = 2
_ATTENTION_HEADS = 4


class Boundary(NamedTuple):
    """One boundary as the head sees it. Lengths are in iris radii, from the centre of the given iris."""

    log_heat: Array
    """`[N, rows, columns]`: the log probability of the boundary's row, in each column."""
    x: Array
    """`[N, columns]`: where the boundary is."""
    y: Array
    log_error: Array
    """`[N, columns]`: the log of how far off each point is expected to be."""
    circle: Array
    """`[N, (x, y, r)]`."""


class Reading(NamedTuple):
    mask_logits: Array
    score_logits: Array
    iris: Boundary
    pupil: Boundary


def build_pixel_mask_head(config: Config) -> keras.Model:
    """A small U-Net: a prepared strip to five maps (see `read_strips`) and the logit of "this is an iris".

    Its second input is the map of the surroundings, on a sheet of a quarter of the rows and columns.
    """
    strips = keras.Input((*config.MASK_SHAPE, 13))
    surroundings = keras.Input((*(side // 4 for side in config.MASK_SHAPE), CHANNELS))
    widths = [config.MASK_WIDTH * factor for factor in (1, 2, 3, 5)]

    def block(x: Array, level: int, name: str, stride: int = 1) -> Array:
        return strip_conv(x, widths[level], f"mrcnn_mask_{name}{level}", strides=stride, activation="relu")

    skips = [block(strips, 0, "down")]
    for level in (1, 2, 3):
        x = block(skips[-1], level, "down", 2)
        if level == 2:
            x += conv(surroundings, widths[2], 1, "mrcnn_mask_eye_out", kernel_initializer="zeros")
        skips.append(x + block(x, level, "mix"))
    # Attention, and a summary of the whole ring, let one side of the eye explain the other.
    x = skips.pop()
    cells = keras.layers.Reshape((-1, widths[3]))(x)
    for index in range(_ATTENTION_BLOCKS):
        cells = attention_block(cells, math.gcd(widths[3], _ATTENTION_HEADS), f"mrcnn_mask_attention{index}")
    x = keras.layers.Reshape(x.shape[1:])(cells)
    ring = keras.layers.Flatten()(ops.mean(x, axis=2))
    ring = keras.layers.Dense(2 * widths[3], activation="relu", name="mrcnn_mask_ring")(ring)
    score = keras.layers.Dense(1, kernel_initializer=output_initializer(), name="mrcnn_mask_score")(ring)
    context = keras.layers.Dense(x.shape[1] * widths[3], name="mrcnn_mask_context")(ring)
    x = block(x + keras.layers.Reshape((x.shape[1], 1, widths[3]))(context), 3, "up")
    for level in (2, 1, 0):
        x = conv(x, widths[level], 1, f"mrcnn_mask_narrow{level}", kernel_initializer="glorot_uniform")
        x = block(Enlarge()(x) + skips[level], level, "up")
    maps = conv(x, 5, 1, "mrcnn_mask", kernel_initializer=output_initializer())
    return keras.Model([strips, surroundings], [maps, score], name="mask_head")


def with_filtered(crops: Array) -> Array:
    """The crops' three channels, three blurred ones, and the roughness of the green one.

    The sheet samples too sparsely to average noise or lashes. Lashes as dark as the iris show only by
    hiding its pattern, which makes it less rough.
    """

    def blur(planes: Array) -> Array:
        # TensorFlow's pooling of three channels would take over half as long as the whole head.
        kernel = np.full((3, 3, planes.shape[-1], 1), 1 / 9, np.float32)
        return ops.depthwise_conv(planes, kernel, padding="same")

    crops = ops.cast(crops, "float32")
    blurred = blur(crops)
    return ops.concatenate([crops, blurred, blur(ops.abs(crops - blurred)[..., 1:2])], axis=-1)


def read_strips(head: keras.Model, sheet: Sheet, pixels: Array, around: Array, circles: Array) -> Reading:
    """Runs the head on `with_filtered` crops and the maps `around` them, unwrapped with `[N, 6]` circles."""
    x, y = sheet_points(sheet, to_iris_units(circles, circles))
    maps, score = head([_prepare(sheet, pixels, x, y), around])
    mask, iris_heat, pupil_heat, iris_error, pupil_error = ops.unstack(ops.transpose(maps, (3, 0, 1, 2)))
    return Reading(
        mask, score[:, 0], _boundary(iris_heat, iris_error, x, y), _boundary(pupil_heat, pupil_error, x, y)
    )


def to_iris_units(circles: Array, frame: Array) -> Array:
    """`[N, 6]` circles in units of the iris radius of `frame`, from its centre."""
    return (circles - _origin(frame)) / frame[:, 4:5]


def measured_circles(reading: Reading, frame: Array) -> Array:
    """The two fitted circles as `[N, 6]`, back in the pixels of `frame`."""
    iris, pupil = reading.iris.circle, reading.pupil.circle
    joined = ops.concatenate([iris[:, :2], pupil[:, :2], iris[:, 2:], pupil[:, 2:]], axis=1)
    return joined * frame[:, 4:5] + _origin(frame)


def _origin(frame: Array) -> Array:
    return ops.concatenate([frame[:, :2], frame[:, :2], 0 * frame[:, :2]], axis=1)


def _prepare(sheet: Sheet, pixels: Array, x: Array, y: Array) -> Array:
    """Colour, the faint detail of the iris itself, and where each cell lies."""

    def standardise(values: Array, reference: Array, floor: float, axes: tuple[int, ...] = (2, 3)) -> Array:
        mean = ops.mean(reference, axis=axes, keepdims=True)
        spread = ops.mean(ops.abs(reference - mean), axis=axes, keepdims=True)
        return (values - mean) / (1.5 * spread + floor)

    # The logarithm keeps glare from flattening a dark eye. Whole planes are faster to work on than cells.
    pixels = ops.transpose(pixels, (0, 3, 1, 2))
    logs = ops.log(pixels[:, :6] + 12.0)
    rough = ops.log(pixels[:, 6:] + 0.2) - logs[:, 4:5]
    tones = ops.matmul(_TONES, ops.reshape(logs, (-1, 6, sheet.rows * sheet.columns)))
    tones = ops.reshape(tones, (-1, len(_TONES), sheet.rows, sheet.columns))
    detail = 1.5 * ops.tanh(0.5 * standardise(tones, tones[:, :, sheet.margin // 2 : sheet.rows // 2], 0.02))
    colour, grey = logs[:, :3], tones[:, 1:2]
    planes = [
        standardise(colour, colour, 0.03, (1, 2, 3)),
        detail[:, :1],
        ops.stack([x, y, x * x + y * y - 0.7, 0 * x + sheet.depths[:, None]], axis=1),
        detail[:, 1:],
        standardise(grey, grey, 0.03),
        standardise(rough, rough[:, :, sheet.margin : -sheet.margin], 0.2),
    ]
    return ops.transpose(ops.concatenate(planes, axis=1), (0, 2, 3, 1))


def _boundary(heat_logits: Array, errors: Array, x: Array, y: Array) -> Boundary:
    log_heat = ops.log_softmax(heat_logits, axis=1)
    heat = ops.exp(log_heat)
    x, y, errors = (ops.sum(heat * values, axis=1) for values in (x, y, errors))
    log_error = float(np.log(_TYPICAL_ERROR)) + 2.5 * ops.tanh(errors / 2.5)
    return Boundary(log_heat, x, y, log_error, _fit_circle(x, y, ops.softmax(-2 * log_error, axis=1)))


def _fit_circle(x: Array, y: Array, weights: Array) -> Array:
    """Kåsa's least-squares circle through weighted points `[N, columns]`."""

    def mean(values: Array) -> Array:
        return ops.sum(weights * values, axis=1, keepdims=True)

    mean_x, mean_y = mean(x), mean(y)
    x, y = x - mean_x, y - mean_y
    square = x * x + y * y
    ridge = 1e-4 * mean(square) + 1e-7
    xx, xy, yy, xs, ys = (
        mean(x * x) + ridge,
        mean(x * y),
        mean(y * y) + ridge,
        mean(x * square),
        mean(y * square),
    )
    determinant = 2 * (xx * yy - xy * xy)
    centre_x, centre_y = (yy * xs - xy * ys) / determinant, (xx * ys - xy * xs) / determinant
    radius = ops.sqrt(mean(square) + centre_x * centre_x + centre_y * centre_y + 1e-8)
    return ops.concatenate([mean_x + centre_x, mean_y + centre_y, radius], axis=1)
