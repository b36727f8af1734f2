import h5py
import numpy as np
import pytest

from mrcnn_iris.errors import WeightsError
from mrcnn_iris.recognition.encoder_files import SHIPPED, load_encoder, save_encoder
from mrcnn_iris.recognition.encoders import LogGabor


def test_log_gabor_bits_are_the_phase_of_its_wavelength():
    phase = 2 * np.pi * 13 * (np.arange(512) + 0.5) / 512
    template = LogGabor().encode(np.tile(128 + 50 * np.cos(phase), (64, 1)), np.ones((64, 512), bool))
    expected = 2 * np.pi * 13 * (np.arange(240) + 0.5) / 240
    assert template.code.size == 9600
    assert (template.code == np.stack([np.cos(expected) > 0, np.sin(expected) > 0], -1)).mean() > 0.99


@pytest.mark.parametrize("name", SHIPPED)
def test_a_flat_strip_gives_no_bits_whatever_its_mask(name, iris_of):
    mask = iris_of(0, openness=0.7).strip_mask
    assert not load_encoder(name).encode(np.full(mask.shape, 90, np.uint8), mask).mask.any()
    assert not load_encoder(name).encode(np.full(mask.shape, 90, np.uint8), mask & False).mask.any()


@pytest.mark.parametrize("name", SHIPPED)
def test_what_is_masked_cannot_reach_a_bit(name, iris_of):
    strip, mask = iris_of(0, openness=0.7).pattern
    a, b = (load_encoder(name).encode(np.where(mask, strip, level), mask) for level in (0, 255))
    assert (a.signs == b.signs).all()


@pytest.mark.parametrize("name", SHIPPED)
def test_an_encoder_survives_its_file(name, tmp_path):
    save_encoder(load_encoder(name), tmp_path / "copy.h5")
    copy, original = load_encoder(tmp_path / "copy.h5"), load_encoder(name)
    assert (copy.fingerprint, copy.calibration) == (original.fingerprint, original.calibration)


def test_bad_encoder_files_are_named(tmp_path):
    data = SHIPPED["featnet"].read_bytes()
    graph = data.index(load_encoder().graph)
    changed = bytearray(data)
    changed[graph + len(load_encoder().graph) // 2] ^= 1
    for name, content in {"empty": b"", "cut": data[:5000], "changed": changed}.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(WeightsError, match=f"{name}: damaged"):
            load_encoder(tmp_path / name)
    (tmp_path / "newer").write_bytes(data)
    with h5py.File(tmp_path / "newer", "a") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(WeightsError, match="needs a newer"):
        load_encoder(tmp_path / "newer")
    with pytest.raises(WeightsError, match="expected featnet or log-gabor"):
        load_encoder("gabor")
