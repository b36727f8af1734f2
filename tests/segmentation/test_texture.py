import cv2
import numpy as np

from mrcnn_iris.segmentation.texture import local_mean, without_clutter


def plain_iris():
    return np.random.default_rng(0).normal(100, 3, (64, 512)).astype(np.uint8), np.ones((64, 512), bool)


def test_a_clean_strip_keeps_its_mask():
    grey, mask = plain_iris()
    assert without_clutter(grey, mask).all()


def test_the_halo_of_masked_glare_is_left_out():
    grey, mask = plain_iris()
    grey[20:40, 100:140], mask[20:40, 100:140] = 200, False
    usable = without_clutter(grey, mask)
    assert not usable[18:42, 96:144].any()
    assert usable[:, 200:].all()
    turned = without_clutter(np.roll(grey, -100, 1), np.roll(mask, -100, 1))
    assert (turned == np.roll(usable, -100, 1)).all()


def test_lashes_beside_the_lid_are_left_out_and_a_crypt_is_not():
    grey, mask = plain_iris()
    grey[34:, 80:180], mask[40:, 80:180] = 30, False
    grey[20:30, 300:320] = 30
    usable = without_clutter(grey, mask)
    assert not usable[36:, 84:176].any()
    assert usable[20:30, 300:320].all()


def test_a_local_mean_is_a_gaussian_that_wraps():
    values = np.random.default_rng(0).random((32, 256), np.float32)
    expected = cv2.GaussianBlur(np.tile(values, 3), (0, 0), 8, sigmaY=2)[:, 256:512]
    found = local_mean(values, np.ones(values.shape, bool), (2, 8))
    np.testing.assert_allclose(found[8:-8], expected[8:-8], atol=1e-3)
