"""Settings, in matterport's style: subclass `Config` and override upper-case attributes."""

import difflib
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from mrcnn_iris.errors import ConfigError
from mrcnn_iris.geometry.rubber_sheet import Sheet


class Config:
    """The small configuration that the shipped weights were trained with.

    Keyword arguments override settings too: `Config(IMAGES_PER_GPU=2)`. An unknown or inconsistent setting
    raises `ConfigError`.
    """

    # Names the folder of a training run.
    NAME = "iris"
    # Background and iris. Nothing else is possible.
    NUM_CLASSES = 2

    # --- Input ---

    # Training images are MIN×MAX pixels. At inference an image is scaled to that area and keeps its shape.
    IMAGE_MIN_DIM = 128
    IMAGE_MAX_DIM = 160
    # Subtracted from each pixel. None standardises each image by itself, which suits dim photos.
    MEAN_PIXEL: tuple[float, ...] | None = None

    # --- Backbone and FPN ---

    # "mobilenetv4", "resnet50" or "resnet101".
    BACKBONE = "mobilenetv4"
    # Where a ResNet block strides: on its first 1×1 conv ("matterport") or on its 3×3 ("torchvision").
    RESNET_VARIANT = "matterport"
    # The pyramid levels that the DC-RPN and the RoIs read: any of 4, 8, 16 and 32.
    FPN_STRIDES: tuple[int, ...] = (8,)
    TOP_DOWN_PYRAMID_SIZE = 48

    # --- DC-RPN ---

    RPN_WIDTH = 48
    # Iris radii, in pixels of the scaled image. Each location of each level has every radius and ratio.
    RPN_ANCHOR_SCALES: tuple[float, ...] = (7, 13, 24, 42, 72)
    # Pupil radius over iris radius.
    RPN_ANCHOR_RATIOS: tuple[float, ...] = (0.1, 0.2, 0.5)
    # An anchor is positive above the first IoU and negative below the second.
    RPN_POSITIVE_IOU = 0.5
    RPN_NEGATIVE_IOU = 0.3
    # So many of each iris's best anchors are positive whatever their IoU.
    RPN_BEST_ANCHORS = 6
    RPN_TRAIN_ANCHORS_PER_IMAGE = 48
    RPN_NMS_THRESHOLD = 0.5
    PRE_NMS_LIMIT = 300
    POST_NMS_ROIS_TRAINING = 24
    POST_NMS_ROIS_INFERENCE = 16

    # --- DC-CRN ---

    # An RoI is POOL_SIZE×POOL_SIZE cells. POOL_MARGIN of its rows lie past each circle.
    POOL_SIZE = 7
    POOL_MARGIN = 2
    FPN_CLASSIF_FC_LAYERS_SIZE = 128
    ROI_POSITIVE_IOU = 0.5
    ROI_NEGATIVE_IOU = 0.38
    TRAIN_ROIS_PER_IMAGE = 18
    ROI_POSITIVE_RATIO = 0.45

    # --- Mask head ---

    # "pixels" reads the full-resolution image, and also measures both boundaries and scores the iris again.
    # "features" is the paper's head, on the FPN.
    MASK_HEAD = "pixels"
    # Rows and columns of the polar mask. MASK_MARGIN of the rows lie past each circle.
    MASK_SHAPE: tuple[int, ...] = (40, 128)
    MASK_MARGIN = 8
    # Channels of the head's first convolution.
    MASK_WIDTH = 16

    # --- Detection ---

    DETECTION_MIN_CONFIDENCE = 0.85
    DETECTION_NMS_THRESHOLD = 0.3
    DETECTION_MAX_INSTANCES = 10
    # When an image shows no large iris it is searched again at a finer scale, up to so many scales in all.
    SEARCH_SCALES = 3

    # --- Training ---

    # Devices to train on in this process.
    GPU_COUNT = 1
    IMAGES_PER_GPU = 8
    # Full-resolution crops in each step, for the "pixels" mask head.
    CROPS_PER_GPU = 14
    MAX_GT_INSTANCES = 4
    EPOCHS = 10
    STEPS_PER_EPOCH = 100
    # Validation after each epoch reads at most so many batches' worth of images.
    VALIDATION_STEPS = 25
    # "muon" or "sgd".
    OPTIMIZER = "muon"
    LEARNING_RATE = 0.001
    LEARNING_MOMENTUM = 0.9
    WEIGHT_DECAY = 0.03
    GRADIENT_CLIP_NORM = 5.0
    # The rate is cut tenfold after this epoch. None warms it up, holds it, and lets it fall to zero.
    LEARNING_RATE_DROP_EPOCH: int | None = None
    # Whether batch norm uses and updates the statistics of the batch. Small batches want False.
    TRAIN_BN = False
    # Whether to train on the negatives that score highest, or on random ones.
    HARD_NEGATIVES = True
    # The built-in augmentation: framing, light, blur, noise and clutter. It also takes lashes out of masks.
    AUGMENT = True
    SEED = 0
    # Terms that are left out weigh 1.
    LOSS_WEIGHTS: Mapping[str, float] = {}

    def __init__(self, **settings: Any) -> None:
        for name in dir(self):
            if name.isupper() or (name.upper() in SETTINGS and not callable(getattr(self, name))):
                _check_name(name)
        for name, value in settings.items():
            setattr(self, name, value)
        self.validate()

    def __setattr__(self, name: str, value: Any) -> None:
        _check_name(name)
        super().__setattr__(name, value)

    @property
    def BATCH_SIZE(self) -> int:
        return self.IMAGES_PER_GPU * self.GPU_COUNT

    @property
    def pool_sheet(self) -> Sheet:
        return Sheet(self.POOL_SIZE, self.POOL_SIZE, self.POOL_MARGIN)

    @property
    def mask_sheet(self) -> Sheet:
        return Sheet(self.MASK_SHAPE[0], self.MASK_SHAPE[1], self.MASK_MARGIN)

    def to_dict(self) -> dict[str, Any]:
        """Every setting, as plain JSON values."""
        return {name: _plain(getattr(self, name)) for name in SETTINGS}

    def display(self) -> None:
        """Prints every setting."""
        for name, value in self.to_dict().items():
            print(f"{name:30} {value}")

    def validate(self) -> None:
        """Raises `ConfigError` for the first setting that cannot work."""
        values = self.to_dict()

        def require(name: str, holds: bool, expected: str) -> None:
            if not holds:
                raise ConfigError(f"{name} must be {expected}, got {values[name]!r}")

        for name, value in values.items():
            if not (value is None and name in _OPTIONAL):
                require(name, *_has_kind(name, value, _OPTIONAL.get(name, getattr(Config, name))))
        for name, choices in _CHOICES.items():
            require(name, values[name] in choices, " or ".join(map(repr, choices)))
        for name in _SHARES:
            require(name, values[name] <= 1, "between 0 and 1")
        for name in ("IMAGE_MIN_DIM", "IMAGE_MAX_DIM"):
            require(name, values[name] % 32 == 0, "a multiple of 32")
        for low, high in _ORDERED:
            require(low, values[low] <= values[high], f"at most {high}")
        strides, shape = values["FPN_STRIDES"], values["MASK_SHAPE"]
        require(
            "FPN_STRIDES", strides == sorted({4, 8, 16, 32} & set(strides)), "some of 4, 8, 16, 32, rising"
        )
        require("RPN_ANCHOR_RATIOS", max(self.RPN_ANCHOR_RATIOS) < 1, "pupil-to-iris ratios below 1")
        require("MEAN_PIXEL", self.MEAN_PIXEL is None or len(self.MEAN_PIXEL) == 3, "(r, g, b) or None")
        require("POOL_MARGIN", 2 * self.POOL_MARGIN < self.POOL_SIZE, "under half of POOL_SIZE")
        step = 8 if self.MASK_HEAD == "pixels" else 2
        fits = len(shape) == 2 and all(isinstance(side, int) and side % step == 0 for side in shape)
        require("MASK_SHAPE", fits, f"(rows, columns), both multiples of {step}")
        require("MASK_MARGIN", shape[0] > 2 * self.MASK_MARGIN, "under half of MASK_SHAPE's rows")
        if self.MASK_HEAD == "pixels":
            require("MASK_MARGIN", self.MASK_MARGIN > 0, 'above 0 when MASK_HEAD is "pixels"')
        else:
            require("MASK_MARGIN", self.MASK_MARGIN % 2 == 0, 'even when MASK_HEAD is "features"')
        require(
            "LOSS_WEIGHTS", set(self.LOSS_WEIGHTS) <= set(LOSS_TERMS), f"keyed by {', '.join(LOSS_TERMS)}"
        )


class PaperConfig(Config):
    """Iris R-CNN as published. Where the paper is silent, the value is matterport's."""

    NAME = "paper"
    IMAGE_MIN_DIM = 320
    IMAGE_MAX_DIM = 448
    MEAN_PIXEL = (123.7, 116.8, 103.9)
    BACKBONE = "resnet101"
    FPN_STRIDES = (4, 8, 16, 32)
    TOP_DOWN_PYRAMID_SIZE = 256
    RPN_WIDTH = 512
    RPN_ANCHOR_SCALES = (20, 33, 54, 88, 144)
    RPN_POSITIVE_IOU = 0.7
    RPN_BEST_ANCHORS = 1
    RPN_TRAIN_ANCHORS_PER_IMAGE = 256
    RPN_NMS_THRESHOLD = 0.7
    PRE_NMS_LIMIT = 6000
    POST_NMS_ROIS_TRAINING = 2000
    POST_NMS_ROIS_INFERENCE = 1000
    POOL_MARGIN = 0
    FPN_CLASSIF_FC_LAYERS_SIZE = 1024
    ROI_NEGATIVE_IOU = 0.5
    TRAIN_ROIS_PER_IMAGE = 200
    ROI_POSITIVE_RATIO = 0.33
    MASK_HEAD = "features"
    MASK_SHAPE = (32, 64)
    MASK_MARGIN = 0
    MASK_WIDTH = 256
    DETECTION_MIN_CONFIDENCE = 0.7
    SEARCH_SCALES = 1
    IMAGES_PER_GPU = 2
    EPOCHS = 60
    STEPS_PER_EPOCH = 500
    OPTIMIZER = "sgd"
    WEIGHT_DECAY = 0.0001
    LEARNING_RATE_DROP_EPOCH = 30
    HARD_NEGATIVES = False
    AUGMENT = False


CONFIGS = {"default": Config, "paper": PaperConfig}

SETTINGS = tuple(name for name in vars(Config) if name.isupper() and name != "BATCH_SIZE")

NETWORK_SETTINGS = {
    "MEAN_PIXEL": ".*",
    "BACKBONE": ".*",
    "RESNET_VARIANT": "res.*",
    "FPN_STRIDES": "(fpn|rpn|mrcnn)_.*",
    "TOP_DOWN_PYRAMID_SIZE": "(fpn|rpn|mrcnn)_.*",
    "RPN_WIDTH": "rpn_.*",
    "RPN_ANCHOR_SCALES": "rpn_(class_raw|bbox_pred)",
    "RPN_ANCHOR_RATIOS": "rpn_(class_raw|bbox_pred)",
    "POOL_SIZE": "mrcnn_(class|bbox).*",
    "POOL_MARGIN": "mrcnn_(class|bbox).*",
    "FPN_CLASSIF_FC_LAYERS_SIZE": "mrcnn_(class|bbox).*",
    "MASK_HEAD": "mrcnn_mask.*",
    "MASK_SHAPE": "mrcnn_mask.*",
    "MASK_MARGIN": "mrcnn_mask.*",
    "MASK_WIDTH": "mrcnn_mask.*",
}
"""The settings that change the network, each with the layers whose weights depend on it."""

LOSS_TERMS = (
    "rpn_class_loss",
    "rpn_bbox_loss",
    "mrcnn_class_loss",
    "mrcnn_bbox_loss",
    "mrcnn_mask_loss",
    "boundary_loss",
    "verify_loss",
    "surroundings_loss",
)

_OPTIONAL = {"MEAN_PIXEL": (1.0,), "LEARNING_RATE_DROP_EPOCH": 1}
_CHOICES: dict[str, tuple[Any, ...]] = {
    "NUM_CLASSES": (2,),
    "BACKBONE": ("mobilenetv4", "resnet50", "resnet101"),
    "RESNET_VARIANT": ("matterport", "torchvision"),
    "MASK_HEAD": ("pixels", "features"),
    "OPTIMIZER": ("muon", "sgd"),
}
_SHARES = [
    name for name in SETTINGS if name.endswith(("_IOU", "_THRESHOLD", "_RATIO", "_CONFIDENCE", "_MOMENTUM"))
]
_ORDERED = [
    ("IMAGE_MIN_DIM", "IMAGE_MAX_DIM"),
    ("RPN_NEGATIVE_IOU", "RPN_POSITIVE_IOU"),
    ("ROI_NEGATIVE_IOU", "ROI_POSITIVE_IOU"),
]
_MAY_BE_ZERO = ("POOL_MARGIN", "MASK_MARGIN", "SEED")


def _check_name(name: str) -> None:
    if name == "BATCH_SIZE" or name in SETTINGS:
        return
    close = difflib.get_close_matches(name.upper(), SETTINGS, n=1)
    raise ConfigError(f"{name} is not a setting" + (f"; did you mean {close[0]}?" if close else ""))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _has_kind(name: str, value: Any, example: Any) -> tuple[bool, str]:
    """Whether a value is of the same kind as the example, and that kind in words."""

    def is_amount(item: Any) -> bool:
        return isinstance(item, Real) and not isinstance(item, bool) and 0 <= float(item) < math.inf

    if isinstance(example, bool | str):
        return isinstance(value, type(example)), f"a {type(example).__name__}"
    if isinstance(example, int):
        least = 0 if name in _MAY_BE_ZERO else 1
        return is_amount(value) and isinstance(value, Integral) and int(
            value
        ) >= least, f"a whole number from {least}"
    if isinstance(example, float):
        return is_amount(value), "a number from 0"
    if isinstance(example, tuple):
        listed = isinstance(value, list) and bool(value)
        return listed and all(is_amount(item) and item > 0 for item in value), "a list of positive numbers"
    return isinstance(value, dict) and all(map(is_amount, value.values())), "a dict of numbers from 0"
