import numpy as np
import pytest

from mrcnn_iris.data.example import ORDINARY_WEIGHT, Example
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.synthetic import RenderedDataset
from mrcnn_iris.geometry.circles import annulus_mask

CIRCLES = np.array([120, 120, 120, 120, 100, 30], np.float32)
LID = 40
MASK = annulus_mask(CIRCLES, (240, 240)) & (np.arange(240)[:, None] >= LID)


def picture(level=120):
    return np.dstack([np.where(MASK, level, 200).astype(np.uint8)] * 3)


def example(image):
    return Example.from_labels(image, Labels.exact(CIRCLES, MASK[..., None]))


def test_hanging_lashes_leave_the_mask_with_their_roots_and_a_fringe_stays():
    image = picture()
    image[LID : LID + 35, 80:100] = image[LID : LID + 8, 140:160] = 10
    labels = example(image).maps[0]
    assert (labels[LID : LID + 33, 85:95] == (0, ORDINARY_WEIGHT)).all()
    assert (labels[LID : LID + 8, 140:160] == (255, ORDINARY_WEIGHT)).all()


def test_a_dark_freckle_stays_in_the_mask():
    image = picture()
    image[165:185, 110:130] = 10
    assert np.array_equal(example(image).maps[0][..., 0] > 0, MASK)


def test_without_correction_a_mask_is_used_as_it_is():
    image = picture()
    image[LID : LID + 35, 80:100], image[170:180, 110:120] = 10, 255
    (labels,) = Example.from_labels(image, Labels.exact(CIRCLES, MASK[..., None]), correct=False).maps
    assert np.array_equal(labels[..., 0] > 0, MASK)
    assert (labels[..., 1] == ORDINARY_WEIGHT).all()


def test_darkness_is_no_sign_of_lashes_in_a_dark_iris():
    image = picture(40)
    image[LID : LID + 35, 80:100] = 5
    assert np.array_equal(example(image).maps[0][..., 0] > 0, MASK)


def test_dark_clutter_weighs_most_and_loses_its_rim():
    image, hidden = picture(), np.zeros_like(MASK)
    image[170:180, 80:90], image[170:180, 140:150] = 10, 255
    hidden[170:180, 80:90] = hidden[170:180, 140:150] = True
    usable, weight = example(picture()).covered(image, hidden).maps[0][175].T
    assert np.flatnonzero(usable[60:180] == 0).tolist() == [*range(18, 32), *range(80, 90)]
    assert weight[85] > weight[145] > weight[120] == ORDINARY_WEIGHT


def test_rendered_clutter_weighs_more_than_the_lids_beside_it():
    dataset, seen = RenderedDataset(6), 0
    for image_id in dataset.image_ids:
        labels = dataset.load_labels(image_id)
        for planes in Example.from_labels(dataset.load_image(image_id), labels).maps:
            assert np.array_equal(planes[..., 1] > ORDINARY_WEIGHT, labels.clutter)
            assert not planes[labels.clutter, 0].any()
            seen += labels.clutter.any()
    assert seen >= 3


@pytest.mark.parametrize(("level", "heaviest"), [(50, True), (20, False)])
def test_clutter_as_dark_as_the_iris_weighs_most_unless_both_are_black(level, heaviest):
    hidden = np.zeros_like(MASK)
    hidden[170:180, 80:90] = True
    assert (example(picture(level)).covered(picture(level), hidden).maps[0][175, 85, 1] == 255) == heaviest
