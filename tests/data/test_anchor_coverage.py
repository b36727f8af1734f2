import numpy as np
import pytest

from mrcnn_iris.data.anchor_coverage import best_anchor_ious, derive_radii
from mrcnn_iris.geometry.anchors import pyramid_anchors
from mrcnn_iris.geometry.circles import square_ious


def test_the_best_anchor_is_that_of_the_whole_pyramid():
    rng = np.random.default_rng(0)
    centres, radii = rng.uniform(40, 90, (40, 2)), rng.uniform(6, 50, (40, 1))
    circles = np.hstack([centres, centres + rng.normal(0, 0.05, (40, 2)) * radii, radii, 0.4 * radii])
    shapes = (7, 13, 24, 42), (0.2, 0.5)
    ious = np.mean(square_ious(circles[:, None], pyramid_anchors((128, 128), (8, 16), *shapes)), axis=0)
    np.testing.assert_allclose(best_anchor_ious(circles, 8, *shapes), ious.max(axis=1), atol=1e-5)


@pytest.mark.parametrize(
    ("radii", "expected"),
    [([5] * 50 + [80] * 50 + [900], (5, 10, 20, 40, 80)), ([20], (14.1, 16.8, 20, 23.8, 28.3))],
)
def test_derived_radii_span_the_data_without_its_outliers(radii, expected):
    assert derive_radii(np.outer(radii, np.ones(6))) == expected
