import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrcnn_iris.data.circle_fit import fit_circles, split_irises
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.geometry.circles import annulus_mask, disc_mask, nest

SHAPE = (240, 320)
CIRCLES = np.array([160.3, 121.7, 163.1, 119.4, 80.2, 30.6], np.float32)
Y, X = np.indices(SHAPE)


def lids(upper, lower):
    bend = 0.002 * (X - 160) ** 2
    return (upper + bend < Y) & (lower - bend > Y)


def assert_fits(fit, circles, within):
    assert (fit.iris_doubt, fit.pupil_doubt, fit.pupil_marked) == ("", "", True)
    np.testing.assert_allclose(fit.circles, circles, atol=within)


@pytest.mark.parametrize(
    ("visible", "within"),
    [
        pytest.param(lids(0, 300), 0.1, id="open"),
        pytest.param(lids(65, 185), 0.4, id="both lids"),
        pytest.param(lids(105, 195), 0.6, id="pupil open to the lid"),
        pytest.param(~disc_mask((195, 125, 14), SHAPE) & ~disc_mask((85, 130, 15), SHAPE), 0.3, id="glare"),
    ],
)
def test_what_covers_the_iris_does_not_move_its_circles(visible, within):
    assert_fits(fit_circles(annulus_mask(CIRCLES, SHAPE) & visible), CIRCLES, within)


def test_the_frame_is_not_the_limbus():
    assert_fits(fit_circles(annulus_mask(CIRCLES, (170, 210))), CIRCLES, 0.5)


@pytest.mark.parametrize(("scale", "within"), [(0.15, 0.4), (8, 0.5)])
def test_tiny_and_huge_irises(scale, within):
    shape = (int(240 * scale), int(320 * scale))
    assert_fits(fit_circles(annulus_mask(CIRCLES * scale, shape)), CIRCLES * scale, within)


def test_an_ellipse_gives_its_centre_and_mean_radius():
    u, v = 0.8 * (X - 150) + 0.6 * (Y - 120), 0.8 * (Y - 120) - 0.6 * (X - 150)
    depth = np.hypot(u / 80, v / 56)
    assert_fits(fit_circles((depth < 1) & (depth > 0.4)), [150, 120, 150, 120, 68, 27.2], 0.5)


def test_parts_tell_a_round_eyelid_from_the_limbus():
    opening = disc_mask((160, 175, 105), SHAPE) & disc_mask((160, 70, 105), SHAPE)
    parts = opening * (1 + disc_mask(CIRCLES[[0, 1, 4]], SHAPE) + disc_mask(CIRCLES[[2, 3, 5]], SHAPE))
    np.testing.assert_allclose(fit_circles(parts == 2, parts).circles, CIRCLES, atol=2)


def test_a_mask_over_the_pupil_gives_an_untrusted_concentric_guess_even_with_a_glare_hole():
    mask = disc_mask((160, 120, 80), SHAPE) & lids(60, 190) & ~disc_mask((185, 105, 9), SHAPE)
    fit = fit_circles(mask)
    assert (fit.iris_doubt, bool(fit.pupil_doubt), fit.pupil_marked) == ("", True, False)
    np.testing.assert_allclose(fit.circles, [160, 120, 160, 120, 80, 28], atol=0.5)


@pytest.mark.parametrize(
    "mask", [(abs(X - 160) < 70) & (abs(Y - 120) < 40), annulus_mask(CIRCLES, SHAPE) & (abs(Y - 120) < 7)]
)
def test_a_box_or_a_slit_is_not_trusted(mask):
    assert fit_circles(mask).iris_doubt


def test_two_eyes_are_split_and_a_speck_is_dropped():
    left, right = (annulus_mask(np.array([x, 120, x, 120, r, 12]), SHAPE) for x, r in ((70, 42), (190, 40)))
    masks = split_irises(left | right | disc_mask((300, 10, 3), SHAPE))
    np.testing.assert_array_equal(masks, np.dstack([left, right]))


@pytest.mark.parametrize("visible", [lids(100, 145), abs(Y - 120) < 10, (X // 12) % 2 == 0])
def test_an_iris_in_pieces_stays_one(visible):
    mask = annulus_mask(CIRCLES, SHAPE) & visible
    assert cv2.connectedComponents(mask.astype(np.uint8))[0] > 2
    np.testing.assert_array_equal(split_irises(mask), mask[..., None])


@pytest.mark.parametrize("identity", range(6))
def test_rendered_eyes_with_lashes_and_glare(identity):
    eye = render_eye(identity, glare=identity % 2 == 1, droop=0.5)
    assert_fits(fit_circles(eye.mask), eye.circles, 1.5)


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0.01, 1), st.integers(0, 999))
def test_any_mask_gives_nested_circles_and_the_same_again(rows, columns, density, seed):
    mask = np.random.default_rng(seed).random((rows, columns)) < density
    mask[rows // 2, columns // 2] = True
    circles = fit_circles(mask).circles
    assert np.isfinite(circles).all() and 0 < circles[5] < circles[4]
    np.testing.assert_allclose(nest(circles), circles, atol=1e-3)
    np.testing.assert_array_equal(fit_circles(mask).circles, circles)


def test_real_masks_give_trusted_circles_that_repeat(real_data):
    dataset = load_dataset(real_data / "iitd", "val")
    radii = {}
    for image_id in dataset.image_ids[:40]:
        labels = dataset.load_labels(image_id)
        assert labels.trusted.all()
        radii.setdefault(dataset.image_info[image_id]["identity"], []).append(labels.circles[0, 4])
    assert np.mean([np.std(values) for values in radii.values()]) < 1.5
