"""What a rendered eye looks like, and how that is chosen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Settings:
    """Everything that `render_eye` lets a caller override."""

    size: tuple[int, int]
    """Width and height of the picture."""
    radius: float
    """Of the iris, in pixels."""
    centre: tuple[float, float]
    """Of the iris, `(x, y)`."""
    rotation: float
    """Degrees anticlockwise, of the whole eye about the iris's centre."""
    dilation: float
    """Pupil radius over iris radius."""
    openness: float
    """0 is closed, 1 is relaxed and open, 1.4 is a stare."""
    gaze: tuple[float, float]
    """How far the iris lies right of and below the middle of the eye, in iris radii."""
    pigment: float
    """From 0, a blue iris, through green and hazel to 1, very dark brown."""
    skin: float
    """From 0, the lightest, to 1, the darkest."""
    lashes: float
    """0 is none, 1 is full and long."""
    droop: float
    """From 0, lashes that curl away from the eye, to 1, lashes that hang over it."""
    exposure: float
    defocus: float
    """Blur in pixels."""
    noise: float
    """Deviation in grey levels."""
    infrared: bool = False
    glasses: bool = False
    glare: bool = False
    """Bright reflections over the iris."""
    catchlight: bool = True
    """The lamp's own small reflection, in or near the pupil."""


def ordinary(identity: int, capture: int, overrides: dict[str, Any]) -> Settings:
    """A good capture. Colouring follows `identity`; pose, pupil and light change a little with `capture`."""
    person, moment = np.random.default_rng([identity, 1]), np.random.default_rng([identity, 2, capture])
    width, height = size = overrides.get("size", (320, 240))
    scale = min(width / 320, height / 240)
    settings = Settings(
        size=size,
        radius=scale * (person.uniform(74, 84) + moment.uniform(-4, 4)),
        centre=(width / 2 + scale * moment.uniform(-12, 12), height / 2 + scale * moment.uniform(-6, 10)),
        rotation=moment.uniform(-3, 3),
        dilation=person.uniform(0.3, 0.42) + moment.uniform(-0.04, 0.04),
        openness=moment.uniform(0.95, 1.05),
        gaze=(moment.uniform(-0.1, 0.1), moment.uniform(-0.04, 0.04)),
        pigment=person.uniform(0, 0.7),
        skin=person.random(),
        lashes=person.uniform(0.4, 0.9),
        droop=person.uniform(0, 0.2),
        exposure=moment.uniform(0.92, 1.08),
        defocus=0.6,
        noise=2,
    )
    return replace(settings, **overrides)


def varied(rng: np.random.Generator) -> dict[str, Any]:
    """Overrides that range over the cameras, people and poses which a segmenter meets."""
    radius = float(np.exp(rng.uniform(np.log(16), np.log(105))))
    return {
        "radius": radius,
        "centre": tuple((160, 120) + rng.uniform(-1, 1, 2) * np.maximum((110 - radius, 80 - radius), 20)),
        "rotation": rng.normal(0, 9),
        "dilation": rng.triangular(0.15, 0.33, 0.75),
        "openness": 0 if rng.random() < 0.1 else rng.triangular(0.4, 0.9, 1.4),
        "gaze": (float(np.clip(rng.normal(0, 0.45), -1.05, 1.05)), rng.uniform(-0.28, 0.2)),
        "pigment": min(rng.uniform(0, 1.15), 1),
        "lashes": rng.uniform(0.1, 1.3),
        "droop": rng.random() ** 1.5,
        "exposure": rng.triangular(0.35, 0.95, 1.2),
        "defocus": 0.4 + rng.exponential(0.012 * radius),
        "noise": rng.uniform(0.5, 6),
        "infrared": rng.random() < 0.45,
        "glasses": rng.random() < 0.2,
        "glare": rng.random() < 0.35,
        "catchlight": rng.random() < 0.8,
    }
