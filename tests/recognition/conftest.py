from functools import cache

import numpy as np
import pytest

from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.segmentation.iris import Iris


@pytest.fixture(scope="session")
def iris_of():
    """The iris of a rendered eye, from its exact labels. `change` alters the picture, as floats."""

    @cache
    def rendered(identity, capture, overrides):
        return render_eye(identity, capture, **dict(overrides))

    def iris(identity, capture=0, change=lambda image: image, **overrides):
        eye = rendered(identity, capture, tuple(overrides.items()))
        image = change(eye.image.astype(np.float32)).round().clip(0, 255).astype(np.uint8)
        return Iris.from_mask(image, eye.circles, eye.mask)

    return iris
