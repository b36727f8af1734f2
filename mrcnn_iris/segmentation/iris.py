"""One segmented iris."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from mrcnn_iris.geometry.circles import IRIS, PUPIL, Circle
from mrcnn_iris.geometry.rubber_sheet import STRIP, unwrap
from mrcnn_iris.geometry.window import Window, scaling
from mrcnn_iris.images import to_grey
from mrcnn_iris.segmentation.quality import Quality, measure_quality
from mrcnn_iris.segmentation.texture import without_clutter


@dataclass(frozen=True, eq=False)
class Iris:
    """Both circles, the strip and the masks of one iris. A true mask value is usable iris."""

    circles: np.ndarray
    """`(x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil)`, in pixels of the image."""
    score: float
    image_shape: tuple[int, int]
    strip: np.ndarray = field(repr=False)
    """The normalised iris, uint8 `[64, 512, (r, g, b)]`."""
    usable: Window = field(repr=False)
    """float32 around the iris, above zero where it is usable. Both masks are read from it on demand."""

    @classmethod
    def from_mask(cls, image: np.ndarray, circles: np.ndarray, mask: np.ndarray, score: float = 1.0) -> Iris:
        """An iris from labels or another tool: an RGB image, a double circle and a bool `[H, W]` mask."""
        circles = np.asarray(circles, np.float32)
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        signs = np.where(mask[top : top + height, left : left + width], np.float32(1), np.float32(-1))
        usable = Window(np.pad(signs, 1, constant_values=-1), scaling(1, left - 1, top - 1))
        return cls(circles, score, (image.shape[0], image.shape[1]), unwrap(image, circles), usable)

    @property
    def iris(self) -> Circle:
        return Circle(*self.circles[IRIS].tolist())

    @property
    def pupil(self) -> Circle:
        return Circle(*self.circles[PUPIL].tolist())

    @cached_property
    def quality(self) -> Quality:
        return measure_quality(self)

    @cached_property
    def strip_mask(self) -> np.ndarray:
        """bool `[64, 512]`; false outside the image."""
        x, y = STRIP.points(self.circles)
        height, width = self.image_shape
        inside = (x >= -0.5) & (x <= width - 0.5) & (y >= -0.5) & (y <= height - 0.5)
        return inside & (STRIP.sample(self.usable, self.circles, cv2.BORDER_CONSTANT) > 0)

    @cached_property
    def pattern(self) -> tuple[np.ndarray, np.ndarray]:
        """What an encoder is given: the grey strip, and `strip_mask` less any glare and lashes."""
        grey = to_grey(self.strip)
        return grey, without_clutter(grey, self.strip_mask)

    @cached_property
    def mask(self) -> np.ndarray:
        """bool `[H, W]`, the size of the image."""
        height, width = self.usable.pixels.shape
        to_image = self.usable.inverse
        corners = np.array([[-1, -1, 1], [width, height, 1]]) @ to_image.T
        (left, top), (right, bottom) = corners.round().clip(0, self.image_shape[::-1]).astype(int)
        mask = np.zeros(self.image_shape, bool)
        if right > left and bottom > top:
            to_box = to_image - np.array([[0, 0, left], [0, 0, top]])
            mask[top:bottom, left:right] = (
                cv2.warpAffine(self.usable.pixels, to_box, (right - left, bottom - top)) > 0
            )
        return mask
