import shutil

import h5py
import numpy as np
import pytest

from mrcnn_iris.config import NETWORK_SETTINGS, Config
from mrcnn_iris.errors import WeightsError
from mrcnn_iris.model import SHIPPED_WEIGHTS, IrisRCNN
from mrcnn_iris.network.weights import read_weights


@pytest.fixture(scope="module")
def model():
    return IrisRCNN("inference", Config())


@pytest.fixture
def copy(tmp_path):
    return shutil.copy(SHIPPED_WEIGHTS, tmp_path / "copy.h5")


def kernel(model, name):
    return model.keras_model.named_layers()[name].kernel.numpy()


def test_saving_keeps_every_value_with_settings_and_version(model, tmp_path):
    model.load_weights(SHIPPED_WEIGHTS, by_name=True)
    model.save_weights(tmp_path / "saved.h5")
    saved, layers = read_weights(tmp_path / "saved.h5"), model.keras_model.named_layers()
    held = {name: {w.name: w.numpy() for w in layer.weights} for name, layer in layers.items()}
    np.testing.assert_equal(saved.layers, held)
    assert saved.config().to_dict() == Config().to_dict()
    with h5py.File(tmp_path / "saved.h5") as file:
        assert file.attrs["format_version"] == 3
        assert file["stem_conv/stem_conv/kernel:0"].shape == (3, 3, 3, 32)


def test_a_failed_save_keeps_the_old_file(model, copy, monkeypatch):
    def full_disk(*args, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr(h5py.Group, "create_dataset", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save_weights(copy)
    assert copy.read_bytes() == SHIPPED_WEIGHTS.read_bytes()
    assert list(copy.parent.iterdir()) == [copy]


def test_a_load_that_would_leave_layers_random_lists_them_and_changes_nothing(model, copy):
    with h5py.File(copy, "a") as file:
        del file["fpn_p3"], file["rpn_class_raw/rpn_class_raw/bias:0"]
        file["rpn_class_raw/rpn_class_raw/bias:0"] = np.zeros(6, np.float32)
        file["stem_conv/stem_conv/kernel:0"][...] = 7
    with pytest.raises(
        WeightsError, match=r"fpn_p3 \(missing\), rpn_class_raw \(expected \(30,\), got \(6,\)"
    ):
        model.load_weights(copy, by_name=True)
    assert (kernel(model, "stem_conv") != 7).all()
    model.load_weights(copy, by_name=True, exclude=["fpn_p3", "rpn_class_raw"])
    assert (kernel(model, "stem_conv") == 7).all()


def test_a_setting_that_changes_the_network_is_named_and_the_config_wins_the_rest():
    model = IrisRCNN("inference", Config(RPN_ANCHOR_SCALES=(1, 2, 3, 4, 5), DETECTION_MAX_INSTANCES=1))
    with pytest.raises(WeightsError, match="RPN_ANCHOR_SCALES"):
        model.load_weights(SHIPPED_WEIGHTS)
    model.load_weights(SHIPPED_WEIGHTS, exclude=[NETWORK_SETTINGS["RPN_ANCHOR_SCALES"]])
    assert model.config.DETECTION_MAX_INSTANCES == 1


def test_recorded_settings_build_the_network(tmp_path):
    IrisRCNN("inference", Config(RPN_WIDTH=20)).save_weights(tmp_path / "narrow.h5")
    model = IrisRCNN("inference")
    model.load_weights(tmp_path / "narrow.h5")
    assert kernel(model, "rpn_conv_shared").shape[-1] == 20


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:100_000],
        lambda data: data[:3_000_000] + bytes(4096) + data[3_004_096:],
    ],
)
def test_a_damaged_file_is_refused(copy, damage):
    copy.write_bytes(damage(copy.read_bytes()))
    with pytest.raises(WeightsError, match=r"copy\.h5: damaged"):
        read_weights(copy)


def test_a_newer_file_is_refused(copy):
    with h5py.File(copy, "a") as file:
        file.attrs["format_version"] = 4
    with pytest.raises(WeightsError, match="version 4 needs a newer"):
        read_weights(copy)
