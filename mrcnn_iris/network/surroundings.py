"""The eye around an iris, as the "pixels" mask head is told of it.

The head's sheet ends just past the iris, and its layers learn from irises alone. This small network starts
from ImageNet and sees the whole crop upright, with the lids, the corners and the edge of the frame.
"""

import numpy as np

from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.network.backbones import mobilenet, standardised
from mrcnn_iris.network.backend import keras, ops
from mrcnn_iris.network.layers import Enlarge, conv

PREFIX = "mrcnn_mask_eye_"
STRIDE = 8
"""Pixels of the crop to a cell of the map."""
CHANNELS = 32
"""The first three are trained as logits of usable iris, the iris disc and the pupil disc."""


def build_surroundings() -> keras.Model:
    """Crops that are `halved` to maps `[N, side / STRIDE, side / STRIDE, CHANNELS]`."""
    crops = keras.Input((None, None, 3))
    fine, middle, x = mobilenet(crops, PREFIX, stages=3)
    for level, skip in ((3, middle), (2, fine)):
        x, skip = (
            conv(part, CHANNELS, 1, f"{PREFIX}{name}{level}", kernel_initializer="glorot_uniform")
            for name, part in (("narrow", x), ("skip", skip))
        )
        x = conv(Enlarge()(x) + skip, CHANNELS, 3, f"{PREFIX}up{level}", padding="same", activation="relu")
    maps = conv(x, CHANNELS, 1, f"{PREFIX}map", kernel_initializer="glorot_uniform")
    return keras.Model(crops, maps, name="surroundings")


def halved(crops: Array) -> Array:
    """uint8 crops at half their size, standardised."""
    return standardised(
        ops.depthwise_conv(ops.cast(crops, "float32"), np.full((2, 2, 3, 1), 1 / 4, np.float32), strides=2)
    )
