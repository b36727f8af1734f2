"""A weights file of each format version, which every later release must open."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.weights import FORMAT_VERSION, apply_weights, read_weights

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_weights_give_the_outputs_they_gave(tmp_path, version):
    (tmp_path / "old.h5").write_bytes(lzma.decompress((FIXTURES / f"weights_v{version}.h5.xz").read_bytes()))
    expected = json.loads((FIXTURES / f"weights_v{version}.json").read_text())
    stored = read_weights(tmp_path / "old.h5")
    network = IrisNetwork(stored.config())
    # What the network held before must not show through, even in layers that the file lacks.
    for weight in network.mask_head.weights:
        weight.assign(np.random.default_rng(0).normal(0, 1, weight.shape))
    apply_weights(network, stored)
    rows, columns, channels = np.indices((160, 160, 3))
    rings = (127 + 100 * np.sin(np.hypot(rows - 70, columns - 75) / 9 + channels)).astype(np.uint8)
    found = network.search(rings)
    measured = network.measure(rings[:144, :144], np.float32([[72, 72, 73, 71, 48, 20]]))
    assert found["circles"][0].numpy() == pytest.approx(expected["found"], abs=0.05)
    assert measured["circles"][0].numpy() == pytest.approx(expected["measured"], abs=0.05)
    assert measured["masks"][0, ::10, 0].numpy() == pytest.approx(expected["mask"], abs=0.01)
