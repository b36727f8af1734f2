"""Paints a faint pupil into an iris that shows none, as labelled sets hold few that are hard to see."""

import cv2
import numpy as np

from mrcnn_iris.data.example import GLARE_LEVEL, ORDINARY_WEIGHT, Example
from mrcnn_iris.data.photometry import is_grey
from mrcnn_iris.geometry.circles import IRIS, double_circle


def lacks_pupil(example: Example) -> bool:
    """Whether the one iris has a sure circle, and a mask that marks no pupil in it."""
    labels = example.maps[0]
    if labels is None or example.trusted[0].tolist() != [True, False]:
        return False
    x, y = example.circles[0, :2].round().clip(0, np.array(labels.shape[1::-1]) - 1).astype(int)
    return labels[y, x].tolist() == [255, 0]


def paint_pupil(example: Example, rng: np.random.Generator) -> Example:
    """Gives an iris that `lacks_pupil` a labelled one: aglow from the retina, or a little darker."""
    iris, labels = example.circles[0, IRIS], example.maps[0]
    assert labels is not None
    pupil = np.array([*iris[:2] + rng.normal(0, 0.05 * iris[2], 2), iris[2] * rng.uniform(0.2, 0.6)])
    left, top, width, height = cv2.boundingRect(labels[..., 0].copy())
    box = np.s_[top : top + height, left : left + width]
    rows, columns = np.ogrid[box]
    turn, stretch = np.exp(2j * np.pi * rng.random()), np.exp(rng.normal(0, 0.05))
    places = ((columns - pupil[0]) + 1j * (rows - pupil[1])) * turn / pupil[2]
    depth = pupil[2] * (1 - np.hypot(places.real * stretch, places.imag / stretch))

    image, labels = example.image.copy(), labels.copy()
    part, visible = image[box], labels[box][..., 0] > 127
    softness = iris[2] * rng.uniform(0.01, 0.05)
    share = (1 + np.tanh(depth / softness)) / 2 * cv2.GaussianBlur(np.float32(visible), (0, 0), softness)
    if rng.random() < 0.75:
        # The glow is often a crescent, on the side away from the lamp.
        side = (places * np.exp(2j * np.pi * rng.random())).real.clip(-1, 1)
        tint = np.ones(3) if is_grey(image) else rng.uniform((0.9, 0.5, 0.6), (1.1, 1, 1.15))
        change = (share * np.exp(rng.uniform(0, 1) * side + rng.uniform(0.7, 3.2)))[..., None] * tint
    else:
        change = -rng.uniform(0.05, 0.35) * share[..., None] * part * (part < GLARE_LEVEL)
    # Dither keeps a change of a few grey levels from showing as steps.
    part[:] = (part + change + rng.random((height, width, 1))).clip(0, 255)

    planes = labels[box]
    planes[visible & (planes[..., 1] < ORDINARY_WEIGHT) & (part[..., 1] < GLARE_LEVEL), 1] = ORDINARY_WEIGHT
    planes[depth > 0] = (0, ORDINARY_WEIGHT)
    return Example(image, double_circle(iris, pupil)[None], np.ones((1, 2), bool), [labels])
