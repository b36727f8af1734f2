import itertools
import math

import cv2
import numpy as np
import pytest

from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.recognition.capture import capture
from mrcnn_iris.recognition.comparison import SAME_NOISE, compare, decide, doubt
from mrcnn_iris.recognition.encoder_files import SHIPPED, load_encoder
from mrcnn_iris.recognition.gallery import Gallery

ONE_POSE = {"centre": (160, 120), "radius": 70, "rotation": 0, "dilation": 0.35, "catchlight": False}
NOISE = np.random.default_rng(0).standard_normal((240, 320, 1), np.float32)


def blurred(image, sigma):
    return cv2.GaussianBlur(image, (0, 0), sigma)


def faint(image, share=0.3):
    return blurred(image, 8) * (1 - share) + share * image


def with_glare(image, level):
    lamps = np.zeros(image.shape, np.float32)
    for x, y, radius in (125, 125, 13), (200, 135, 10), (160, 165, 11), (195, 100, 7):
        cv2.circle(lamps, (x, y), radius, (level,) * 3, -1)
    return image + blurred(lamps, 2)


@pytest.mark.parametrize("encoder", SHIPPED)
@pytest.mark.parametrize("infrared", [False, True])
def test_one_eye_matches_and_two_do_not(iris_of, encoder, infrared):
    a, again, other = (iris_of(*which, infrared=infrared) for which in ((1, 0), (1, 1), (2, 0)))
    assert compare(a, again, encoder=encoder).match is True
    assert compare(a, other, encoder=encoder).match is False
    assert not compare(a, other, encoder=encoder)
    assert compare(a, a, encoder=encoder).distance == 0


@pytest.mark.parametrize("encoder", SHIPPED)
@pytest.mark.parametrize("turn", [-33, -4, 10, 42])
def test_rotation_is_how_far_the_second_eye_is_turned_anticlockwise(iris_of, encoder, turn):
    result = compare(iris_of(1, rotation=0), iris_of(1, 1, rotation=turn), encoder=encoder)
    assert result.match
    assert result.rotation == pytest.approx(turn, abs=1)


def test_the_full_circle_is_searched_on_request(iris_of):
    a, b = iris_of(1, rotation=0), iris_of(1, 1, rotation=150)
    assert compare(a, b).match is False
    assert compare(a, b, max_rotation=180).rotation == pytest.approx(150, abs=1)


def test_small_irises_with_weak_texture_are_ordinary(iris_of):
    for identity in range(6):
        a, b = (
            iris_of(identity, shot, lambda image: faint(image, 0.4), radius=50, noise=4) for shot in (0, 1)
        )
        assert compare(a, b).match is True


@pytest.mark.parametrize(
    ("reason", "change", "overrides"),
    [
        ("too small", lambda image: image, {"radius": 15}),
        ("over-exposed", lambda image: image * 12, {}),
        ("mostly hidden", lambda image: image, {"openness": 0.25}),
        ("blank", lambda image: image * 0 + 90, {}),
        ("blank", lambda image: image * 0 + 90 + 8 * NOISE, {}),
        ("blurred", lambda image: blurred(image, 7), {}),
    ],
)
def test_a_poor_iris_gives_no_decision_even_against_itself(iris_of, reason, change, overrides):
    poor = iris_of(1, 0, change, **overrides)
    for other in poor, iris_of(1):
        result = compare(other, poor)
        assert result.match is None
        assert "the second image: " in result.reason
        assert reason in result.reason


@pytest.mark.parametrize("encoder", SHIPPED)
@pytest.mark.parametrize(
    "camera",
    [
        lambda image: blurred(image, 3),
        lambda image: with_glare(image, 220),
        lambda image: with_glare(faint(image), 30),
        lambda image: with_glare(blurred(image, 4), 220),
        lambda image: faint(image, 0.15) + 8 * NOISE,
        lambda image: faint(image) + 18 * blurred(NOISE, 1)[..., None],
        lambda image: faint(image) + 25 * blurred(NOISE, 2.5)[..., None],
    ],
    ids=["blur", "glare", "faint glare", "glare and blur", "noise", "coarse noise", "blotches"],
)
def test_what_a_camera_leaves_on_both_does_not_make_strangers_match(iris_of, encoder, camera):
    encoder = load_encoder(encoder)
    pictures = [capture(iris_of(identity, 0, camera, **ONE_POSE), encoder) for identity in range(8)]
    for a, b in itertools.combinations(pictures, 2):
        assert not decide(a.template, [a.grain], [a, b], encoder.tail().threshold(), 45)


def test_shared_noise_is_named_but_one_picture_saved_twice_matches(iris_of, tmp_path):
    def camera(image):
        return faint(image, 0.05) + 30 * blurred(NOISE, 1)[..., None]

    def compressed(image):
        data = cv2.imencode(".jpg", image.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
        return cv2.imdecode(data, cv2.IMREAD_COLOR)

    ann, stranger = (iris_of(identity, 0, camera, **ONE_POSE) for identity in (0, 1))
    gallery = Gallery(tmp_path / "people.db")
    gallery.enroll("ann", ann)
    assert compare(ann, stranger).reason == gallery.identify(stranger).reason == SAME_NOISE
    assert compare(iris_of(0, noise=6), iris_of(0, 0, compressed, noise=6)).match is True


@pytest.mark.parametrize(
    ("differing", "distance", "doubted"),
    [(480, 0.24, True), (480, 0.22, False), (512, 0.28, False), (200, 0.2, True), (200, 0.1, False)],
)
def test_the_more_noise_is_shared_the_closer_a_match_must_be(differing, distance, doubted):
    grain = np.packbits(np.arange(1023) < differing).tobytes()
    assert doubt(distance, 0.29, [bytes(128)], grain) == (SAME_NOISE if doubted else "")


def test_a_picture_without_an_iris_cannot_be_compared():
    result = compare(np.full((240, 320), 128, np.uint8), render_eye(1).image)
    assert (result.match, result.distance, result.rotation) == (None, math.inf, None)
    assert result.reason == "the first image: no iris was found"


def test_of_two_eyes_the_left_is_used_unless_the_right_is_chosen():
    face, right = np.hstack([render_eye(1).image, render_eye(2).image]), render_eye(2, 1).image
    default, chosen = compare(face, right), compare(face, right, eye="right")
    assert (default.match, default.eyes[0].position, default.eyes[0].found) == (False, 1, 2)
    assert (chosen.match, chosen.eyes[0].position) == (True, 2)
