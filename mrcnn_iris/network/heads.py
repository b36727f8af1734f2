"""The paper's three heads: DC-RPN (section 3.1), DC-CRN (3.3) and the mask network (3.4).

Layer names are matterport's, so that its COCO weights load by name.
"""

from mrcnn_iris.config import Config
from mrcnn_iris.network.backend import keras
from mrcnn_iris.network.layers import WholeConv, batch_norm, conv, output_initializer, strip_conv

OUTPUT_LAYERS = ("rpn_class_raw", "rpn_bbox_pred", "mrcnn_class_logits", "mrcnn_bbox_fc", "mrcnn_mask")
"""The layers whose shapes differ from Mask R-CNN's."""


def build_rpn(config: Config) -> keras.Model:
    """A pyramid level to logits `[B, anchors, (background, iris)]` and deltas `[B, anchors, 6]`."""
    level = keras.Input((None, None, config.TOP_DOWN_PYRAMID_SIZE))
    anchors = len(config.RPN_ANCHOR_SCALES) * len(config.RPN_ANCHOR_RATIOS)
    x = conv(level, config.RPN_WIDTH, 3, "rpn_conv_shared", padding="same", activation="relu")
    outputs = [
        keras.layers.Reshape((-1, size))(
            conv(x, anchors * size, 1, name, kernel_initializer=output_initializer())
        )
        for name, size in (("rpn_class_raw", 2), ("rpn_bbox_pred", 6))
    ]
    return keras.Model(level, outputs, name="rpn_model")


def build_crn(config: Config) -> keras.Model:
    """Polar RoIs to logits `[N, (background, iris)]` and deltas `[N, 6]`."""
    x = rois = keras.Input((config.POOL_SIZE, config.POOL_SIZE, config.TOP_DOWN_PYRAMID_SIZE))
    # Two fully connected layers, stored as convolutions as matterport stores them.
    for index, size in ((1, config.POOL_SIZE), (2, 1)):
        name = f"mrcnn_class_conv{index}"
        x = WholeConv(config.FPN_CLASSIF_FC_LAYERS_SIZE, size, name=name, kernel_initializer="he_normal")(x)
        x = keras.layers.ReLU()(batch_norm(x, f"mrcnn_class_bn{index}"))
    x = keras.layers.Flatten()(x)
    outputs = [
        keras.layers.Dense(size, name=name, kernel_initializer=output_initializer())(x)
        for name, size in (("mrcnn_class_logits", 2), ("mrcnn_bbox_fc", 6))
    ]
    return keras.Model(rois, outputs, name="crn")


def build_feature_mask_head(config: Config) -> keras.Model:
    """Polar RoIs of half the mask's size to mask logits `[N, rows, columns]`."""
    rows, columns = config.MASK_SHAPE
    x = rois = keras.Input((rows // 2, columns // 2, config.TOP_DOWN_PYRAMID_SIZE))
    for index in range(1, 5):
        x = strip_conv(x, config.MASK_WIDTH, f"mrcnn_mask_conv{index}")
        x = keras.layers.ReLU()(batch_norm(x, f"mrcnn_mask_bn{index}"))
    x = keras.layers.Conv2DTranspose(config.MASK_WIDTH, 2, 2, activation="relu", name="mrcnn_mask_deconv")(x)
    x = conv(x, 1, 1, "mrcnn_mask", kernel_initializer=output_initializer())
    return keras.Model(rois, x[..., 0], name="mask_head")
