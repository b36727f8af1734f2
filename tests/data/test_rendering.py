import itertools

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from mrcnn_iris.data.rendering import random_eye, random_scene, render_eye
from mrcnn_iris.geometry.circles import PUPIL, annulus_mask, disc_mask
from mrcnn_iris.geometry.rubber_sheet import unwrap


def pattern(eye):
    """The part of the strip that no lid reaches, without its shading."""
    strip = unwrap(eye.image, eye.circles)[6:36, :, 0].astype(float)
    strip -= gaussian_filter1d(strip, 12, axis=1, mode="wrap")
    return strip.clip(-40, 40) / np.linalg.norm(strip.clip(-40, 40))


def likeness(a, b):
    """The correlation of two eyes at the best turn, and that turn in degrees."""
    first, second = pattern(a), pattern(b)
    scores = {shift * 360 / 512: np.sum(np.roll(first, shift, axis=1) * second) for shift in range(-40, 41)}
    return max(scores.values()), max(scores, key=scores.get)


def test_the_same_arguments_give_the_same_picture():
    assert np.array_equal(render_eye(5, 2).image, render_eye(5, 2).image)
    assert not np.array_equal(render_eye(5, 2).image, render_eye(5, 3).image)


@pytest.mark.parametrize("infrared", [False, True])
def test_an_ordinary_capture_is_good_and_its_labels_fit_its_pixels(infrared):
    for identity in range(4):
        eye = render_eye(identity, infrared=infrared)
        assert (eye.image.shape, eye.image.dtype) == ((240, 320, 3), np.uint8)
        assert np.array_equal(eye.image[..., 0], eye.image[..., 2]) == infrared
        annulus = annulus_mask(eye.circles, eye.mask.shape)
        assert not (eye.mask & ~annulus).any()
        assert eye.mask.sum() > 0.75 * annulus.sum()
        inside, outside = (disc_mask(eye.circles[PUPIL] + (0, 0, step), (240, 320)) for step in (-2, 4))
        rim = outside & eye.mask
        assert np.median(eye.image[inside, 0]) < 0.6 * np.median(eye.image[rim, 0])


def test_texture_follows_identity_through_dilation_and_nothing_else():
    eyes = [render_eye(identity, infrared=True) for identity in range(4)]
    for identity, eye in enumerate(eyes):
        assert likeness(eye, render_eye(identity, 1, infrared=True, dilation=0.5))[0] > 0.6
    assert all(likeness(a, b)[0] < 0.25 for a, b in itertools.combinations(eyes, 2))


def test_rotation_turns_the_texture_anticlockwise():
    assert likeness(render_eye(1, rotation=0), render_eye(1, rotation=15))[1] == pytest.approx(15, abs=1)


def test_overrides_place_the_iris():
    eye = render_eye(0, size=(200, 100), radius=30, centre=(60, 45), dilation=0.5)
    assert eye.image.shape == (100, 200, 3)
    assert eye.circles[[0, 1, 4, 5]].tolist() == [60, 45, 30, 15]


def test_a_misspelt_override_is_named():
    with pytest.raises(TypeError, match="raduis"):
        render_eye(0, raduis=30)


def test_a_closed_eye_has_no_labels():
    labels = render_eye(0, openness=0).labels
    assert (labels.circles.shape, labels.masks.shape) == ((0, 6), (240, 320, 0))


@pytest.mark.parametrize("clutter", [{"glare": True}, {"droop": 1, "lashes": 1.3}, {"openness": 0.6}])
def test_what_hides_the_iris_leaves_the_mask(clutter):
    clear = render_eye(2, lashes=0)
    assert render_eye(2, **{"lashes": 0} | clutter).mask.sum() < clear.mask.sum() - 20


def test_random_eyes_vary_and_some_are_closed():
    rng = np.random.default_rng(0)
    eyes = [random_eye(rng) for _ in range(40)]
    radii = [eye.circles[4] for eye in eyes]
    assert min(radii) < 25 and max(radii) > 80
    assert 1 <= sum(len(eye.labels) == 0 for eye in eyes) <= 10


def test_scenes_are_distinct_rgb_pictures():
    rng = np.random.default_rng(0)
    scenes = [random_scene(rng) for _ in range(60)]
    assert {(scene.shape, scene.dtype.name) for scene in scenes} == {((240, 320, 3), "uint8")}
    assert len({scene.tobytes() for scene in scenes}) == 60
