import cv2
import numpy as np
import pytest

from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.segmentation.iris import Iris

EYE = render_eye(1, radius=70, dilation=0.4, noise=0, infrared=True)


def quality(image, mask=EYE.mask):
    return Iris.from_mask(image.round().clip(0, 255).astype(np.uint8), EYE.circles, mask).quality


def test_a_good_iris_has_its_measures_and_no_problem():
    good = quality(EYE.image)
    assert (good.radius, good.dilation) == pytest.approx((70, 0.4))
    assert good.usable_area > 0.6
    assert good.problem is None


def test_blur_lowers_sharpness_and_dimming_only_contrast():
    sharpness = [quality(cv2.GaussianBlur(EYE.image, (0, 0), sigma)).sharpness for sigma in (0.5, 2, 4)]
    assert sharpness == sorted(sharpness, reverse=True)
    good, dim = quality(EYE.image), quality(EYE.image * 0.5)
    assert (dim.contrast, dim.sharpness) == pytest.approx((good.contrast / 2, good.sharpness), rel=0.1)


def test_noise_does_not_pass_for_pattern():
    noise = np.random.default_rng(0).normal(0, 6, (240, 320, 1))
    blurred = cv2.GaussianBlur(EYE.image, (0, 0), 8)
    assert "blank" in quality(np.full(EYE.image.shape, 100) + noise).problem
    assert quality(blurred + noise).contrast < quality(EYE.image).contrast / 4
    assert quality(EYE.image + noise).contrast == pytest.approx(quality(EYE.image).contrast, rel=0.2)


def test_a_sharp_fine_texture_is_not_taken_for_noise():
    rng = np.random.default_rng(0)
    fine = rng.normal(0, 12, (240, 320, 1))
    assert quality((EYE.image - 100.0) * 0.6 + 100 + fine).problem is None


def test_an_empty_mask_is_mostly_hidden():
    assert "mostly hidden" in quality(EYE.image, EYE.mask & False).problem
