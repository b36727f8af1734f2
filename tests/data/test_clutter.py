import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrcnn_iris.data import clutter
from mrcnn_iris.geometry.circles import annulus_mask

CIRCLES = np.array([72, 72, 73, 71, 48, 18], np.float32)
PAINTERS = [clutter.paint_glare, clutter.paint_frame, clutter.paint_lashes, clutter.paint_hair]


@pytest.mark.parametrize("painter", PAINTERS)
def test_covered_is_where_the_picture_changed_most(painter):
    image, rng = np.full((144, 144, 3), 95, np.uint8), np.random.default_rng(0)
    on_iris = 0
    for _ in range(20):
        painted, covered = painter(image, CIRCLES, rng)
        change = np.abs(painted[..., 0] - 95.0)
        if covered.any():
            assert change[covered].mean() > 3 * change[~covered].mean()
        assert np.array_equal(painted[..., 0], painted[..., 2]), "a grey picture stays grey"
        on_iris += covered[annulus_mask(CIRCLES, image.shape)].any()
    assert on_iris >= 8
    assert (image == 95).all()


@given(st.integers(0, 2**32), st.floats(2, 400), st.floats(-200, 400))
def test_any_iris_can_be_cluttered(seed, radius, x):
    image = np.full((128, 160, 3), (120, 90, 70), np.uint8)
    circles = np.array([x, 60, x, 60, radius, radius / 3], np.float32)
    painted, covered = clutter.paint_clutter(image, circles, np.random.default_rng(seed))
    assert (painted.shape, painted.dtype) == (image.shape, np.uint8)
    assert (covered.shape, covered.dtype) == ((128, 160), bool)
