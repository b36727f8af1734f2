import numpy as np
import pytest

from mrcnn_iris.data.example import Example
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.lids import close_eye, lower_lid
from mrcnn_iris.geometry.circles import annulus_mask

CIRCLES = np.array([160, 120, 160, 120, 50, 15], np.float32)
ROWS, COLUMNS = np.indices((240, 320))


def eye(top=85, bottom=165, slope=0):
    """A blue iris between arched red lids."""
    height = ROWS - slope * (COLUMNS - 160) - (COLUMNS - 160) ** 2 / 400
    mask = annulus_mask(CIRCLES, ROWS.shape) & (height >= top) & (height < bottom)
    image = np.where(mask[..., None], (0, 0, 200), (200, 0, 0)).astype(np.uint8)
    return Example.from_labels(image, Labels.exact(CIRCLES, mask[..., None]))


def blue(example):
    return example.image[..., 2] > example.image[..., 0]


@pytest.mark.parametrize("slope", [0, 0.3])
@pytest.mark.parametrize("seed", range(5))
def test_a_lowered_lid_hides_the_same_iris_in_picture_and_mask(seed, slope):
    before = eye(slope=slope)
    after = lower_lid(before, np.random.default_rng(seed))
    usable = after.maps[0][..., 0] > 0
    assert 0.3 < usable.sum() / blue(before).sum() < 0.92
    assert (usable ^ blue(after)).sum() < 0.06 * usable.sum()
    np.testing.assert_array_equal(after.circles, before.circles)


@pytest.mark.parametrize("opening", [(0, 240), (110, 145), (0, 0)], ids=["staring", "narrow", "hidden"])
def test_some_eyes_keep_their_lids(opening):
    example = eye(*opening)
    assert lower_lid(example, np.random.default_rng(0)) is example


def test_a_closed_eye_shows_no_iris():
    assert blue(close_eye(eye(), np.random.default_rng(0))).sum() < 0.02 * blue(eye()).sum()
