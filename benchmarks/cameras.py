"""Real eyes at a radius of 50 px, and faults of cameras that `recognition/degradation.py` does not have.

A fault takes a float32 grey picture and a generator, and differs from one picture to the next.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from mrcnn_iris import segment
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.geometry.window import centred, view
from mrcnn_iris.recognition.capture import choose_eye

Rng = np.random.Generator

SIDE, RADIUS = 180, 50
_Y, _X = np.indices((SIDE, SIDE), np.float32)


def small_eyes(data: Path, subset: str) -> Iterator[tuple[str, np.ndarray]]:
    """The identity and picture of each `iitd` image, with the iris in the middle."""
    dataset = load_dataset(data / "iitd", subset)
    for image_id, info in enumerate(dataset.image_info):
        image = dataset.load_image(image_id)
        if iris := choose_eye(segment(image)):
            matrix = centred(iris.iris.x, iris.iris.y, RADIUS / iris.iris.r, SIDE)
            smooth = blurred(image[..., 0].astype(np.float32), 0.8)
            yield info["identity"], view(smooth, matrix, (SIDE, SIDE)).pixels


def recorded(image: np.ndarray, rng: Rng, noise: float = 2) -> np.ndarray:
    return (image + rng.normal(0, noise, image.shape)).clip(0, 255).astype(np.uint8)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def faint(image: np.ndarray) -> np.ndarray:
    """Keeps 40 % of the variations as small as an iris's, and the edges as they are."""
    return 0.4 * image + 0.6 * cv2.bilateralFilter(image, 15, 25, 5)


def bokeh(image: np.ndarray, rng: Rng) -> np.ndarray:
    """A lens's own defocus: a disc, which turns some detail's contrast round."""
    disc = (rng.uniform(2.5, 6) - np.hypot(*np.mgrid[-6:7, -6:7])).clip(0, 1)
    return cv2.filter2D(image, -1, disc / disc.sum())


def ghost(image: np.ndarray, rng: Rng) -> np.ndarray:
    """A second image beside the first, as through spectacles or from two merged frames."""
    share = rng.uniform(0.3, 0.5)
    return (1 - share) * image + share * np.roll(image, rng.integers(-5, 6, 2), (0, 1))


def banding(image: np.ndarray, rng: Rng) -> np.ndarray:
    return image + rng.normal(0, 5, (SIDE, 1)) + rng.normal(0, 3, SIDE)


def dead_pixels(image: np.ndarray, rng: Rng) -> np.ndarray:
    return np.where(rng.random(image.shape) < 0.02, rng.choice((0, 255), image.shape), image)


def denoised(image: np.ndarray, rng: Rng) -> np.ndarray:
    """A phone in poor light: strong noise, smeared into patches."""
    return cv2.medianBlur(recorded(image, rng, 12), 5)


def webp(image: np.ndarray, rng: Rng) -> np.ndarray:
    options = [cv2.IMWRITE_WEBP_QUALITY, int(rng.integers(30, 70))]
    return cv2.imdecode(cv2.imencode(".webp", recorded(image, rng), options)[1], cv2.IMREAD_GRAYSCALE)


def pixelated(image: np.ndarray, rng: Rng) -> np.ndarray:
    side = int(SIDE / rng.uniform(2.5, 4))
    coarse = cv2.resize(recorded(image, rng, 4), (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST_EXACT)


def tone_mapped(image: np.ndarray, rng: Rng) -> np.ndarray:
    return cv2.createCLAHE(rng.uniform(2, 6), (int(rng.integers(4, 12)),) * 2).apply(recorded(image, rng, 6))


def wobbled(image: np.ndarray, rng: Rng) -> np.ndarray:
    """A rolling shutter in a shaking hand."""
    sway = rng.uniform(1, 2.5) * np.sin(_Y / rng.uniform(8, 20) + rng.uniform(0, 2 * np.pi))
    return cv2.remap(image, (_X + sway).astype(np.float32), _Y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


FAULTS: dict[str, Callable[[np.ndarray, Rng], np.ndarray]] = {
    "none": lambda image, rng: image,
    "bokeh": bokeh,
    "ghost": ghost,
    "banding": banding,
    "dead pixels": dead_pixels,
    "denoised": denoised,
    "WebP": webp,
    "pixelated": pixelated,
    "tone-mapped": tone_mapped,
    "wobbled": wobbled,
}
