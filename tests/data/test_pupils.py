from dataclasses import replace

import numpy as np
import pytest

from mrcnn_iris.data import augmentation
from mrcnn_iris.data.example import Example
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.pupils import lacks_pupil, paint_pupil
from mrcnn_iris.geometry.circles import IRIS, PUPIL, annulus_mask, disc_mask

CIRCLES = np.array([160, 120, 160, 120, 50, 15], np.float32)
OPEN = np.indices((240, 320))[0] >= 100


def eye(marked=False, trusted=(True, False), colour=(60, 40, 50)):
    """A plain iris under a level lid."""
    mask = OPEN & (annulus_mask(CIRCLES, OPEN.shape) if marked else disc_mask(CIRCLES[IRIS], OPEN.shape))
    labels = replace(
        Labels.exact(CIRCLES, mask[..., None]), trusted=np.array([trusted]), pupil_marked=np.array([marked])
    )
    return Example.from_labels(np.where(mask[..., None], colour, 150).astype(np.uint8), labels)


def test_only_a_sure_iris_without_a_marked_pupil_lacks_one():
    assert lacks_pupil(eye())
    assert not lacks_pupil(eye(marked=True))
    assert not lacks_pupil(eye(marked=True, trusted=(True, True)))
    assert not lacks_pupil(eye(trusted=(False, False)))
    assert not lacks_pupil(replace(eye(), maps=[None]))


@pytest.mark.parametrize("seed", range(10))
def test_picture_mask_and_circle_agree_on_a_painted_pupil(seed):
    before = eye()
    after = paint_pupil(before, np.random.default_rng(seed))
    iris, usable = before.maps[0][..., 0] > 0, after.maps[0][..., 0] > 0
    hole, disc = iris & ~usable, iris & disc_mask(after.circles[0, PUPIL], OPEN.shape)
    assert (hole ^ disc).sum() < 0.2 * disc.sum()
    change = np.abs(after.image[..., 0].astype(int) - before.image[..., 0])
    assert change[hole].mean() > 1.5 > change[usable].mean()
    assert not change[~OPEN].any()
    assert after.trusted.all() and after.maps[0][..., 1].all()
    np.testing.assert_array_equal(after.circles[0, IRIS], CIRCLES[IRIS])
    assert lacks_pupil(before)


def test_a_grey_picture_stays_grey():
    for seed in range(5):
        image = paint_pupil(eye(colour=(50, 50, 50)), np.random.default_rng(seed)).image
        np.testing.assert_array_equal(image[..., 0], image[..., 2])


@pytest.mark.parametrize("vary", [False, True])
def test_only_augmented_crops_get_a_pupil(vary):
    crops = [augmentation.crop(eye(), None, np.random.default_rng(seed), vary)[0] for seed in range(5)]
    assert any(crop.trusted[0, 1] for crop in crops) == vary
