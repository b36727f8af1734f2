"""Iris segmentation and recognition with Iris R-CNN.

irises = mrcnn_iris.segment("eye.jpg")
result = mrcnn_iris.compare("a.jpg", "b.jpg")
gallery = mrcnn_iris.Gallery("people.db")
"""

import importlib
from typing import TYPE_CHECKING, Any

from mrcnn_iris.errors import IrisError

if TYPE_CHECKING:
    from mrcnn_iris.recognition.comparison import compare
    from mrcnn_iris.recognition.gallery import Gallery
    from mrcnn_iris.segmentation.iris import Iris
    from mrcnn_iris.segmentation.runtime import segment

__all__ = ["Gallery", "Iris", "IrisError", "compare", "segment"]

_HOMES = {
    "compare": "recognition.comparison",
    "Gallery": "recognition.gallery",
    "Iris": "segmentation.iris",
    "segment": "segmentation.runtime",
}


def __getattr__(name: str) -> Any:
    """Imports each name on first use, so that a command pays only for what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
