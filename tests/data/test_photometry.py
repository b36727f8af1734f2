import numpy as np

from mrcnn_iris.data.photometry import recolour, vary_colours, vary_eye
from mrcnn_iris.geometry.circles import IRIS, PUPIL, disc_mask

CIRCLES = np.float32([60, 60, 60, 60, 40, 15])
IN_IRIS, IN_PUPIL, ON_LID = (85, 60), (60, 60), (26, 60)


def eye(colour):
    image = np.full((120, 120, 3), (220, 180, 160), np.uint8)
    image[disc_mask(CIRCLES[IRIS], image.shape) & (np.arange(120)[:, None] > 32)] = colour
    image[disc_mask(CIRCLES[PUPIL], image.shape)] = 10
    return image


def varied_without_a_mask(image, circles=CIRCLES):
    return np.array([vary_eye(image, circles, None, np.random.default_rng(seed)) for seed in range(100)], int)


def test_recolouring_shuffles_or_inverts_and_moves_nothing():
    image, rng = np.uint8([[[10, 20, 30], [0, 0, 0]]]), np.random.default_rng(0)
    results = [recolour(image, rng)[0] for _ in range(300)]
    assert len({result.tobytes() for result in results}) == 12
    for colour, black in results:
        assert sorted(np.abs(colour.astype(int) - black)) == [10, 20, 30]


def test_a_brown_iris_without_a_mask_at_times_hides_its_pupil_and_leaves_the_lid_alone():
    reds = varied_without_a_mask(eye((80, 45, 25)))[..., 0]
    assert 15 < (np.abs(reds[:, *IN_IRIS] - reds[:, *IN_PUPIL]) < 25).sum() < 50
    assert reds[:, *ON_LID].min() == 220


def test_a_light_iris_without_a_mask_is_never_darkened():
    assert varied_without_a_mask(eye((90, 130, 170)))[:, *IN_IRIS].min() == 90


def test_an_iris_outside_the_picture_changes_nothing():
    image = eye((80, 45, 25))
    assert (varied_without_a_mask(image, CIRCLES + np.float32([500, 0, 500, 0, 0, 0])) == image).all()


def test_other_colours_vary_the_hue_and_keep_dark_darker_than_light():
    image = np.uint8([[[0] * 3, [60] * 3, [128] * 3, [200] * 3, [255] * 3, [180, 140, 120]]])
    rng = np.random.default_rng(0)
    results = np.array([vary_colours(image, rng)[0] for _ in range(200)], int)
    assert (np.diff(results[:, :5].sum(axis=2)) > 0).all()
    assert (results[:, 0] == 0).all()
    assert (results[:, 4] == 255).all()
    assert 10 < (results[:, 5, 2] > results[:, 5, 1]).sum() < 100
