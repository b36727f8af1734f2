from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score, jaccard_score

from mrcnn_iris.data.labels import Labels
from mrcnn_iris.evaluation.segmentation import MEASURES, score_image
from mrcnn_iris.geometry.circles import annulus_mask
from mrcnn_iris.segmentation.iris import Iris

IMAGE = np.zeros((200, 400, 3), np.uint8)
CIRCLES = np.array([100, 99.5, 100, 99.5, 80, 30], np.float32)
LOWER_HALF = annulus_mask(CIRCLES, IMAGE.shape) & (np.arange(200)[:, None] >= 100)
LABELS = Labels.exact(CIRCLES, LOWER_HALF[..., None])


def found(circles):
    return Iris.from_mask(IMAGE, circles, annulus_mask(np.asarray(circles), IMAGE.shape))


def test_a_lid_lowers_the_papers_iou_but_not_that_of_the_annulus():
    [score] = score_image([found(CIRCLES)], LABELS, IMAGE.shape)
    expected = {
        "annulus_iou": 1,
        "iris_iou": 1,
        "pupil_iou": 1,
        "paper_iou": 0.5,
        "paper_err": 0.5,
        "missed": 0,
    }
    assert {name: score[name] for name in expected} == pytest.approx(expected, abs=0.01)


def test_mask_measures_agree_with_scikit_learn():
    iris = found(CIRCLES + np.array([5, 3, 0, 0, -4, 6]))
    [score] = score_image([iris], LABELS, IMAGE.shape)
    pixels = LOWER_HALF.ravel(), iris.mask.ravel()
    assert score["mask_iou"] == pytest.approx(jaccard_score(*pixels))
    assert score["f1"] == pytest.approx(f1_score(*pixels))
    assert score["e1"] == pytest.approx(1 - accuracy_score(*pixels))
    assert score["e2"] == pytest.approx(1 - balanced_accuracy_score(*pixels))
    assert score["pupil_iou"] == pytest.approx((30 / 36) ** 2)


@pytest.mark.parametrize("irises", [[], [found([300, 100, 300, 100, 80, 30])]])
def test_a_miss_counts_against_every_measure(irises):
    failures = {"missed": 1, "paper_err": 1, "e1": LOWER_HALF.mean(), "e2": 0.5}
    assert score_image(irises, LABELS, IMAGE.shape) == [dict.fromkeys(MEASURES, 0) | failures]


def test_each_detection_serves_one_label_whatever_the_order():
    other = CIRCLES + np.array([200, 0, 200, 0, 0, 0])
    labels = Labels.exact(np.stack([CIRCLES + 2, CIRCLES, other]))
    scores = score_image([found(other), found(CIRCLES)], labels, IMAGE.shape)
    assert [score["iris_iou"] for score in scores] == pytest.approx([0, 1, 1])


@pytest.mark.parametrize(
    ("change", "measures"),
    [
        ({"masks": None}, {"iris_iou", "pupil_iou", "annulus_iou"}),
        ({"pupil_marked": np.array([False]), "trusted": np.array([[True, False]])}, {"iris_iou"}),
        ({"trusted": np.array([[False, False]])}, {"mask_iou", "paper_iou", "paper_err", "e1", "e2", "f1"}),
    ],
)
def test_only_what_the_labels_say_is_scored(change, measures):
    [score] = score_image([found(CIRCLES)], replace(LABELS, **change), IMAGE.shape)
    assert set(score) == measures | {"missed"}
