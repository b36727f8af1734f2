"""A weights file of format version 1, which every later release must open."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from mrcnn_iris.network.weights import load_network

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_version_1_weights_give_the_outputs_they_gave(tmp_path):
    (tmp_path / "old.h5").write_bytes(lzma.decompress((FIXTURES / "weights_v1.h5.xz").read_bytes()))
    network, expected = (
        load_network(tmp_path / "old.h5"),
        json.loads((FIXTURES / "weights_v1.json").read_text()),
    )
    rows, columns, channels = np.indices((160, 160, 3))
    rings = (127 + 100 * np.sin(np.hypot(rows - 70, columns - 75) / 9 + channels)).astype(np.uint8)
    found = network.search(rings)
    measured = network.measure(rings[:144, :144], np.float32([[72, 72, 73, 71, 48, 20]]))
    assert found["circles"][0].numpy() == pytest.approx(expected["found"], abs=0.05)
    assert measured["circles"][0].numpy() == pytest.approx(expected["measured"], abs=0.05)
    assert measured["masks"][0, ::10, 0].numpy() == pytest.approx(expected["mask"], abs=0.01)
