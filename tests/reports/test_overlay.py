import numpy as np
import pytest

from mrcnn_iris.geometry.circles import annulus_mask
from mrcnn_iris.reports.overlay import IRIS_COLOUR, PUPIL_COLOUR, draw_overlay


@pytest.mark.parametrize(("width", "shown"), [(120, 480), (600, 600), (2400, 960)])
def test_circles_and_mask_land_in_place_at_any_size(width, shown):
    image = np.zeros((width // 2, width, 3), np.uint8)
    circles = np.array([0.5, 0.25, 0.5, 0.25, 0.2, 0.1]) * width - [0.5, 0.5, 0.5, 0.5, 0, 0]
    overlay = draw_overlay(image, circles[None], annulus_mask(circles, image.shape))
    assert overlay.shape == (shown // 2, shown, 3) and not image.any()
    centre, pupil, annulus, iris, outside = overlay[
        shown // 4, (np.linspace(0.55, 0.75, 5) * shown).round().astype(int)
    ]
    np.testing.assert_allclose([pupil, iris], [PUPIL_COLOUR, IRIS_COLOUR], atol=40)
    assert annulus.argmax() == 2 and not centre.any() and not outside.any()
