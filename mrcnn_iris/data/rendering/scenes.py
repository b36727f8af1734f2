"""Pictures that hold no eye, but much that is round. They teach the segmenter to find nothing."""

import cv2
import numpy as np

from mrcnn_iris.data.strokes import arcs, blur, paint, smooth_noise, strands

_SHAPE = (240, 320)
Point = tuple[int, int]


def random_scene(rng: np.random.Generator) -> np.ndarray:
    """uint8 `[240, 320, (r, g, b)]`: round things, lettering or a bare texture."""
    image = _background(rng)
    things = (_coin, _cup, _wheel, _button, _ring, _dial, _lens, _dot, _letters)
    for _ in range(rng.choice(3, p=(0.12, 0.66, 0.22))):
        draw = things[rng.integers(len(things))]
        radius = float(np.exp(rng.uniform(np.log(10), np.log(115))))
        for _ in range(rng.integers(1, 2 + int(150 / radius))):
            x, y = rng.uniform((20, 20), (300, 220)) if radius < 60 else rng.normal((160, 120), 30)
            draw(image, (int(x), int(y)), radius * rng.uniform(0.8, 1.1), rng)
    tilt = cv2.getRotationMatrix2D((160, 120), rng.normal(0, 15), 1.05)
    tilt[1] = (tilt[1] - (0, 0, 120)) * rng.uniform(0.8, 1.05) + (0, 0, 120)
    image = cv2.warpAffine(image, tilt, _SHAPE[::-1], borderMode=cv2.BORDER_REFLECT)
    light = rng.uniform(0.6, 1.15) + rng.uniform(0, 0.2) * smooth_noise(rng, _SHAPE, 160)
    light += rng.uniform(0, 0.07) * smooth_noise(rng, _SHAPE, rng.uniform(1.5, 8))
    image = cv2.multiply(blur(image, rng.uniform(0.3, 1.5)), cv2.merge([light] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.35:
        return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return image


def _colour(rng: np.random.Generator, low: float = 10, high: float = 250) -> np.ndarray:
    """Mostly muted, often warm, as things are."""
    cast = rng.normal((0.1, 0, -0.1), 0.4 * rng.random() ** 2 + 0.01)
    return (rng.uniform(low, high) * (1 + cast)).clip(0, 255)


def _background(rng: np.random.Generator) -> np.ndarray:
    """Plain, cloudy, spotted, grained like wood, tiled or tangled."""
    image = np.tile(_colour(rng, 30).astype(np.uint8), (1, _SHAPE[1], 1)).repeat(_SHAPE[0], axis=0)
    size, kind = rng.uniform(5, 70), rng.integers(6)
    noise = smooth_noise(rng, _SHAPE, size)
    y, x = (axis.astype(np.float32) / size for axis in np.ogrid[: _SHAPE[0], : _SHAPE[1]])
    if kind == 0:
        return image
    if kind == 1:
        pattern = 0.5 + 0.25 * noise + 0.12 * smooth_noise(rng, _SHAPE, size / 4)
    elif kind == 2:
        pattern = 4 * (noise - rng.uniform(0, 1.2))
    elif kind == 3:
        pattern = 0.4 + 0.3 * np.sin(10 * y + rng.uniform(0, 3) * noise)
    elif kind == 4:
        pattern = 6 * np.maximum(np.cos(4 * y), np.cos(2.5 * x)) - 5
    else:
        starts = rng.uniform(-40, 340, (80, 2))
        curves = arcs(starts, rng.normal(1, rng.random(), 80), rng.uniform(30, 250, 80), rng.normal(0, 1, 80))
        pattern = strands(_SHAPE, curves, rng.uniform(1, 4), taper=False)
    return paint(image, pattern.clip(0, 1), _colour(rng))


def _disc(image: np.ndarray, centre: Point, radius: float, colour: np.ndarray, width: float = 0) -> None:
    """A filled disc, or given a `width`, its outline."""
    thickness = max(1, round(width)) if width else cv2.FILLED
    cv2.circle(image, centre, max(1, round(radius)), colour.tolist(), thickness, cv2.LINE_AA)


def _around(centre: Point, radius: float, count: int, start: float = 0) -> list[Point]:
    angles = start + np.arange(count) * 2 * np.pi / count
    return [(round(centre[0] + radius * np.cos(a)), round(centre[1] + radius * np.sin(a))) for a in angles]


def _spokes(
    image: np.ndarray, centre: Point, radii: tuple[float, float], count: int, colour: np.ndarray, width: float
) -> None:
    for inner, outer in zip(*(_around(centre, radius, count) for radius in radii), strict=True):
        cv2.line(image, inner, outer, colour.tolist(), max(1, round(width)), cv2.LINE_AA)


def _body(image: np.ndarray, centre: Point, radius: float, colour: np.ndarray) -> None:
    """A disc with the shadow it casts."""
    _disc(image, (centre[0] + round(0.05 * radius), centre[1] + round(0.07 * radius)), radius, 0.3 * colour)
    _disc(image, centre, radius, colour)


def _shine(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    if rng.random() < 0.6:
        spot = _around(centre, radius * rng.uniform(0.1, 0.7), 1, rng.uniform(0, 7))[0]
        _disc(image, spot, radius * rng.uniform(0.04, 0.15), _colour(rng, 225, 255))


def _write(image: np.ndarray, text: str, centre: Point, height: float, colour: np.ndarray, font: int) -> None:
    scale, thickness = height / 22, max(1, round(height / 9))
    (width, rise), _ = cv2.getTextSize(text, font, scale, thickness)
    corner = (centre[0] - width // 2, centre[1] + rise // 2)
    cv2.putText(image, text, corner, font, scale, colour.tolist(), thickness, cv2.LINE_AA)


def _coin(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    metal = _colour(rng, 80, 210)
    _body(image, centre, radius, metal)
    _disc(image, centre, radius * rng.uniform(0.55, 0.85), metal * rng.uniform(0.65, 1.2))
    _spokes(
        image, centre, (0.86 * radius, 0.95 * radius), int(rng.integers(20, 50)), 0.6 * metal, radius / 40
    )
    _write(
        image, str(rng.choice((1, 2, 5, 10, 20, 50))), centre, 0.6 * radius, metal * rng.uniform(0.4, 1.4), 3
    )


def _cup(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    china, drink = _colour(rng, 150), np.array((1, 0.6, 0.35)) * rng.uniform(15, 170)
    if rng.random() < 0.6:
        _body(image, centre, 1.5 * radius, 0.92 * china)
    handle = _around(centre, 1.35 * radius, 1, rng.uniform(0, 7))[0]
    cv2.line(image, centre, handle, (0.8 * china).tolist(), max(1, round(radius / 4)), cv2.LINE_AA)
    _body(image, centre, radius, china)
    _disc(image, centre, 0.9 * radius, 0.78 * china)
    _disc(image, centre, 0.78 * radius, 1.5 * drink)
    _disc(image, centre, radius * rng.uniform(0.55, 0.76), drink)
    _shine(image, centre, 0.7 * radius, rng)


def _wheel(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    metal, rim, count = _colour(rng, 110), radius * rng.uniform(0.55, 0.85), int(rng.integers(5, 24))
    _body(image, centre, radius, _colour(rng, 15, 55))
    _disc(image, centre, rim, _colour(rng, 5, 130))
    _disc(image, centre, rim, metal, radius / 14)
    _spokes(image, centre, (0, rim), count, metal, radius / count * rng.uniform(0.3, 1.2))
    _disc(image, centre, radius * rng.uniform(0.1, 0.3), _colour(rng))


def _button(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    colour = _colour(rng)
    _body(image, centre, radius, colour)
    _disc(image, centre, 0.75 * radius, 0.7 * colour, radius / 12)
    for hole in _around(centre, 0.28 * radius, int(rng.choice((2, 4))), rng.uniform(0, 7)):
        _disc(image, hole, 0.11 * radius, 0.2 * colour)


def _ring(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    """A washer, or several in one another like a target."""
    for share in np.linspace(1, 0, rng.integers(1, 5), endpoint=False):
        _disc(image, centre, 0.8 * share * radius, _colour(rng), share * radius * rng.uniform(0.08, 0.6))


def _dial(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    face = _colour(rng)
    ink = (face + 128) % 256
    _body(image, centre, radius, _colour(rng))
    _disc(image, centre, 0.88 * radius, face)
    _spokes(image, centre, (0.7 * radius, 0.83 * radius), int(rng.choice((12, 24, 60))), ink, radius / 40)
    for length in (0.45, 0.7):
        tip = _around(centre, length * radius, 1, rng.uniform(0, 7))[0]
        cv2.line(image, centre, tip, ink.tolist(), max(1, round(radius / 20)), cv2.LINE_AA)
    _disc(image, centre, radius * rng.uniform(0.05, 0.3), ink)


def _lens(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    _body(image, centre, radius, _colour(rng, 15, 70))
    for share in np.linspace(0.92, 0.45, rng.integers(3, 8)):
        _disc(image, centre, share * radius, _colour(rng, 10, 130), radius * rng.uniform(0.01, 0.06))
    _disc(image, centre, radius * rng.uniform(0.2, 0.45), _colour(rng, 3, 40)[::-1])
    _shine(image, centre, 0.6 * radius, rng)


def _dot(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    _disc(image, centre, 0.7 * radius, _colour(rng, 0, 150))
    _shine(image, centre, 0.7 * radius, rng)


def _letters(image: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> None:
    text = "".join(rng.choice(list("OOOoo0QCGDe@8ab6nrt "), rng.integers(1, 12)))
    _write(image, text, centre, 1.4 * radius, _colour(rng), int(rng.choice((0, 2, 3, 4))))
