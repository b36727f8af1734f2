import json

import numpy as np
import pytest

from mrcnn_iris.config import Config, PaperConfig
from mrcnn_iris.errors import ConfigError


def test_a_subclass_overrides_settings(capsys):
    class Mine(Config):
        GPU_COUNT = 2
        IMAGES_PER_GPU = 3

    assert Mine().BATCH_SIZE == 6
    Mine().display()
    assert "IMAGES_PER_GPU                 3" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["LEARNIG_RATE", "learning_rate"])
def test_a_misspelt_setting_is_named_with_the_right_one(name):
    message = f"{name} is not a setting; did you mean LEARNING_RATE"
    with pytest.raises(ConfigError, match=message):
        type("Mine", (Config,), {name: 0.1})()
    with pytest.raises(ConfigError, match=message):
        setattr(Config(), name, 0.1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NUM_CLASSES", 81),
        ("BACKBONE", "vgg"),
        ("IMAGE_MAX_DIM", 200),
        ("IMAGE_MIN_DIM", 512),
        ("RPN_ANCHOR_RATIOS", [0.5, 1, 2]),
        ("RPN_ANCHOR_SCALES", ()),
        ("RPN_NEGATIVE_IOU", 0.9),
        ("FPN_STRIDES", (16, 8)),
        ("MASK_SHAPE", (28, 28)),
        ("POOL_MARGIN", 4),
        ("DETECTION_MIN_CONFIDENCE", 70),
        ("IMAGES_PER_GPU", 0),
        ("STEPS_PER_EPOCH", 2.5),
        ("LEARNING_RATE", float("nan")),
        ("LOSS_WEIGHTS", {"mask": 1.0}),
        ("TRAIN_BN", "no"),
    ],
)
def test_an_inconsistent_setting_is_named(name, value):
    with pytest.raises(ConfigError, match=f"^{name} must be"):
        Config(**{name: value})


@pytest.mark.parametrize("config", [Config(MEAN_PIXEL=np.array([1.0, 2, 3])), PaperConfig()])
def test_settings_survive_json(config):
    assert Config(**json.loads(json.dumps(config.to_dict()))).to_dict() == config.to_dict()
