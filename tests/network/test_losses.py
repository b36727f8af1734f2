import numpy as np

from mrcnn_iris.data.example import ORDINARY_WEIGHT
from mrcnn_iris.network.losses import even_clutter


def test_a_little_clutter_weighs_more_for_each_cell_and_less_in_all():
    labels = np.tile(np.float32([1, ORDINARY_WEIGHT / 255]), (3, 40, 128, 1))
    labels[:, :8] = 0, ORDINARY_WEIGHT / 255
    labels[:, :, -8:, 1] = 0
    labels[1, 8:12, :10] = labels[2, 8:30, :60] = 0, 1
    evened = even_clutter(labels).numpy()
    clutter = labels[..., 1] == 1
    little, much = (evened[index, ..., 1][clutter[index]] for index in (1, 2))
    assert little.min() > 2 and much.max() < 1 and little.sum() < much.sum()
    np.testing.assert_array_equal(evened[~clutter], labels[~clutter])
    np.testing.assert_array_equal(evened[..., 0], labels[..., 0])
