"""The scenes of `scenes.py`. Each builder takes the real eyes and a generator, and returns one picture."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import skimage.data

from mrcnn_iris.data import clutter
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.rendering import RenderedEye, random_scene, render_eye
from mrcnn_iris.geometry.circles import transform
from mrcnn_iris.geometry.window import view
from mrcnn_iris.images import read_image

Rng = np.random.Generator

_PHOTOS = [
    "coins.png",
    "coffee.png",
    "text.png",
    "page.png",
    "brick.png",
    "grass.png",
    "gravel.png",
    "moon.png",
    "motorcycle_left.png",
    "rocket.jpg",
    "clock_motion.png",
    "hubble_deep_field.jpg",
]
"""Photos without an eye that come with scikit-image. No training sees them."""
_NO_IRIS = np.zeros((0, 6), np.float32)
_LEAST_CLUTTER = 0.02
"""Clutter is drawn again until it hides this share of the iris."""


class Scene(NamedTuple):
    image: np.ndarray
    circles: np.ndarray
    """`[N, 6]`: every iris in the picture."""
    usable: np.ndarray | None = None
    hidden: np.ndarray | None = None
    """The part of the iris that lies under clutter."""


class RealEyes:
    """Draws labelled eyes whose iris circle is trusted from one subset of the data sets."""

    def __init__(self, root: Path, subset: str) -> None:
        self._sets = {name: load_dataset(root / name, subset) for name in ("iitd", "oz", "portraits")}

    def draw(self, rng: Rng, *names: str) -> Scene:
        dataset = self._sets[rng.choice(names or list(self._sets))]
        for image_id in rng.permutation(dataset.image_ids):
            labels = dataset.load_labels(image_id)
            if labels is not None and len(labels) == 1 and labels.trusted[0, 0]:
                mask = None if labels.masks is None else labels.masks[..., 0]
                return Scene(dataset.load_image(image_id), labels.circles, mask)
        raise ValueError("a data set has no image with one trusted iris")


def infrared_face(eyes: RealEyes, rng: Rng, gains: tuple[float, float]) -> Scene:
    """A real infrared eye set in rendered skin under a brow, its iris a third of the frame wide."""
    eye, radius = eyes.draw(rng, "iitd"), 640 / 6
    centre = tuple(rng.uniform((250, 300), (390, 350)))
    face = _rendered(
        rng, size=(640, 480), radius=0.85 * radius, centre=centre, infrared=True, openness=0.7
    ).image
    skin = np.median(eye.image[-20:]) / np.median(face)
    scene = _pasted(cv2.convertScaleAbs(face, alpha=skin), eye, radius, centre)
    exposed = scene.image * rng.uniform(*gains) + rng.normal(0, 1.5, (480, 640, 1))
    return Scene(exposed.clip(0, 255).astype(np.uint8), scene.circles)


def two_eyes(eyes: RealEyes, rng: Rng) -> Scene:
    """An eye beside its mirror image, at least as far apart as in a face."""
    eye = eyes.draw(rng)
    gap = max(0, round(4.5 * eye.circles[0, 4] - (eye.image.shape[1] - eye.circles[0, 0])))
    half = np.pad(eye.image, ((0, 0), (0, gap), (0, 0)), "edge")
    mirror = np.array([[-1, 0, 2 * half.shape[1] - 1], [0, 1, 0]])
    return Scene(np.hstack([half, half[:, ::-1]]), np.vstack([eye.circles, transform(eye.circles, mirror)]))


def small_eye(eyes: RealEyes, rng: Rng) -> Scene:
    """An iris of radius 40 somewhere in a 2400×1800 photo."""
    centre = tuple(rng.uniform((300, 300), (2100, 1500)))
    return _pasted(_photo(rng, (2400, 1800)), eyes.draw(rng, "portraits", "oz"), 40, centre)


def edge_to_edge(eyes: RealEyes, rng: Rng) -> Scene:
    eye = eyes.draw(rng)
    side = round(2 * eye.circles[0, 4] * rng.uniform(1, 1.05))
    return _moved(eye, _placing(eye, 1, ((side - 1) / 2,) * 2), (side, side))


def cut_by_frame(eyes: RealEyes, rng: Rng) -> Scene:
    """One edge of the frame cuts off a fifth to two fifths of the iris's width."""
    eye = eyes.draw(rng)
    axis, kept = rng.integers(2), eye.circles[0, 4] * rng.uniform(0.2, 0.6)
    size, shift = np.array(eye.image.shape[1::-1]), np.zeros(2)
    if rng.random() < 0.5:
        size[axis] = min(size[axis], eye.circles[0, axis] + kept)
    else:
        shift[axis] = -max(0, int(eye.circles[0, axis] - kept))
        size[axis] += shift[axis]
    return _moved(eye, np.column_stack([np.eye(2), shift]), tuple(size[::-1]))


def tilted(eyes: RealEyes, rng: Rng) -> Scene:
    eye = eyes.draw(rng)
    matrix = cv2.getRotationMatrix2D(eye.circles[0, :2].tolist(), rng.choice((-45.0, 45.0)), 1)
    return _moved(eye, matrix, eye.image.shape)


def painted(eyes: RealEyes, rng: Rng, painter: Callable[..., clutter.Painted]) -> Scene:
    while True:
        eye = eyes.draw(rng, "iitd")
        image, covered = painter(eye.image, eye.circles[0], rng)
        if covered[eye.usable].mean() >= _LEAST_CLUTTER:
            return Scene(image, eye.circles, eye.usable & ~covered, eye.usable & covered)


def rendered_clutter(eyes: RealEyes, rng: Rng, **kind: Any) -> Scene:
    while True:
        identity = int(rng.integers(2**62))
        look = {
            "radius": rng.uniform(40, 90),
            "infrared": rng.random() < 0.5,
            "openness": rng.uniform(0.7, 1),
        }
        clean, eye = render_eye(identity, lashes=0, **look), render_eye(identity, **look, **kind)
        if (~eye.mask[clean.mask]).mean() >= _LEAST_CLUTTER:
            return Scene(eye.image, eye.circles[None], eye.mask, clean.mask & ~eye.mask)


def closed_eye(eyes: RealEyes, rng: Rng) -> Scene:
    look = {"radius": rng.uniform(25, 90), "infrared": rng.random() < 0.5, "glasses": rng.random() < 0.2}
    return Scene(_rendered(rng, openness=0, **look).image, _NO_IRIS)


def no_eye_photo(eyes: RealEyes, rng: Rng) -> Scene:
    return Scene(_photo(rng, (640, 480)), _NO_IRIS)


def no_eye_rendered(eyes: RealEyes, rng: Rng) -> Scene:
    return Scene(random_scene(rng), _NO_IRIS)


SCENES: dict[str, Callable[[RealEyes, Rng], Scene]] = {
    "infrared-face": partial(infrared_face, gains=(0.9, 1.1)),
    "over-exposed": partial(infrared_face, gains=(1.5, 2)),
    "under-exposed": partial(infrared_face, gains=(0.15, 0.3)),
    "two-eyes": two_eyes,
    "small-eye": small_eye,
    "edge-to-edge": edge_to_edge,
    "cut-by-frame": cut_by_frame,
    "tilted": tilted,
    "painted-glare": partial(painted, painter=clutter.paint_glare),
    "painted-frame": partial(painted, painter=clutter.paint_frame),
    "painted-lashes": partial(painted, painter=clutter.paint_lashes),
    "rendered-glare": partial(rendered_clutter, glare=True, lashes=0.5),
    "rendered-lashes": partial(rendered_clutter, lashes=1.3, droop=1),
    "closed-eye": closed_eye,
    "no-eye-photo": no_eye_photo,
    "no-eye-rendered": no_eye_rendered,
}


def _rendered(rng: Rng, **overrides: Any) -> RenderedEye:
    return render_eye(int(rng.integers(2**62)), **overrides)


def _photo(rng: Rng, size: tuple[int, int]) -> np.ndarray:
    """A 4:3 part of one of the photos, from a third of it to all of it."""
    photo = read_image(Path(skimage.data.__file__).with_name(str(rng.choice(_PHOTOS))))
    unit = int(min(photo.shape[0] / 3, photo.shape[1] / 4) * rng.uniform(0.33, 1))
    top, left = rng.integers(photo.shape[0] - 3 * unit + 1), rng.integers(photo.shape[1] - 4 * unit + 1)
    return cv2.resize(
        photo[top : top + 3 * unit, left : left + 4 * unit], size, interpolation=cv2.INTER_CUBIC
    )


def _placing(eye: Scene, scale: float, centre: tuple[float, ...]) -> np.ndarray:
    """The matrix that scales an eye and puts its iris on `centre`."""
    return np.column_stack([scale * np.eye(2), centre - scale * eye.circles[0, :2]])


def _moved(eye: Scene, matrix: np.ndarray, shape: tuple[int, ...]) -> Scene:
    return Scene(view(eye.image, matrix, shape).pixels, transform(eye.circles, matrix))


def _pasted(background: np.ndarray, eye: Scene, radius: float, centre: tuple[float, ...]) -> Scene:
    """The eye, fading into the background beyond the edge of its own picture."""
    matrix = _placing(eye, radius / eye.circles[0, 4], centre)
    moved = _moved(eye, matrix, background.shape)
    outside = 1 - cv2.warpAffine(np.ones(eye.image.shape[:2], np.uint8), matrix, background.shape[1::-1])
    faded = (cv2.distanceTransform(outside, cv2.DIST_L2, 3) / (0.4 * radius)).clip(0, 1)
    return Scene(cv2.blendLinear(moved.image, background, 1 - faded, faded), moved.circles)
