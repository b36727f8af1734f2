"""Starting points for training: matterport's COCO weights, and backbones converted from PyTorch."""

import os
import re
import shutil
import urllib.request
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from mrcnn_iris.config import Config
from mrcnn_iris.errors import WeightsError
from mrcnn_iris.files import atomic_write
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.heads import OUTPUT_LAYERS
from mrcnn_iris.network.surroundings import PREFIX
from mrcnn_iris.network.weights import Layers, StoredWeights, apply_weights, read_weights

COCO_URL = "https://github.com/matterport/Mask_RCNN/releases/download/v2.0/mask_rcnn_coco.h5"

BACKBONE_MODELS = {
    ("imagenet", "mobilenetv4"): "timm/mobilenetv4_conv_small.e2400_r224_in1k",
    ("imagenet", "resnet50"): "timm/resnet50.a1_in1k",
    ("imagenet", "resnet101"): "timm/resnet101.a1_in1k",
    ("detr", "resnet50"): "facebook/detr-resnet-50",
}
"""The Hugging Face model for each source and backbone."""

_DETR_PREFIX = "model.backbone.conv_encoder.model."
_IMAGENET_SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)
_NORM_WEIGHTS = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


def cache_folder() -> Path:
    """Where downloads are kept, and where to put them on a machine that is offline."""
    return Path(os.environ.get("MRCNN_IRIS_CACHE") or Path.home() / ".cache" / "mrcnn_iris")


def load_coco(network: IrisNetwork, path: Path | None = None) -> None:
    """Loads `mask_rcnn_coco.h5` into the paper's configuration, all but the five output layers."""
    cached = cache_folder() / "mask_rcnn_coco.h5"
    if path is None and not cached.is_file():
        try:
            with urllib.request.urlopen(COCO_URL, timeout=30) as response, atomic_write(cached) as scratch:
                with scratch.open("wb") as file:
                    shutil.copyfileobj(response, file)
                read_weights(scratch)
        except (OSError, WeightsError) as error:
            raise WeightsError(f"cannot download {COCO_URL} ({error}): save it as {cached}") from error
    settings = network.config.to_dict() | {"RESNET_VARIANT": "matterport", "BACKBONE": "resnet101"}
    apply_weights(network, replace(read_weights(path or cached), settings=settings), OUTPUT_LAYERS)


def load_backbone(network: IrisNetwork, source: str) -> None:
    """Starts the backbone from "imagenet", or from the COCO-trained ResNet-50 of "detr".

    The backbone of the "pixels" mask head starts from ImageNet with either.
    """
    config = network.config
    layers = dict(_fetch(source, config))
    if config.MASK_HEAD == "pixels":
        layers |= {PREFIX + name: values for name, values in _fetch("imagenet", Config()).items()}
    settings = config.to_dict() | {"RESNET_VARIANT": "torchvision"}
    stored = StoredWeights(BACKBONE_MODELS[source, config.BACKBONE], layers, settings)
    apply_weights(network, stored, exclude=[f"(?!{PREFIX}(stem|blocks))(fpn|rpn|mrcnn)_.*"])


def _fetch(source: str, config: Config) -> Layers:
    import huggingface_hub
    from safetensors.numpy import load_file

    model = BACKBONE_MODELS.get((source, config.BACKBONE))
    if model is None:
        raise WeightsError(f"there are no {source} weights for BACKBONE = {config.BACKBONE!r}")
    path = cache_folder() / f"{model.split('/')[1]}.safetensors"
    if not path.is_file():
        try:
            path = Path(huggingface_hub.hf_hub_download(model, "model.safetensors"))
        except Exception as error:  # The hub's errors share no base.
            url = huggingface_hub.hf_hub_url(model, "model.safetensors")
            raise WeightsError(f"cannot download {url}: save it as {path}") from error
    return convert_backbone(load_file(path), config)


def convert_backbone(tensors: Mapping[str, np.ndarray], config: Config) -> Layers:
    """timm's tensors under our layer names and in our axis order."""
    mobile = config.BACKBONE == "mobilenetv4"
    layers: dict[str, dict[str, np.ndarray]] = {}
    for key, value in tensors.items():
        module, _, weight = key.removeprefix(_DETR_PREFIX).rpartition(".")
        name = _mobilenet_name(module) if mobile else _resnet_name(module)
        if value.ndim == 4:
            kernel = value.transpose((2, 3, 0, 1) if "_dw_" in name else (2, 3, 1, 0))
            layers[name] = {"kernel": kernel, "bias": np.zeros(len(value), np.float32)}
        elif weight in _NORM_WEIGHTS:
            layers.setdefault(name, {})[_NORM_WEIGHTS[weight]] = value
    if config.MEAN_PIXEL is not None:
        # The source divides pixels by their spread; our input is only shifted.
        stem = layers["stem_conv" if mobile else "conv1"]
        stem["kernel"] = stem["kernel"] / _IMAGENET_SPREAD[:, None]
    return layers


def _mobilenet_name(module: str) -> str:
    return {"conv_stem": "stem_conv", "bn1": "stem_bn"}.get(
        module, module.replace(".bn1", ".bn").replace(".", "_")
    )


def _resnet_name(module: str) -> str:
    match = re.fullmatch(r"layer(\d)\.(\d+)\.(conv|bn|downsample\.)(\d)", module)
    if match is None:
        return "bn_conv1" if module == "bn1" else module
    layer, block, kind, index = match.groups()
    is_conv = kind == "conv" or index == "0"
    branch = "1" if kind == "downsample." else f"2{ascii_lowercase[int(index) - 1]}"
    return f"{'res' if is_conv else 'bn'}{int(layer) + 1}{ascii_lowercase[int(block)]}_branch{branch}"
