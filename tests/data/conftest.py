from functools import cache

import numpy as np
import pytest
from PIL import Image

from mrcnn_iris.data.rendering import render_eye


@cache
def _small_eye(number):
    return render_eye(number, size=(128, 96))


def _save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels).save(path, **options)
    return path


@pytest.fixture(scope="session")
def eye():
    """`eye(number)` is a small rendered eye."""
    return _small_eye


@pytest.fixture(scope="session")
def save():
    """`save(path, pixels)` writes an image or a bool mask, making its folder."""
    return _save
