import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from mrcnn_iris.geometry.rubber_sheet import Sheet
from mrcnn_iris.network.backend import tf
from mrcnn_iris.network.layers import wrap_pad
from mrcnn_iris.network.polar import PolarRoI

CIRCLES = np.array(
    [[[30, 25, 33, 23, 18, 6], [5, 6, 5, 7, 14, 3]], [[40, 30, 38, 31, 22, 11], [20, 20, 21, 20, 9, 4]]],
    np.float32,
)


def rubber_sheet(image, circles, rows, columns):
    """Daugman's definition: points between the two rims at the same angle."""
    x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil = circles
    turn = np.exp(-2j * np.pi * np.arange(columns) / columns)
    share = (np.arange(rows)[:, None] + 0.5) / rows
    points = (1 - share) * (x_pupil + 1j * y_pupil + r_pupil * turn) + share * (
        x_iris + 1j * y_iris + r_iris * turn
    )
    planes = np.moveaxis(image, -1, 0)
    return np.dstack(
        [map_coordinates(p, [points.imag, points.real], order=1, mode="nearest") for p in planes]
    )


def test_a_batch_agrees_with_scipy():
    maps = np.random.default_rng(0).random((2, 50, 60, 3), np.float32)
    strips = PolarRoI(Sheet(7, 16))([maps], CIRCLES).numpy().reshape(2, 2, 7, 16, 3)
    for image, roi in np.ndindex(2, 2):
        expected = rubber_sheet(maps[image], CIRCLES[image, roi], 7, 16)
        assert strips[image, roi] == pytest.approx(expected, abs=1e-4)


def test_each_roi_reads_the_level_that_suits_its_size():
    rng = np.random.default_rng(1)
    maps = [rng.random((2, 32, 40, 2), np.float32), rng.random((2, 8, 10, 2), np.float32)]
    strips = PolarRoI(Sheet(4, 8), (4, 16))(maps, 4 * CIRCLES).numpy()
    assert strips[2] == pytest.approx(rubber_sheet(maps[1][1], CIRCLES[1, 0] / 4, 4, 8), abs=1e-4)
    assert strips[3] == pytest.approx(rubber_sheet(maps[0][1], CIRCLES[1, 1], 4, 8), abs=1e-4)


def test_no_rois_give_no_strips():
    assert PolarRoI(Sheet(4, 8))([np.ones((1, 8, 8, 2), np.float32)], CIRCLES[:1, :0]).shape == (0, 4, 8, 2)


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(2)
    rows, columns = np.indices((50, 60))
    maps = np.float32([np.sin(rows / 9 + columns / 7), np.cos(rows / 6 - columns / 11)])[..., None]
    inputs = [tf.constant(maps), tf.constant(CIRCLES + 0.13)]
    layer, weights = PolarRoI(Sheet(6, 12, 1)), rng.random((4, 6, 12, 1), np.float32)

    def total(maps, circles):
        return tf.reduce_sum(weights * layer([maps], circles))

    with tf.GradientTape() as tape:
        tape.watch(inputs)
        value = total(*inputs)
    for index, gradient in enumerate(tape.gradient(value, inputs)):
        for _ in range(4):
            nudge = [np.zeros(x.shape, np.float32) for x in inputs]
            nudge[index] = 0.02 * rng.standard_normal(inputs[index].shape, np.float32)
            ahead, behind = (
                total(*(x + sign * n for x, n in zip(inputs, nudge, strict=True))) for sign in (1, -1)
            )
            assert float(ahead - behind) / 2 == pytest.approx(
                np.sum(gradient * nudge[index]), rel=0.03, abs=5e-4
            )


def test_padding_wraps_the_angle_only():
    padded = wrap_pad(np.arange(1.0, 4).reshape(1, 1, 3, 1), 1, 1).numpy()[0, ..., 0]
    assert padded.tolist() == [[0] * 5, [3, 1, 2, 3, 1], [0] * 5]
