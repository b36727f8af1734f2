"""The built-in augmentation: whole scenes for the detector, and close crops for the mask head."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from mrcnn_iris.data.clutter import paint_clutter
from mrcnn_iris.data.example import Example
from mrcnn_iris.data.lids import close_eye, lower_lid
from mrcnn_iris.data.photometry import recolour, vary_camera, vary_colours, vary_eye, vary_light
from mrcnn_iris.data.pupils import lacks_pupil, paint_pupil
from mrcnn_iris.geometry.circles import disc_mask, nest, transform
from mrcnn_iris.geometry.window import CROP_RADIUS, CROP_SIDE, around_iris, compose, scaling, view
from mrcnn_iris.images import to_grey

Shape = tuple[int, int]
Generator = np.random.Generator

CROP_SHAPE = (CROP_SIDE, CROP_SIDE)

_MOST_ENLARGEMENT = 2.5
_CLEAN_CROPS = 0.3
"""So many keep their own exposure and sharpness, as faint pupils and lashes seldom survive a change."""


def jitter(circles: np.ndarray, rng: Generator, amount: float) -> np.ndarray:
    """Circles as a detector might propose them; `amount` 1 is a poor proposal."""
    noise = amount * rng.standard_normal(circles.shape)
    shift = 0.09 * noise[..., :2] * circles[..., 4:5]
    pupil = circles[..., 2:4] + 0.7 * shift + 0.06 * noise[..., 2:4] * circles[..., 4:5]
    radii = circles[..., 4:] * np.exp(noise[..., 4:] * (0.08, 0.22))
    return nest(np.concatenate([circles[..., :2] + shift, pupil, radii], axis=-1)).astype(np.float32)


def fitted(example: Example, shape: Shape) -> Example:
    """The whole picture, in the middle of a canvas."""
    size, canvas = np.array(example.image.shape[1::-1]), np.array(shape[::-1])
    matrix = _placing(np.eye(2) * (canvas / size).min(), (size - 1) / 2, (canvas - 1) / 2)
    return example.warped(matrix, shape)


def scene(
    example: Example,
    shape: Shape,
    radii: tuple[float, float],
    rng: Generator,
    backdrop: Callable[[], np.ndarray | None],
    companion: Callable[[], Example],
) -> Example:
    """The example at any size in `radii` and any place, often in new surroundings or beside another eye."""
    if not len(example.circles):
        return _finish_scene(replace(example, image=recolour(_roam(example.image, shape, rng), rng)), rng)
    choice = rng.random()
    if choice < 0.1 and (face := _beside(example, shape, rng)) is not None:
        return _finish_scene(face, rng)
    if choice > 0.94 and len(example.circles) == 1:
        example, shut = close_eye(example, rng), True
    else:
        example, shut = _hide_part(example, rng), False

    canvas = np.array(shape[::-1])
    matrix = _framing(example, canvas, radii, rng)
    placed = _vary_irises(example.warped(matrix, shape), rng) if not shut else example.warped(matrix, shape)
    surroundings = rng.random()
    if surroundings < 0.6:
        behind = backdrop() if surroundings < 0.4 else None
        placed = replace(
            placed, image=_blend(placed.image, _behind(placed.image, behind, rng), example, matrix, rng)
        )
    if shut:
        placed = Example(placed.image, placed.circles[:0], placed.trusted[:0], [])
    elif placed.circles[:, 4].max() < 0.12 * canvas[0] and rng.random() < 0.35:
        placed = _add_eye(placed, companion(), rng)
    return _finish_scene(placed, rng)


def crop(
    example: Example, start: np.ndarray | None, rng: Generator, vary: bool
) -> tuple[Example, np.ndarray]:
    """The mask head's crop and the circles to start from: `start`, or else the one iris's, jittered."""
    pose, cluttered = np.eye(2, 3), vary and rng.random() < 0.5
    if vary:
        pose[:, :2] = _pose(rng)
    if vary and start is None:
        if lacks_pupil(example) and rng.random() < 0.85:
            example = paint_pupil(example, rng)
        example = _lower_lid_at_times(example, rng)
        # On a picture that is finer than the crop, clutter is resampled and lit as the eye is.
        if cluttered and example.circles[0, 4] > CROP_RADIUS and rng.random() < 0.6:
            example = example.covered(*paint_clutter(example.image, example.circles[0], rng))
            cluttered = False
    start = _start(transform(example.circles[0], pose), rng) if start is None else transform(start, pose)
    matrix = around_iris(start)
    cropped, start = example.warped(compose(matrix, pose), CROP_SHAPE), transform(start, matrix)
    if vary:
        degrade = rng.random() > _CLEAN_CROPS
        if degrade:
            cropped = _vary_irises(cropped, rng)
            cropped = replace(cropped, image=vary_light(cropped.image, rng))
        if cluttered:
            circles = cropped.circles[0] if len(cropped.circles) else start
            cropped = cropped.covered(*paint_clutter(cropped.image, circles, rng))
        if degrade:
            cropped = replace(cropped, image=vary_camera(cropped.image, rng, blur=2.0))
        # After the camera, so that what lies past the frame is as free of noise and tilt as in inference.
        if rng.random() < 0.3:
            box = _frame(cropped.circles[0] if len(cropped.circles) else start, CROP_SHAPE, rng)
            cropped = cropped.cut(*box).warped(scaling(1, -box[0], -box[1]), CROP_SHAPE)
        cropped = _vary_colours_at_times(cropped, rng)
    return cropped, start


def decoy(example: Example, rng: Generator) -> np.ndarray | None:
    """A double circle on the most pupil-like spot of some size, away from the irises if there is room."""
    radius = max(min(example.image.shape[:2]) * np.exp(rng.uniform(-3, -0.8)), 8)
    scale = 5 / radius
    shape = tuple(max(1, int(side * scale)) for side in example.image.shape[:2])
    small = view(example.image, scaling(scale), shape)
    grey = to_grey(small.pixels).astype(np.float32)
    darkness = cv2.GaussianBlur(grey, (0, 0), 4) - cv2.GaussianBlur(grey, (0, 0), 1.5)
    darkness *= rng.uniform(0.5, 1, shape)
    for x, y, _, _, r, _ in transform(example.circles, small.matrix):
        darkness[disc_mask((x, y, r + 4), shape)] = -np.inf
    if not np.isfinite(darkness.max()):
        return None
    row, column = np.unravel_index(darkness.argmax(), shape)
    spot = np.array([column, row, column, row, 5, rng.uniform(1.3, 2.5)], np.float32)
    return transform(spot, small.inverse)


def _start(circles: np.ndarray, rng: Generator) -> np.ndarray:
    """A proposal: often with a pupil that is a mere guess, and at times of the wrong size."""
    circles = circles.copy()
    if rng.random() < 0.5:
        circles[2:4], circles[5] = circles[:2], 0.38 * circles[4]
    if rng.random() < 0.13:
        circles[4] *= rng.uniform(0.68, 0.85) if rng.random() < 0.5 else rng.uniform(1.25, 2)
        circles[5] = rng.uniform(circles[5], max(circles[5], 0.45 * circles[4]))
    return jitter(circles, rng, rng.uniform(0.4, 1.2))


def _pose(rng: Generator) -> np.ndarray:
    """A 2×2 matrix of unit area: a tilt, perhaps a mirror, and a little foreshortening."""
    spread = rng.choice((8, 30, 120), p=(0.62, 0.31, 0.07))
    stretch = np.exp(rng.normal(0, 0.1) * (rng.random() < 0.3))
    return _turn(rng.normal(0, spread)) @ np.diag([rng.choice((-1, 1)) * stretch, 1 / stretch])


def _turn(degrees: float) -> np.ndarray:
    return cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]


def _placing(linear: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.column_stack([linear, target - linear @ source])


def _framing(example: Example, canvas: np.ndarray, radii: tuple[float, float], rng: Generator) -> np.ndarray:
    size, circles = np.array(example.image.shape[1::-1]), example.circles[rng.integers(len(example.circles))]
    if rng.random() < 0.4:
        scale = np.sqrt(canvas.prod() / size.prod()) * np.exp(rng.normal(0, 0.15))
        return _placing(_pose(rng) * scale, size / 2, canvas * rng.normal(0.5, 0.05, 2))
    # A tight close-up, shrunk to a speck, is like nothing that a camera sees.
    smallest = max(radii[0], 0.25 * canvas[0] * circles[4] / size.max())
    largest = max(min(radii[1], _MOST_ENLARGEMENT * circles[4]), 1.5 * smallest)
    radius = np.exp(rng.uniform(np.log(smallest), np.log(largest)))
    margin = np.minimum(radius * rng.uniform(0.2, 1.2), 0.45 * canvas)
    return _placing(_pose(rng) * radius / circles[4], circles[:2], rng.uniform(margin, canvas - margin))


def _roam(image: np.ndarray, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Some part of a picture without eyes."""
    size, canvas = np.array(image.shape[1::-1]), np.array(shape[1::-1])
    scale = np.sqrt(canvas.prod() / size.prod()) * np.exp(rng.uniform(-0.3, 1.3))
    matrix = _placing(_pose(rng) * scale, size * rng.uniform(0.25, 0.75, 2), canvas / 2)
    return view(image, matrix, shape, cv2.BORDER_REFLECT).pixels


def _beside(example: Example, shape: Shape, rng: Generator) -> Example | None:
    """Lids, lashes, brow and hair without the iris, as a search at a finer scale meets them."""
    x, y, _, _, radius, _ = example.circles[0]
    height, width = example.image.shape[:2]
    left, top, right, bottom = (
        int(value) for value in (x - 1.1 * radius, y - radius, x + 1.1 * radius, y + radius)
    )
    boxes = [(0, 0, width, top), (0, bottom, width, height), (0, 0, left, height), (right, 0, width, height)]
    box = boxes[rng.integers(4)]
    if len(example.circles) > 1 or min(box) < 0 or min(box[2] - box[0], box[3] - box[1]) < 32:
        return None
    return Example(_roam(example.cut(*box).image, shape, rng), example.circles[:0], example.trusted[:0], [])


def _hide_part(example: Example, rng: Generator) -> Example:
    example = _lower_lid_at_times(example, rng)
    if rng.random() < 0.25:
        return example.cut(*_frame(example.circles[0], example.image.shape, rng))
    return example


def _lower_lid_at_times(example: Example, rng: Generator) -> Example:
    return lower_lid(example, rng) if len(example.circles) == 1 and rng.random() < 0.18 else example


def _frame(circles: np.ndarray, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """A box (left, top, right, bottom) of a picture, with edges that come up to the iris or into it."""
    x, y, _, _, radius, _ = circles
    reach = radius * (
        rng.uniform(0.85, 1.2, 4) if rng.random() < 0.3 else rng.permutation([rng.uniform(0.1, 1), 9, 9, 9])
    )
    height, width = shape[:2]
    box = np.clip([x - reach[0], y - reach[1], x + reach[2], y + reach[3]], 0, [width, height] * 2).astype(
        int
    )
    return box if (box[2:] - box[:2]).min() > radius else np.array([0, 0, width, height])


def _behind(image: np.ndarray, backdrop: np.ndarray | None, rng: Generator) -> np.ndarray:
    """Surroundings for an eye: part of a backdrop, or a plain colour, often in the eye's own tones."""
    tone = np.array(cv2.mean(image)[:3])
    if backdrop is None:
        level = tone * rng.uniform(0.6, 1.4) if rng.random() < 0.6 else [rng.choice((0, 0, 128, 255))] * 3
        return np.full_like(image, np.clip(level, 0, 255))
    behind = _roam(backdrop, image.shape, rng)
    if rng.random() < 0.5:
        behind = cv2.transform(behind, np.outer(tone / (behind[::4, ::4].mean() + 1), np.ones(3) / 3))
    return behind


def _blend(
    front: np.ndarray, behind: np.ndarray, source: Example, matrix: np.ndarray, rng: Generator
) -> np.ndarray:
    """`front` where `matrix` puts the source picture, `behind` elsewhere, with a hard or a soft seam."""
    inside = view(
        np.full(source.image.shape[:2], 255, np.uint8), matrix, front.shape, cv2.BORDER_CONSTANT
    ).pixels
    share = inside * np.float32(1 / 255)
    if rng.random() < 0.6:
        share = np.maximum(share, (2 * cv2.blur(share, (int(rng.integers(3, 24)),) * 2)).clip(0, 1))
    return cv2.blendLinear(front, behind, share, 1 - share)


def _add_eye(placed: Example, other: Example, rng: Generator) -> Example:
    """Puts a second eye of about the same size beside the first."""
    if len(other.circles) != 1 or len(placed.circles) != 1:
        return placed
    x, y, _, _, radius, _ = placed.circles[0]
    shape = placed.image.shape[:2]
    place = np.array(
        [x + np.sign(shape[1] / 2 - x) * radius * rng.uniform(5, 10), y + radius * rng.normal(0, 0.7)]
    )
    if not radius < place[0] < shape[1] - radius:
        return placed
    scale = radius * rng.uniform(0.85, 1.15) / other.circles[0, 4]
    second = other.warped(_placing(_pose(rng) * scale, other.circles[0, :2], place), shape)
    rows, columns = np.indices(shape, np.float32)
    share = np.clip(3.4 - np.hypot(columns - place[0], 1.3 * (rows - place[1])) / radius, 0, 1).astype(
        np.float32
    )
    return Example(
        cv2.blendLinear(second.image, placed.image, share, 1 - share),
        np.concatenate([placed.circles, second.circles]),
        np.concatenate([placed.trusted, second.trusted]),
        placed.maps + second.maps,
    )


def _vary_irises(example: Example, rng: Generator) -> Example:
    image = example.image
    for circles, labels in zip(example.circles, example.maps, strict=True):
        image = vary_eye(image, circles, None if labels is None else labels[..., 0].copy(), rng)
    return replace(example, image=image)


def _finish_scene(example: Example, rng: Generator) -> Example:
    example = replace(example, image=vary_light(example.image, rng))
    for circles in example.circles:
        if circles[4] > 10 and rng.random() < 0.3:
            example = example.covered(*paint_clutter(example.image, circles, rng))
    return _vary_colours_at_times(replace(example, image=vary_camera(example.image, rng, blur=0.8)), rng)


def _vary_colours_at_times(example: Example, rng: Generator) -> Example:
    return replace(example, image=vary_colours(example.image, rng)) if rng.random() < 0.5 else example
