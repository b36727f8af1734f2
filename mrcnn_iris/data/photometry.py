"""Other cameras and other light: changes to a picture that move nothing in it."""

from functools import cache

import cv2
import numpy as np

from mrcnn_iris.data.strokes import paint
from mrcnn_iris.geometry.circles import IRIS, PUPIL, disc_mask
from mrcnn_iris.images import to_grey

_LEVELS = np.arange(256, dtype=np.float32) / 255
_NOISE_SIDE = 1024


def vary_eye(
    image: np.ndarray, circles: np.ndarray, usable: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Another iris colour, or the look of infrared. `usable` is the uint8 mask, 255 on the iris."""
    radius = float(circles[4])
    grey = is_grey(image)
    if usable is None and not grey and rng.random() < 0.35:
        image = _blackened(image, circles, rng)
    pixels = image.astype(np.float32)
    if grey and rng.random() < 0.25:
        pixels *= np.array([1, rng.uniform(0.7, 1), rng.uniform(0.55, 1)], np.float32)
        grey = False
    if usable is not None and usable.any() and rng.random() < 0.35:
        # Infrared lifts a brown iris towards the sclera; visible light sinks it towards the pupil.
        level = cv2.mean(image, usable)[0] + 1
        target = rng.uniform(0.3 if grey else 0.05, 1.0) * np.percentile(image[::4, ::4, 0], 85)
        tint = 1 if grey else rng.uniform(0.75, 1.25, 3)
        gain = np.clip(target / level, 0.3 if grey else 0.12, 2.5) * tint
        share = cv2.GaussianBlur(usable, (0, 0), max(0.5, 0.02 * radius))[..., None] * np.float32(1 / 255)
        pixels *= 1 + share * np.float32(gain - 1)
    if rng.random() < 0.12:
        # The retina shines back through the pupil: red in a flash photo, bright in infrared, often faintly.
        pupil = _disc(circles[PUPIL], image.shape) * (pixels.max(axis=-1) < 70)
        pixels += pupil[..., None] * np.float32(
            (6 + 124 * rng.random() ** 2) * np.array([1, 1, 1] if grey else [1, *rng.uniform(0.1, 0.6, 2)])
        )
    if rng.random() < 0.12:
        # A window or a screen mirrored in the cornea, faint enough to see the iris through.
        place = circles[IRIS] + radius * np.array([*rng.normal(0, 0.35, 2), -rng.uniform(0.3, 0.8)])
        veil = cv2.GaussianBlur(_disc(place, image.shape), (0, 0), max(0.5, radius * rng.uniform(0.02, 0.12)))
        pixels += (veil * _disc(circles[IRIS], image.shape))[..., None] * np.float32(rng.uniform(5, 35))
    return cv2.convertScaleAbs(pixels)


def _blackened(image: np.ndarray, circles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With a brown iris as dark as its pupil. Its grey level tells it from the lids, so no mask is needed."""
    grey = to_grey(image).astype(np.float32)
    inner = grey[disc_mask(circles[IRIS] * (1, 1, 0.85), grey.shape)]
    if not inner.size:
        return image
    black, brown = np.percentile(inner, (5, 50)).tolist()
    if brown > 0.36 * np.percentile(grey[::4, ::4], 75):
        return image
    share = _disc(circles[IRIS], grey.shape) * np.clip((1.7 * brown + 6 - grey) / (0.6 * brown + 4), 0, 1)
    return paint(image, share * rng.uniform(0.7, 1), [black] * 3)


def recolour(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffled channels or a negative, so that a few pictures without eyes are not learnt by heart."""
    if rng.random() < 0.3:
        image = image.take(rng.permutation(3), axis=2)
    return 255 - image if rng.random() < 0.2 else image


def vary_light(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Grey or tinted, uneven, dim or over-exposed."""
    if rng.random() < 0.3:
        # Skin in infrared looks most like the red channel.
        mix = rng.dirichlet((3, 1, 0.5)).astype(np.float32)
        image = cv2.cvtColor(cv2.transform(image, mix[None]), cv2.COLOR_GRAY2RGB)
        tint = np.ones(3)
    else:
        tint = np.exp(rng.normal(0, rng.choice((0, 0.12, 0.3), p=(0.5, 0.3, 0.2)), 3))
    if rng.random() < 0.4:
        field = np.exp(rng.normal(0, rng.uniform(0.1, 0.35), (3, 3, 1))).astype(np.float32).repeat(3, axis=2)
        image = cv2.multiply(image, cv2.resize(field, image.shape[1::-1]), dtype=cv2.CV_8U)
    if rng.random() < 0.2:
        return image
    gamma = np.exp(rng.normal(0, 0.3))
    mean = (max(image[::4, ::4].mean(), 1) / 255) ** gamma
    exposure = np.exp(rng.uniform(-1.9, 0.9) if rng.random() < 0.45 else rng.normal(0, 0.2))
    # Something must be left to see.
    exposure = np.clip(exposure, 0.06 / mean, 0.9 / mean)
    haze = rng.uniform(0, 0.35) * min(exposure, 1) * (rng.random() < 0.5) * tint ** rng.uniform(-1, 1.5)
    return _through(image, _LEVELS[:, None] ** gamma * exposure * tint * (1 - haze) + haze)


def vary_colours(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another maker's hues, saturation and tone curve, which may tint the shadows."""
    angle, saturation = rng.normal(0, 0.45), np.exp(rng.normal(0, 0.45))
    turn = cv2.Rodrigues(np.full(3, angle / 3**0.5))[0]
    image = cv2.transform(image, 1 / 3 + saturation * (turn - 1 / 3))
    bends = rng.uniform(-0.4, 0.4, (3, 1)) + rng.normal(0, 0.12, (3, 3)) * (rng.random() < 0.5)
    waves = np.pi * np.arange(1, 4)
    return _through(image, _LEVELS[:, None] + np.sin(_LEVELS[:, None] * waves) / waves @ bends)


def _through(image: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """`curve` is `[256, 3]`, from 0 to 1."""
    return cv2.LUT(image, (255 * curve).round().clip(0, 255).astype(np.uint8)[:, None])


def vary_camera(image: np.ndarray, rng: np.random.Generator, blur: float) -> np.ndarray:
    """Defocus, shake, a coarse or noisy sensor, sharpening and JPEG. `blur` is a large defocus, in pixels."""
    size = image.shape[1::-1]
    choice = rng.random()
    if choice < 0.35:
        image = cv2.GaussianBlur(image, (0, 0), 0.3 + blur * rng.random() ** 2)
    elif choice < 0.43:
        image = shake(image, rng.uniform(1, 2.5 * blur), 2 * np.pi * rng.random())
    elif choice < 0.5:
        image = cv2.addWeighted(image, 2, cv2.GaussianBlur(image, (0, 0), 1.2), -1, 0)
    if rng.random() < 0.2:
        factor = rng.uniform(1, 1 + blur)
        image = cv2.resize(
            image, (int(size[0] / factor), int(size[1] / factor)), interpolation=cv2.INTER_AREA
        )
    if rng.random() < 0.55:
        grey = is_grey(image)
        top, left = (rng.integers(max(_NOISE_SIDE - side, 1)) for side in image.shape[:2])
        noise = _noise(grey or rng.random() < 0.5)[top : top + image.shape[0], left : left + image.shape[1]]
        noise = cv2.resize(noise, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        spread = rng.random() ** 2 * (2 + 0.2 * float(image[::4, ::4].std()))
        image = cv2.addWeighted(image, 1, noise, spread, 0, dtype=cv2.CV_8U)
    if rng.random() < 0.3:
        image = compress(image, int(rng.integers(35, 95)))
    return cv2.resize(image, size)


def shake(pixels: np.ndarray, reach: float, angle: float) -> np.ndarray:
    """Motion blur, `reach` pixels each way."""
    half = int(reach) + 1
    end = np.round(reach * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    kernel = cv2.line(np.zeros((2 * half + 1,) * 2, np.float32), half - end, half + end, 1)
    return cv2.filter2D(pixels, -1, kernel / kernel.sum())


def compress(image: np.ndarray, quality: int) -> np.ndarray:
    """Through JPEG and back, as three channels."""
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)


def is_grey(image: np.ndarray) -> bool:
    return np.array_equal(image[::8, ::8, 0], image[::8, ::8, 2])


@cache
def _noise(grey: bool) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE, 1 if grey else 3), np.float32)
    return noise.repeat(3, axis=2) if grey else noise


def _disc(circle: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A disc with a soft edge, float32 from 0 to 1."""
    x, y, r = (float(value) for value in circle)
    rows, columns = np.arange(shape[0], dtype=np.float32), np.arange(shape[1], dtype=np.float32)
    return np.clip(r + 0.5 - np.hypot(columns - x, rows[:, None] - y), 0, 1)
