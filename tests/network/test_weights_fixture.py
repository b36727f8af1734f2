"""A weights file of each format version, which every later release must open."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from mrcnn_iris.geometry.window import CROP_SIDE
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.weights import FORMAT_VERSION, apply_weights, read_weights
from mrcnn_iris.segmentation.pipeline import _Candidate
from mrcnn_iris.segmentation.runtime import load_segmenter

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS, COLUMNS, CHANNELS = np.indices((160, 160, 3))
RINGS = (127 + 100 * np.sin(np.hypot(ROWS - 70, COLUMNS - 75) / 9 + CHANNELS)).astype(np.uint8)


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
    found = network.search(RINGS)
    crop = np.pad(RINGS[:144, :144], ((0, CROP_SIDE - 144), (0, CROP_SIDE - 144), (0, 0)), "edge")
    measured = network.measure(crop, np.float32([[72, 72, 73, 71, 48, 20]]))
    assert found["circles"][0].numpy() == pytest.approx(expected["found"], abs=0.05)
    assert measured["circles"][0].numpy() == pytest.approx(expected["measured"], abs=0.05)
    assert measured["masks"][0, ::10, 0].numpy() == pytest.approx(expected["mask"], abs=0.01)


def test_a_graph_of_version_1_measures_as_it_did(tmp_path):
    (tmp_path / "old.onnx").write_bytes(lzma.decompress((FIXTURES / "graph_v1.onnx.xz").read_bytes()))
    start = np.float32([75, 70, 76, 71, 48, 20])
    measured = load_segmenter(tmp_path / "old.onnx")._measure(RINGS, _Candidate(start, 0, None, start))
    assert measured.circles == pytest.approx([75.5, 70.5, 75.5, 70.5, 24.76, 22.28], abs=0.1)
