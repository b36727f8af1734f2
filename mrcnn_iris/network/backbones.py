"""Backbones and the feature pyramid. Each backbone returns its maps at strides 4, 8, 16 and 32."""

from string import ascii_lowercase

from mrcnn_iris.config import Config
from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.network.backend import keras, ops
from mrcnn_iris.network.layers import Enlarge, batch_norm, conv

STRIDES = (4, 8, 16, 32)
RESNET_DEPTHS = {"resnet50": (3, 4, 6, 3), "resnet101": (3, 4, 23, 3)}

# MobileNetV4-Conv-S: each block's first depthwise kernel, middle depthwise kernel and expansion. 0 is none.
_MOBILE_STAGES = {
    2: (96, [(5, 5, 3), (0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2), (3, 0, 4)]),
    3: (128, [(3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4)]),
}
_TORCH_EPSILON = 1e-5


def build_backbone(config: Config) -> keras.Model:
    """Normalised images to four maps."""
    images = keras.Input((None, None, 3))
    maps = mobilenet(images) if config.BACKBONE == "mobilenetv4" else _resnet(images, config)
    return keras.Model(images, maps, name="backbone")


def build_pyramid(config: Config, backbone: keras.Model) -> keras.Model:
    """The backbone's maps to one map for each of `FPN_STRIDES`."""
    inputs = [keras.Input(output.shape[1:]) for output in backbone.outputs]
    width, levels, merged = config.TOP_DOWN_PYRAMID_SIZE, [], None
    linear = {"kernel_initializer": "glorot_uniform", "padding": "same"}
    first = STRIDES.index(config.FPN_STRIDES[0])
    for index in range(3, first - 1, -1):
        lateral = conv(inputs[index], width, 1, f"fpn_c{index + 2}p{index + 2}", **linear)
        merged = lateral if merged is None else lateral + Enlarge()(merged)
        if STRIDES[index] in config.FPN_STRIDES:
            levels.append(conv(merged, width, 3, f"fpn_p{index + 2}", **linear))
    return keras.Model(inputs[first:], levels[::-1], name="fpn")


def standardised(images: Array) -> Array:
    """Float images `[B, H, W, 3]`, each brought to zero mean and about unit spread."""
    images -= ops.mean(images, axis=(1, 2, 3), keepdims=True)
    return images / (ops.sqrt(ops.mean(images * images, axis=(1, 2, 3), keepdims=True)) + 3.0)


def _centred(x: Array, size: int, stride: int) -> tuple[Array, str]:
    """Input and padding mode for a kernel centred on every `stride`-th cell, which "same" is not."""
    if stride == 1 or size == 1:
        return x, "same"
    return keras.layers.ZeroPadding2D(size // 2)(x), "valid"


def mobilenet(x: Array, prefix: str = "", stages: int = 4) -> list[Array]:
    """The maps of the first `stages`. After `prefix`, layer names are timm's, with underscores for dots."""

    def unit(
        x: Array, filters: int | None, size: int, name: str, stride: int = 1, relu: bool = True
    ) -> Array:
        name = prefix + name
        x, padding = _centred(x, size, stride)
        options = {"strides": stride, "padding": padding, "use_bias": False}
        if filters:
            x = conv(
                x,
                filters,
                size,
                f"{name}_conv",
                kernel_initializer="he_normal" if relu else "lecun_normal",
                **options,
            )
        else:
            spread = keras.initializers.RandomNormal(stddev=1 / size)
            x = keras.layers.DepthwiseConv2D(
                size, name=f"{name}_conv", depthwise_initializer=spread, **options
            )(x)
        x = batch_norm(x, f"{name}_bn", _TORCH_EPSILON)
        return keras.layers.ReLU()(x) if relu else x

    x, maps = unit(x, 32, 3, "stem", 2), []
    for stage, (wide, narrow) in enumerate([(32, 32), (96, 64)]):
        x = unit(unit(x, wide, 3, f"blocks_{stage}_0", 2), narrow, 1, f"blocks_{stage}_1")
        maps.append(x)
    for stage in range(2, stages):
        filters, blocks = _MOBILE_STAGES[stage]
        for index, (first, middle, expansion) in enumerate(blocks):
            name = f"blocks_{stage}_{index}"
            y = unit(x, None, first, f"{name}_dw_start", relu=False) if first else x
            y = unit(y, expansion * x.shape[-1], 1, f"{name}_pw_exp")
            y = unit(y, None, middle, f"{name}_dw_mid", 1 if index else 2) if middle else y
            y = unit(y, filters, 1, f"{name}_pw_proj", relu=False)
            x = x + y if index else y
        maps.append(x)
    return maps


def _resnet(x: Array, config: Config) -> list[Array]:
    """Layer names and shapes are matterport's."""
    torch = config.RESNET_VARIANT == "torchvision"

    def unit(
        x: Array, filters: int, size: int, names: tuple[str, str], stride: int = 1, **norm: object
    ) -> Array:
        x, padding = _centred(x, size, stride)
        x = conv(x, filters, size, names[0], strides=stride, padding=padding)
        return batch_norm(x, names[1], _TORCH_EPSILON if torch else 1e-3, **norm)

    relu = keras.activations.relu
    # Untrained, the stem has to bring pixel values down to unit size by itself.
    start = keras.initializers.Constant(1.0 if config.MEAN_PIXEL is None else 1 / 64)
    x = relu(unit(x, 64, 7, ("conv1", "bn_conv1"), 2, gamma_initializer=start))
    x, padding = _centred(x, 3, 2) if torch else (x, "same")
    x, maps = keras.layers.MaxPooling2D(3, 2, padding)(x), []
    for stage, depth in enumerate(RESNET_DEPTHS[config.BACKBONE], start=2):
        filters = 16 * 2**stage
        for block in ascii_lowercase[:depth]:
            names = {
                part: (f"res{stage}{block}_branch{part}", f"bn{stage}{block}_branch{part}")
                for part in ("1", "2a", "2b", "2c")
            }
            stride = 2 if block == "a" and stage > 2 else 1
            y = relu(unit(x, filters, 1, names["2a"], 1 if torch else stride))
            y = relu(unit(y, filters, 3, names["2b"], stride if torch else 1))
            # An untrained block starts as the identity, or a hundred layers would overflow.
            y = unit(y, 4 * filters, 1, names["2c"], gamma_initializer="zeros")
            x = relu(y + (unit(x, 4 * filters, 1, names["1"], stride) if block == "a" else x))
        maps.append(x)
    return maps
