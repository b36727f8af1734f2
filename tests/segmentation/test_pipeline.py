import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import skimage.data

import mrcnn_iris
from mrcnn_iris.config import Config
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.errors import WeightsError
from mrcnn_iris.evaluation.segmentation import score_image
from mrcnn_iris.geometry.circles import transform
from mrcnn_iris.geometry.rubber_sheet import unwrap_mask
from mrcnn_iris.geometry.window import scaling
from mrcnn_iris.segmentation.pipeline import Segmenter
from mrcnn_iris.segmentation.runtime import SHIPPED_GRAPH


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("infrared", [False, True])
def test_circles_masks_and_strip_of_a_rendered_eye(infrared):
    eye = render_eye(1, infrared=infrared)
    (iris,) = mrcnn_iris.segment(eye.image)
    assert iris.circles == pytest.approx(eye.circles, abs=2.5)
    assert iou(iris.mask, eye.mask) > 0.9
    assert iris.strip.shape == (64, 512, 3)
    assert iou(iris.strip_mask, unwrap_mask(eye.mask, eye.circles)) > 0.9


@pytest.mark.parametrize("scale", [0.4, 3, 9])
def test_the_answer_follows_the_size_of_the_image(scale):
    eye = render_eye(2)
    image = cv2.resize(eye.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else 2)
    (iris,) = mrcnn_iris.segment(image)
    assert transform(iris.circles, scaling(1 / scale)) == pytest.approx(eye.circles, abs=3)
    assert iris.mask.shape == image.shape[:2]


def test_two_eyes_give_two_irises_best_first():
    irises = mrcnn_iris.segment(np.hstack([render_eye(n, radius=35).image for n in (4, 5)]))
    assert sorted(iris.iris.x // 320 for iris in irises) == [0, 1]
    assert irises[0].score >= irises[1].score


def test_a_small_eye_in_a_large_photo():
    eye = render_eye(6, radius=40)
    photo = cv2.copyMakeBorder(eye.image, 400, 1160, 1500, 580, cv2.BORDER_REPLICATE)
    (iris,) = mrcnn_iris.segment(photo)
    assert iris.circles == pytest.approx(transform(eye.circles, scaling(1, -1500, -400)), abs=3)


def test_what_the_frame_cuts_off_is_not_usable():
    eye = render_eye(7)
    (iris,) = mrcnn_iris.segment(eye.image[:, : int(eye.circles[0] + 0.6 * eye.circles[4])])
    assert not iris.strip_mask[-8:, :20].any()
    assert iris.strip_mask[8:-8, 246:266].mean() > 0.9


@pytest.mark.parametrize(
    "image",
    [
        render_eye(8, openness=0).image,
        skimage.data.coffee(),
        skimage.data.coins(),
        np.zeros((240, 320)),
        np.full((1, 1), 9),
        np.full((3, 4000), 200),
        np.random.default_rng(0).integers(0, 256, (300, 300, 3)),
    ],
)
def test_no_eye_gives_no_iris(image):
    assert mrcnn_iris.segment(image) == []


def test_threads_get_the_same_answers():
    images = [render_eye(n).image for n in range(4)] * 4
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda image: mrcnn_iris.segment(image)[0].circles, images))
    np.testing.assert_array_equal(together, [mrcnn_iris.segment(image)[0].circles for image in images])


def test_the_shipped_weights_need_no_tensorflow():
    code = "import sys, numpy, mrcnn_iris; mrcnn_iris.segment(numpy.eye(9)); print('keras' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_damaged_graph_is_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(SHIPPED_GRAPH.read_bytes()[:5000])
    with pytest.raises(WeightsError, match=r"cut\.onnx: damaged"):
        mrcnn_iris.segment(np.zeros((9, 9)), tmp_path / "cut.onnx")


@pytest.mark.parametrize(
    ("name", "measure", "least"),
    [("iitd", "mask_iou", 0.93), ("iitd-hard", "mask_iou", 0.9), ("portraits", "iris_iou", 0.88)],
)
def test_accuracy_on_real_eyes(real_data, name, measure, least):
    dataset, scores = load_dataset(real_data / name, "val"), []
    for image_id in dataset.image_ids[::3]:
        image = dataset.load_image(image_id)
        scores += score_image(mrcnn_iris.segment(image), dataset.load_labels(image_id), image.shape[:2])
    assert np.mean([row[measure] for row in scores]) > least


@pytest.mark.parametrize(("move", "passes"), [(0.03, 1), (0.05, 4)])
def test_an_iris_is_measured_until_its_circles_settle(move, passes):
    starts = []

    def graph(pixels, start):
        if not len(start):
            return {"circles": np.float32([[80, 64, 80, 64, 40, 15]]), "odds": [9.0], "masks": []}
        starts.append(start)
        moved = start + np.float32([move * start[0, 4], 0, 0, 0, 0, 0])
        return {"circles": moved, "odds": [9.0], "masks": np.ones((1, *Config.MASK_SHAPE))}

    (iris,) = Segmenter(graph, Config()).segment(np.zeros((128, 160), np.uint8))
    assert len(starts) == passes
    assert iris.iris.x == pytest.approx(80 + passes * move * 40, abs=0.01)


@pytest.mark.parametrize(("fine_odds", "radius"), [(9.0, 10), (5.0, 16)])
def test_the_surer_scale_gives_the_size_of_a_small_iris(fine_odds, radius):
    def graph(pixels, start):
        if len(start):
            return {"circles": start, "odds": [6.0], "masks": np.ones((1, *Config.MASK_SHAPE))}
        y, x = (np.array(pixels.shape[:2]) - 1) / 2
        scale = pixels.shape[0] / 256
        size, odds = (16, 6.0) if scale < 1 else (10, fine_odds)
        return {"circles": np.float32([[x, y, x, y, size * scale, 3]]), "odds": [odds], "masks": []}

    (iris,) = Segmenter(graph, Config()).segment(np.zeros((256, 320), np.uint8))
    assert iris.iris.r == pytest.approx(radius, abs=0.01)
