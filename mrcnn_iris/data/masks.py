"""Mask files: their two levels, which of them is the iris, and how they lie on their image."""

from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from mrcnn_iris.errors import DatasetError, IrisError
from mrcnn_iris.files import StrPath
from mrcnn_iris.images import read_image, to_grey

BACKGROUND_PART, SCLERA_PART, IRIS_PART, PUPIL_PART = range(4)
"""The values of a parts map."""


def read_mask(path: StrPath, iris_black: bool = False) -> np.ndarray:
    """bool `[H, W]`, true on the iris. A mask that would put iris all round the frame is refused."""
    mask = _bright(path) != iris_black
    if np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.5 and _corners(mask) == 4:
        colour = "black" if iris_black else "white"
        raise DatasetError(
            f"{path}: looks inverted; expected a {colour} iris, but the frame is {colour} all round"
        )
    return mask


def read_parts(path: StrPath) -> np.ndarray:
    """uint8 `[H, W]`: 0 background, 1 sclera, 2 iris, 3 pupil."""
    parts = read_image(path)[..., 0]
    with _by_pillow(), Image.open(path) as picture:
        if picture.mode == "P":
            parts = np.asarray(ImageOps.exif_transpose(picture))
    # Resizing a map by cubic interpolation overshoots by one.
    if parts.max() > PUPIL_PART + 1:
        raise DatasetError(f"{path}: expected a parts map with values 0 to 3, got up to {parts.max()}")
    return np.minimum(parts, PUPIL_PART)


def mask_likeness(paths: Sequence[StrPath]) -> float:
    """The share of a typical file's pixels at its darkest or brightest: near 1 for masks, low for photos."""
    shares = []
    for path in _some(paths):
        with suppress(IrisError):
            grey = cv2.normalize(to_grey(read_image(path)), None, 0, 255, cv2.NORM_MINMAX)
            shares.append(np.mean((grey < 16) | (grey >= 240)))
    return float(np.median(shares)) if shares else 1.0


def are_iris_black(paths: Sequence[StrPath]) -> bool:
    """Whether these masks draw the iris in black. The corners of a frame are nearly always background."""
    white = []
    for path in _some(paths):
        with suppress(IrisError):  # A bad file is reported when its image is loaded.
            white.append(_corners(_bright(path)))
    return sum(white) > 2 * len(white)


def exif_orientation(path: StrPath) -> int:
    """1 if an image file is stored as it is shown, 2 to 8 if a viewer turns or mirrors it."""
    orientation = 1
    with _by_pillow(), Image.open(path) as picture:
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(2, 9) else 1


def turned(labels: np.ndarray, orientation: int) -> np.ndarray:
    """Turns a map that was drawn on an image's stored pixels, as a viewer turns the image."""
    picture = Image.fromarray(labels)
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    return np.array(ImageOps.exif_transpose(picture), labels.dtype)


def share_out(mask: np.ndarray, circles: np.ndarray) -> np.ndarray:
    """Gives each pixel of a mask to the nearest of N double circles: bool `[H, W, N]`."""
    if len(circles) < 2:
        return mask[..., None][..., : len(circles)]
    rows, columns = np.nonzero(mask)
    distance = np.hypot(columns[:, None] - circles[:, 0], rows[:, None] - circles[:, 1]) / circles[:, 4]
    masks = np.zeros((*mask.shape, len(circles)), bool)
    masks[rows, columns, distance.argmin(axis=1)] = True
    return masks


def _bright(path: StrPath) -> np.ndarray:
    """Where a file has the brighter of its two levels: 255, 1, a colour, or opaque. Soft edges are halved."""
    grey = to_grey(read_image(path))
    if grey.min() == grey.max():
        alpha = np.full_like(grey, 255)
        with _by_pillow(), Image.open(path) as picture:
            alpha = np.asarray(ImageOps.exif_transpose(picture).convert("RGBA"))[..., 3]
        if alpha.min() == 255:
            return grey > 127
        grey = np.ascontiguousarray(alpha)
    low, high = int(grey.min()), int(grey.max())
    between = cv2.inRange(grey, low + (high - low) // 5 + 1, high - (high - low) // 5 - 1)
    if high - low > 1 and cv2.countNonZero(between):
        # A soft edge is a slope. A third level is flat, and a photo is in between nearly everywhere.
        square = np.ones((5, 5), np.uint8)
        flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square) <= (high - low) // 20
        if np.count_nonzero(flat & (between > 0)) > 0.05 * np.count_nonzero(between):
            raise DatasetError(f"{path}: expected a mask with two levels, got more; class maps go in parts/")
    return grey > (low + high) // 2


def _by_pillow() -> suppress:
    """Passes over the deep TIFFs that `read_image` reads and Pillow alone does not."""
    return suppress(Image.UnidentifiedImageError)


def _corners(mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask[[0, 0, -1, -1], [0, -1, 0, -1]]))


def _some[T](items: Sequence[T]) -> Sequence[T]:
    return items[:: len(items) // 10 + 1]
