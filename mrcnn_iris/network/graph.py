"""The four stages joined into one network, which serves training, inference and export."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mrcnn_iris.config import Config
from mrcnn_iris.geometry.anchors import DELTA_UNITS, apply_deltas, pyramid_anchors
from mrcnn_iris.geometry.circles import Array, nest, squares
from mrcnn_iris.geometry.rubber_sheet import Sheet
from mrcnn_iris.geometry.window import CROP_SIDE
from mrcnn_iris.network.backbones import build_backbone, build_pyramid, standardised
from mrcnn_iris.network.backend import keras, ops, tf
from mrcnn_iris.network.heads import build_crn, build_feature_mask_head, build_rpn
from mrcnn_iris.network.pixel_head import (
    Reading,
    build_pixel_mask_head,
    measured_circles,
    read_strips,
    with_filtered,
)
from mrcnn_iris.network.polar import PolarRoI
from mrcnn_iris.network.surroundings import STRIDE, build_surroundings, halved

SIGNATURE = (
    tf.TensorSpec((None, None, 3), tf.uint8, name="pixels"),
    tf.TensorSpec((None, 6), tf.float32, name="start"),
)
"""The inputs of the inference graph."""

_BORDER = 24
"""The pixels on each side of a crop that only the surroundings show, as the sheet ends before them."""


class Scan(NamedTuple):
    """The pyramid of a batch, and the DC-RPN's verdict on every anchor."""

    levels: list[Array]
    anchors: Array
    logits: Array
    deltas: Array


class Look(NamedTuple):
    """All that the "pixels" head needs of a batch of crops, whichever circles it starts from."""

    pixels: Array
    surroundings: Array


class IrisNetwork(keras.Model):
    """Backbone, FPN, DC-RPN, DC-CRN and mask head."""

    def __init__(self, config: Config) -> None:
        super().__init__(name="iris_rcnn")
        self.config = config
        self.backbone = build_backbone(config)
        self.pyramid = build_pyramid(config, self.backbone)
        self.rpn = build_rpn(config)
        self.pool = PolarRoI(config.pool_sheet, config.FPN_STRIDES)
        self.crn = build_crn(config)
        sheet = config.mask_sheet
        if config.MASK_HEAD == "pixels":
            self.mask_pool = PolarRoI(sheet)
            self.surroundings = build_surroundings()
            self.surroundings_pool = PolarRoI(
                Sheet(sheet.rows // 4, sheet.columns // 4, sheet.margin // 4), (STRIDE,)
            )
            self.mask_head = build_pixel_mask_head(config)
        else:
            self.mask_pool = PolarRoI(
                Sheet(sheet.rows // 2, sheet.columns // 2, sheet.margin // 2), config.FPN_STRIDES
            )
            self.mask_head = build_feature_mask_head(config)
        self.built = True

    def named_layers(self) -> dict[str, keras.layers.Layer]:
        """Every layer that holds weights, by the name that weights files use."""

        def leaves(model: keras.Model) -> Iterator[keras.layers.Layer]:
            for layer in model.layers:
                yield from leaves(layer) if isinstance(layer, keras.Model) else [layer]

        return {layer.name: layer for layer in leaves(self) if layer.weights}

    def normalize(self, images: Array) -> Array:
        """uint8 `[B, H, W, (r, g, b)]` to the backbone's input."""
        images = ops.cast(images, "float32")
        if self.config.MEAN_PIXEL is not None:
            return images - np.array(self.config.MEAN_PIXEL, np.float32)
        return standardised(images)

    def scan(self, images: Array, training: bool = False) -> Scan:
        """Runs backbone, FPN and DC-RPN on images whose sides are multiples of 32."""
        config = self.config
        maps = self.backbone(self.normalize(images), training=training)
        levels = keras.tree.flatten(
            self.pyramid(keras.tree.pack_sequence_as(self.pyramid.input, maps[-len(self.pyramid.inputs) :]))
        )
        logits, deltas = (
            ops.concatenate(parts, axis=1) for parts in zip(*map(self.rpn, levels), strict=True)
        )
        shape = ops.shape(images)[1:3]
        anchors = pyramid_anchors(
            shape, config.FPN_STRIDES, config.RPN_ANCHOR_SCALES, config.RPN_ANCHOR_RATIOS, ops
        )
        return Scan(levels, anchors, logits, deltas)

    def propose(self, scan: Scan, index: int, count: int) -> Array:
        """Up to `count` proposals `[N, 6]` for one image of the batch, best first."""
        odds = log_odds(scan.logits[index])
        odds, best = tf.math.top_k(odds, tf.minimum(self.config.PRE_NMS_LIMIT, tf.shape(odds)[0]))
        circles = decode(tf.gather(scan.anchors, best), tf.gather(scan.deltas[index], best))
        return tf.gather(circles, _suppress(circles, odds, count, self.config.RPN_NMS_THRESHOLD))

    def classify(self, levels: list[Array], rois: Array, training: bool = False) -> tuple[Array, Array]:
        """The DC-CRN's logits `[B × N, 2]` and deltas `[B × N, 6]` for RoIs `[B, N, 6]`."""
        logits, deltas = self.crn(self.pool(levels, rois), training=training)
        return logits, deltas

    def mask_from_features(self, levels: list[Array], rois: Array, training: bool = False) -> Array:
        """The "features" head's logits `[B × N, rows, columns]`."""
        return self.mask_head(self.mask_pool(levels, rois), training=training)

    def read_crops(self, crops: Array, circles: Array) -> Reading:
        """The "pixels" head's reading of uint8 crops `[N, side, side, 3]` with one double circle each."""
        return self.read(self.look(crops), circles)

    def look(self, crops: Array, training: bool = False) -> Look:
        """The half of `read_crops` that does not depend on the circles."""
        middle = crops[:, _BORDER:-_BORDER, _BORDER:-_BORDER]
        return Look(with_filtered(middle), self.surroundings(halved(crops), training=training))

    def read(self, look: Look, circles: Array) -> Reading:
        """The other half."""
        shift = np.array([_BORDER] * 4 + [0, 0], np.float32)
        strips = self.mask_pool([look.pixels], (circles - shift)[:, None])
        around = self.surroundings_pool([look.surroundings], circles[:, None])
        return read_strips(self.mask_head, self.config.mask_sheet, strips, around, circles)

    def inference_function(self) -> Callable[[Array, Array], Any]:
        """The inference graph, traced once for all sizes: `measure` given a `start` circle, else `search`."""
        search = tf.function(self.search, input_signature=SIGNATURE[:1], autograph=False)
        measure = tf.function(self.measure, input_signature=SIGNATURE, autograph=False)
        return lambda pixels, start: measure(pixels, start) if len(start) else search(pixels)

    def search(self, pixels: Array) -> dict[str, Array]:
        """The irises of one scaled image: `circles [N, 6]`, their log `odds [N]`, and `masks`.

        Masks are logits `[N, rows, columns]` with the "features" head; with the other there are none yet.
        """
        config = self.config
        scan = self.scan(pixels[None])
        rois = self.propose(scan, 0, config.POST_NMS_ROIS_INFERENCE)
        logits, deltas = self.classify(scan.levels, rois[None])
        circles, odds = decode(rois, deltas), log_odds(logits)
        kept = _suppress(circles, odds, config.DETECTION_MAX_INSTANCES, config.DETECTION_NMS_THRESHOLD)
        circles, odds = tf.gather(circles, kept), tf.gather(odds, kept)
        if config.MASK_HEAD == "features":
            masks = self.mask_from_features(scan.levels, circles[None])
        else:
            masks = tf.zeros((0, *config.MASK_SHAPE))
        return {"circles": circles, "odds": odds, "masks": masks}

    def measure(self, pixels: Array, start: Array) -> dict[str, Array]:
        """As `search`, for the crop around `start` `[1, 6]`, on whose sheet the mask lies."""
        start = ops.reshape(start, (1, 6))
        reading = self.read_crops(ops.reshape(pixels, (1, CROP_SIDE, CROP_SIDE, 3)), start)
        circles = nest(measured_circles(reading, start), ops)
        return {"circles": circles, "odds": reading.score_logits, "masks": reading.mask_logits}


def log_odds(logits: Array) -> Array:
    """The log odds of "iris" under a softmax of `[..., (background, iris)]`."""
    return logits[..., 1] - logits[..., 0]


def decode(source: Array, predicted: Array) -> Array:
    """The double circles that a head's regression output stands for."""
    return nest(apply_deltas(source, predicted * DELTA_UNITS, ops), ops)


def _suppress(circles: Array, odds: Array, count: int, threshold: float) -> Array:
    """Non-maximum suppression on the iris squares; the indices that stay, best first."""
    return tf.image.non_max_suppression(squares(circles, ops)[:, 0], odds, count, threshold)
