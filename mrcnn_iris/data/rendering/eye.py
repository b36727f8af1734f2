"""Rendered eyes, with exact circles and masks."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from mrcnn_iris.data.clutter import paint_glare, paint_rim
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.rendering import surfaces
from mrcnn_iris.data.rendering.anatomy import Anatomy
from mrcnn_iris.data.rendering.settings import ordinary, varied
from mrcnn_iris.data.rendering.surfaces import bump, mix, step
from mrcnn_iris.data.rendering.texture import iris_texture
from mrcnn_iris.data.strokes import blur, dense, smooth_noise
from mrcnn_iris.geometry.circles import annulus_mask


@dataclass(frozen=True, eq=False)
class RenderedEye:
    image: np.ndarray
    """uint8 `[H, W, (r, g, b)]`."""
    circles: np.ndarray
    """The double circle, `[6]`; in a closed eye, where it lies under the lid."""
    mask: np.ndarray
    """bool `[H, W]`: the iris without lids, glare, frames and dense lashes."""
    clutter: np.ndarray
    """bool `[H, W]`: the iris between the lids that is not in `mask`."""

    @property
    def labels(self) -> Labels:
        """One iris, or none where nothing of it shows."""
        count = int(self.mask.any())
        labels = Labels.exact(self.circles[None][:count], self.mask[..., None][..., :count])
        return replace(labels, clutter=self.clutter)


def random_eye(rng: np.random.Generator) -> RenderedEye:
    """A 320×240 eye for training, from a close-up to one with brow and cheek. One in ten is closed."""
    return render_eye(int(rng.integers(2**62)), **varied(rng))


def render_eye(identity: int, capture: int = 0, **overrides: Any) -> RenderedEye:
    """Renders one capture of the eye `identity`. The same arguments give the same picture.

    By default it is a good 320×240 colour close-up. `overrides` are the fields of `settings.Settings`.
    """
    settings = ordinary(identity, capture, overrides)
    shape_rng, skin_rng, sclera_rng, iris_rng = np.random.default_rng([identity, 3]).spawn(4)
    moment = np.random.default_rng([identity, 4, capture])
    eye = Anatomy(settings, shape_rng)

    ball = mix(surfaces.sclera(eye, sclera_rng), *surfaces.iris(eye, iris_texture(identity), iris_rng))
    ball *= 1 - moment.uniform(0.2, 0.55) * bump(eye.below_upper, moment.uniform(0.15, 0.4))
    ball *= 1 - 0.2 * bump(eye.above_lower, 0.07)
    ball += _surroundings(eye, moment)
    glint = _catchlight(eye, moment) * settings.catchlight
    ball = mix(ball, 290, glint)

    inside = np.minimum(eye.below_upper, eye.above_lower)
    opening = step(inside, max(0.03, 1.5 / settings.radius)) * (settings.openness > 0)
    colours = mix(surfaces.skin(eye, skin_rng, moment), ball, opening)
    lashes = eye.lashes(moment)
    colours = mix(colours, shape_rng.uniform(8, 45), 0.92 * lashes)
    exposed = annulus_mask(eye.circles, eye.shape) & (opening > 0.5)
    mask = exposed & (glint < 0.3) & ~dense(lashes, settings.radius)

    slope = moment.normal(0, 0.15, 2).tolist()
    light = 1 + 0.3 * np.tanh(slope[0] * eye.u + slope[1] * eye.v)
    image = _to_bytes(colours * (light * float(settings.exposure)))
    if settings.glare:
        image, hidden = paint_glare(image, eye.circles, moment)
        mask &= ~hidden
    if settings.glasses:
        width = settings.radius * moment.uniform(0.1, 0.5)
        image, hidden = paint_rim(image, eye.spectacle_rim(moment), width, moment)
        mask &= ~hidden

    grain = moment.standard_normal(eye.shape, np.float32) * float(settings.noise)
    image = cv2.add(blur(image, settings.defocus), cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    return RenderedEye(image, eye.circles, mask, exposed & ~mask)


def _surroundings(eye: Anatomy, rng: np.random.Generator) -> np.ndarray:
    """The room, mirrored faintly in the cornea. The iris stays usable under it."""
    radius = eye.settings.radius
    patches = step(smooth_noise(rng, eye.shape, 0.6 * radius) - 0.6, 1.2)
    cornea = step(0.9 * radius - eye.distance(*eye.circles[:2]), 0.3 * radius)
    return patches * cornea * rng.uniform(0, 4 if eye.settings.infrared else 20)


def _catchlight(eye: Anatomy, rng: np.random.Generator) -> np.ndarray:
    """The coverage of a lamp's reflection, or of a pair of LEDs'."""
    radius, infrared = eye.settings.radius, eye.settings.infrared
    centre = eye.circles[2:4] + radius * rng.normal(
        (0, 0.03 if infrared else -0.14), 0.07 if infrared else 0.13
    )
    size = radius * rng.uniform(0.035, 0.06 if infrared else 0.1)
    apart = radius * rng.uniform(0.08, 0.2) * infrared
    distance = np.minimum(*(eye.distance(centre[0] + side, centre[1]) for side in (-apart, apart)))
    return step(size - distance, max(1.5, 0.05 * radius))


def _to_bytes(colours: np.ndarray) -> np.ndarray:
    planes = colours.clip(0, 255).astype(np.uint8)
    return cv2.merge(list(planes) * (3 // len(planes)))
