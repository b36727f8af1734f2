"""Poor captures made from good ones, for training an encoder and for calibrating it."""

import cv2
import numpy as np

from mrcnn_iris.data.photometry import compress, is_grey, shake
from mrcnn_iris.geometry.circles import IRIS, transform
from mrcnn_iris.geometry.window import centred, compose, view

RADII = (32, 100)
"""Iris radii of the copies, in pixels. An iris is never enlarged."""


def degrade(
    image: np.ndarray, circles: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A random poor capture of the eye at `circles`, and the 2×3 matrix from the image to it.

    It is smaller, tilted, seen slightly from the side, blurred, unevenly lit, dazzled, noisy and compressed.
    """
    x, y, r = circles[IRIS]
    radius = min(r, np.exp(rng.uniform(*np.log(RADII))))
    side = int(radius * rng.uniform(2.6, 3.2))
    middle = ((side - 1) / 2,) * 2
    squash = np.eye(2) + rng.normal(0, 0.012, (2, 2))
    pose = compose(
        cv2.getRotationMatrix2D(middle, rng.uniform(-12, 12), 1), np.c_[squash, middle - squash @ middle]
    )
    matrix = compose(pose, centred(x, y, radius / r, side))
    smooth = cv2.GaussianBlur(image, (0, 0), 0.3 * min(r / radius, 2))
    pixels = view(smooth, matrix, (side, side)).pixels.astype(np.float32) / 255
    if is_grey(image):
        pixels = pixels[..., 0]
    pixels = _light(_blur(pixels, radius, rng), rng)
    return _record(_dazzle(pixels, transform(circles, matrix)[IRIS], rng), rng), matrix


def _blur(pixels: np.ndarray, radius: float, rng: np.random.Generator) -> np.ndarray:
    """Defocus, or a camera that moved."""
    sigma = rng.uniform(0.3, 2.1 if rng.random() < 0.85 else 2.8) * np.sqrt(radius / 55)
    if rng.random() < 0.8:
        return cv2.GaussianBlur(pixels, (0, 0), sigma)
    return shake(pixels, 2.2 * sigma, rng.uniform(0, np.pi))


def _light(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another exposure and tone curve, shadows, and the veil that a cornea reflects."""
    shading = 1 + rng.uniform(0, 0.15) * _clouds(pixels, 7, rng)
    veil = rng.uniform(0, 0.12) * (1 + 0.3 * _clouds(pixels, 12, rng)) * (rng.random() < 0.3)
    return pixels.clip(0, 1) ** np.exp(rng.uniform(-0.4, 0.45)) * rng.uniform(0.3, 1.1) * shading + veil


def _dazzle(pixels: np.ndarray, iris: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Reflections of lamps and windows, most of them saturated, and at times stray lashes."""
    for _ in range(rng.choice(5, p=[0.3, 0.3, 0.25, 0.1, 0.05])):
        shape = np.zeros(pixels.shape[:2], np.float32)
        centre = iris[:2] + rng.uniform(-0.8, 0.8, 2) * iris[2]
        box = (centre.tolist(), (rng.uniform(0.06, 0.6, 2) * iris[2]).tolist(), rng.uniform(0, 180))
        if rng.random() < 0.75:
            cv2.ellipse(shape, box, 1, -1)
        else:
            cv2.fillConvexPoly(shape, cv2.boxPoints(box).astype(np.int32), 1)
        strength = 1 if rng.random() < 0.65 else rng.uniform(0.05, 0.6)
        pixels = _blend(pixels, 1, strength * cv2.GaussianBlur(shape, (0, 0), rng.uniform(0.6, 2)))
    if rng.random() < 0.15:
        shape = np.zeros(pixels.shape[:2], np.float32)
        for _ in range(rng.integers(2, 12)):
            root = iris[:2] + rng.uniform((-1, -1.1), (1, -0.6)) * iris[2]
            tip = root + rng.uniform((-0.4, 0.3), (0.4, 1)) * iris[2]
            cv2.line(shape, root.astype(int), tip.astype(int), rng.uniform(0.3, 1))
        pixels = _blend(pixels, 0, cv2.GaussianBlur(shape, (0, 0), rng.uniform(0.5, 1.3)))
    return pixels


def _record(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A sensor's noise, a phone's sharpening, and JPEG."""
    noise = rng.standard_normal(pixels.shape, np.float32)
    if rng.random() < 0.25:
        noise = 1.5 * cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.5, 0.9))
    pixels = 255 * pixels + rng.uniform(0.3, 6.5) * noise
    if rng.random() < 0.1:
        pixels += rng.uniform(0.3, 1.2) * (pixels - cv2.GaussianBlur(pixels, (0, 0), 1.5))
    quality = int(rng.integers(35, 98) if rng.random() < 0.4 else 95)
    return compress(pixels.round().clip(0, 255).astype(np.uint8), quality)


def _clouds(pixels: np.ndarray, finest: int, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise that broadcasts against the pixels."""
    cells = int(rng.integers(2, finest))
    coarse = rng.standard_normal((cells, cells), np.float32)
    return _like(cv2.resize(coarse, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC), pixels)


def _blend(pixels: np.ndarray, level: float, opacity: np.ndarray) -> np.ndarray:
    return pixels + (level - pixels) * _like(opacity, pixels)


def _like(plane: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return plane if pixels.ndim == 2 else plane[..., None]
