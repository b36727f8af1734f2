import numpy as np
import pytest

import mrcnn_iris
from mrcnn_iris.cli import main
from mrcnn_iris.config import Config
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.errors import ImageError, WeightsError
from mrcnn_iris.files import WEIGHTS_DIR
from mrcnn_iris.model import SHIPPED_WEIGHTS, IrisRCNN
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.weights import read_weights
from mrcnn_iris.segmentation.runtime import load_segmenter

IMAGES = [
    render_eye(1).image,
    render_eye(2, infrared=True, size=(201, 333)).image[..., 0],
    np.hstack([render_eye(n, radius=35).image for n in (4, 5)]),
    np.zeros((50, 70, 4), np.uint16),
]


@pytest.fixture(scope="module")
def model():
    model = IrisRCNN(mode="inference", config=Config(), model_dir="logs")
    model.load_weights(SHIPPED_WEIGHTS, by_name=True)
    return model


def assert_agrees(results, weights):
    for image, result in zip(IMAGES, results, strict=True):
        irises = mrcnn_iris.segment(image, weights)
        assert len(irises) == len(result["circles"])
        for index, iris in enumerate(irises):
            assert iris.circles == pytest.approx(result["circles"][index], abs=0.05)
            assert iris.score == pytest.approx(result["scores"][index], abs=1e-3)
            assert (iris.mask != result["masks"][..., index]).sum() < 20


def test_detect_takes_any_images_and_returns_matterports_dict(model):
    results = model.detect(IMAGES)
    for image, result, count in zip(IMAGES, results, (1, 1, 2, 0), strict=True):
        assert {name: value.shape for name, value in result.items()} == {
            "circles": (count, 6),
            "scores": (count,),
            "class_ids": (count,),
            "rois": (count, 4),
            "masks": (*image.shape[:2], count),
            "normalized_images": (count, 64, 512, 3),
            "normalized_masks": (count, 64, 512),
        }
    x, y, _, _, radius, _ = results[0]["circles"][0]
    assert results[0]["rois"][0] == pytest.approx([y - radius, x - radius, y + radius, x + radius], abs=1.5)
    assert model.detect([]) == []


def test_the_shipped_graph_agrees_with_the_shipped_h5(model):
    assert_agrees(model.detect(IMAGES), None)
    assert load_segmenter().config.to_dict() == read_weights(SHIPPED_WEIGHTS).settings
    assert all(path.stat().st_size < 12e6 for path in WEIGHTS_DIR.iterdir())


def test_export_makes_a_graph_that_agrees(model, tmp_path):
    assert main(["export", str(SHIPPED_WEIGHTS), "--out", str(tmp_path / "graph.onnx")]) == 0
    assert_agrees(model.detect(IMAGES), tmp_path / "graph.onnx")


def test_a_new_image_size_does_not_retrace(model, monkeypatch):
    model.detect(IMAGES[:1])
    traces = []
    monkeypatch.setattr(IrisNetwork, "normalize", lambda *args: traces.append(args))
    assert len(model.detect([render_eye(1, size=(500, 260)).image])[0]["scores"]) == 1
    assert traces == []


def test_misuse_gets_a_clear_error(model, tmp_path):
    with pytest.raises(ImageError, match="list of images"):
        model.detect(IMAGES[0])
    untrained = IrisRCNN("inference", model_dir=tmp_path)
    with pytest.raises(WeightsError, match="untrained"):
        untrained.detect(IMAGES)
    with pytest.raises(WeightsError, match="no checkpoint"):
        untrained.find_last()
