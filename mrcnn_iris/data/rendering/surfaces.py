"""The colours of skin, sclera and iris: float32 `[(r, g, b), H, W]`, with one channel in infrared."""

import numpy as np

from mrcnn_iris.data.rendering.anatomy import Anatomy
from mrcnn_iris.data.strokes import blur, smooth_noise
from mrcnn_iris.geometry.rubber_sheet import STRIP_SHAPE, Sheet

_SKIN_TONES = [(240, 203, 184), (222, 172, 142), (190, 138, 102), (138, 92, 66), (78, 52, 42)]
_OUTER_IRIS = [(104, 138, 172), (116, 136, 144), (112, 122, 80), (122, 82, 44), (72, 43, 27), (30, 21, 18)]
_INNER_IRIS = [(134, 150, 164), (146, 132, 100), (138, 100, 50), (108, 62, 30), (62, 35, 22), (28, 19, 16)]
_PADDED_STRIP = Sheet(STRIP_SHAPE[0] + 2, STRIP_SHAPE[1], margin=1)


def step(distance: np.ndarray, width: float) -> np.ndarray:
    """Rises smoothly from 0 to 1 over `width`, passing a half where `distance` is zero."""
    share = (distance * float(1 / width) + 0.5).clip(0, 1)
    return share * share * (3 - 2 * share)


def bump(distance: np.ndarray, width: float) -> np.ndarray:
    """1 where `distance` is zero, fading over `width` on either side."""
    return np.exp(-np.minimum(np.square(distance * float(1 / width)), 20))


def mix(under: np.ndarray, over: np.ndarray | float, coverage: np.ndarray) -> np.ndarray:
    return under + (over - under) * coverage


def skin(eye: Anatomy, person: np.random.Generator, moment: np.random.Generator) -> np.ndarray:
    """Skin, shaded for the socket, the lids and their creases, with the eyebrow."""
    settings, u, v = eye.settings, eye.u, eye.v
    radius = settings.radius
    tone = _shade(
        eye, _between(_SKIN_TONES, settings.skin) * person.normal(1, 0.025, 3), person.uniform(130, 225)
    )
    near = step(eye.half_width + 0.15 - np.abs(u), 0.7)
    wobble = smooth_noise(person, eye.shape, 1.2 * radius)
    past_crease = (
        eye.lids(u * 0.88, 0.6 + 0.4 * settings.openness)[0] - person.uniform(0.2, 0.7) - v + 0.02 * wobble
    )
    folds = person.uniform(0, 0.45) * bump(past_crease, person.uniform(0.04, 0.1))
    folds += person.uniform(0.05, 0.25) * bump(past_crease, 0.45)
    folds += person.uniform(0, 0.18) * bump(eye.above_lower + 0.04 * wobble + person.uniform(0.5, 0.9), 0.14)
    light = 1 - folds * near + 0.035 * wobble
    light -= person.uniform(0.05, 0.35) * bump(u - eye.nose * eye.half_width, 1.2) * bump(v + 0.3, 1.7)
    light += person.uniform(0, 0.15) * bump(v - 2.8, 1.3)
    light += person.uniform(0.01, 0.04) * smooth_noise(person, eye.shape, max(0.05 * radius, 1.5))
    light += 0.015 * smooth_noise(person, eye.shape, 0.25 * radius)
    edges = step(eye.half_width + 0.05 - np.abs(u), 0.25)
    light *= 1 - person.uniform(0.35, 0.85) * edges * bump(eye.below_upper + 0.05, person.uniform(0.06, 0.16))
    light *= 1 - person.uniform(0.05, 0.4) * edges * bump(eye.above_lower + 0.15, 0.06)
    waterline = 0.6 * edges * bump(eye.above_lower + 0.04, 0.06) * min(1, 3 * float(settings.openness))
    colours = mix(tone * light, 0.5 * tone + _shade(eye, (120, 78, 76), 105), waterline)
    if v.min() < 1.5 - eye.brow_height:
        band = bump(v - eye.brow_line(u), 0.45) * step(3.3 - np.abs(u + 0.4 * eye.nose), 1.2)
        hair = (person.uniform(0.1, 0.6) * band + 0.7 * eye.brow(moment)).clip(0, 1)
        colours = mix(colours, _shade(eye, np.array((1, 0.78, 0.62)) * person.uniform(20, 100), 55), hair)
    return colours


def sclera(eye: Anatomy, person: np.random.Generator) -> np.ndarray:
    """The white of the eye, with its vessels and the caruncle."""
    white = np.array((226, 218, 214)) * person.uniform(0.78, 1.05) * person.normal(1, 0.015, 3)
    inward = eye.u * (eye.nose / eye.half_width)
    mottle = smooth_noise(person, eye.shape, 0.25 * eye.settings.radius)
    vessels = person.uniform(0.1, 0.6) * blur(eye.veins(person), 0.6) + person.uniform(0.05, 0.4) * inward**2
    flesh = np.maximum(vessels, step(inward - 0.8 + 0.012 * mottle, 0.1)).clip(0, 1)
    colours = mix(_shade(eye, white, person.uniform(150, 220)), _shade(eye, (190, 106, 100), 135), flesh)
    return colours * (1 - person.uniform(0.1, 0.4) * np.minimum(inward**2, 1) + 0.012 * mottle)


def iris(eye: Anatomy, texture: np.ndarray, person: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The iris with its pupil, and their coverage, which fades over the limbus."""
    settings, circles = eye.settings, eye.circles
    radius = settings.radius
    past_pupil = eye.distance(*circles[2:4]) - circles[5]
    within_limbus = circles[4] - eye.distance(*circles[:2])
    depth = (past_pupil / np.maximum(past_pupil + within_limbus, 1e-3)).clip(0, 1)

    whole, part = divmod(float(settings.rotation) / 360 * STRIP_SHAPE[1], 1)
    turned = (1 - part) * np.roll(texture, int(whole), axis=1) + part * np.roll(
        texture, int(whole) + 1, axis=1
    )
    sheet = np.pad(blur(turned, 35 / radius), ((1, 1), (0, 0)), "edge")
    contrast = person.uniform(0.65, 1) if settings.infrared else 1.15 - 0.4 * float(settings.pigment)
    light = np.exp(contrast * _PADDED_STRIP.wrap(sheet, circles, eye.shape, 0))
    ring = person.uniform(0, 0.25) if settings.infrared else person.uniform(0.25, 0.6)
    light *= (1 - ring * step(depth - 0.92, 0.3)) * (1 - 0.3 * bump(depth, 0.05))

    grey = person.uniform(60, 135)
    inner = _shade(eye, _between(_INNER_IRIS, settings.pigment), grey * person.uniform(0.8, 1.15))
    outer = _shade(eye, _between(_OUTER_IRIS, settings.pigment), grey)
    colours = mix(inner, outer, step(depth - 0.38, 0.5)) * light
    pupil = _shade(eye, np.full(3, person.uniform(5, 16)), person.uniform(5, 35))
    colours = mix(colours, pupil, step(-past_pupil, max(1.5, 0.025 * radius)))
    softness = person.uniform(0.06, 0.24 if settings.infrared else 0.15)
    return colours, step(within_limbus, max(1.5, softness * radius))


def _between(colours: list[tuple[int, int, int]], share: float) -> np.ndarray:
    stops = np.linspace(0, 1, len(colours))
    return np.array([np.interp(share, stops, channel) for channel in zip(*colours, strict=True)])


def _shade(eye: Anatomy, visible: np.ndarray | tuple[int, int, int], infrared: float) -> np.ndarray:
    return np.array(infrared if eye.settings.infrared else visible, np.float32).reshape(-1, 1, 1)
