"""The one inference pipeline: resize, search, measure, unwrap, paste."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mrcnn_iris.config import Config
from mrcnn_iris.geometry.circles import Array, transform
from mrcnn_iris.geometry.rubber_sheet import OUTER_DEPTH, unwrap
from mrcnn_iris.geometry.window import CROP_SIDE, Window, around_iris, centred, scaling, view
from mrcnn_iris.images import ImageSource, read_image
from mrcnn_iris.segmentation.iris import Iris

Graph = Callable[[np.ndarray, np.ndarray], Mapping[str, Array]]
"""`IrisNetwork`'s inference graph, run by TensorFlow or by ONNX Runtime."""

_NO_START = np.zeros((0, 6), np.float32)
_ZOOM = 2.5
_SMALLEST_RADIUS = 4
_LONGEST_ASPECT = 16
_HOPELESS_ODDS = -2.5
_CERTAIN_ODDS = 4.0
"""An iris with these log odds ends the search for a better one at its scale."""
_MOST_PASSES = 4
_SETTLED = 0.04
"""A pass that moves the circles by less than this share of the iris radius is the last."""
_PASTE_RADIUS = 56


class _Candidate(NamedTuple):
    circles: np.ndarray
    odds: float
    mask: np.ndarray | None
    mask_circles: np.ndarray
    """The circles on whose sheet `mask` lies."""


class Segmenter:
    """Finds the irises in images with one network."""

    def __init__(self, graph: Graph, config: Config, crop_side: int = CROP_SIDE) -> None:
        self._graph = graph
        self._crop_side = crop_side
        self.config = config
        self._sheet = config.mask_sheet

    def segment(self, image: ImageSource) -> list[Iris]:
        """Every iris in an image file or array, best first."""
        image = read_image(image)
        found: list[_Candidate] = []
        for scale in self._scales(image.shape):
            # A coarser scale may have taken a whole eye for the iris, so what it was sure of can be outdone.
            certain: list[_Candidate] = []
            for candidate in self._search(image, scale):
                if any(_overlap(candidate, other) for other in certain):
                    continue
                if self.config.MASK_HEAD == "pixels":
                    candidate = self._measure(image, candidate)
                # Irises never overlap, so of two that do, the more likely one stands.
                rivals = [other.odds for other in found if _overlap(candidate, other)]
                if self._is_iris(candidate, image.shape) and candidate.odds > max(rivals, default=-math.inf):
                    found = [candidate, *(other for other in found if not _overlap(candidate, other))]
                    if candidate.odds > _CERTAIN_ODDS:
                        certain.append(candidate)
            # Beside an iris near the smallest anchor there may be another that this scale missed.
            large = 1.4 * min(self.config.RPN_ANCHOR_SCALES) / scale
            if any(iris.odds > _CERTAIN_ODDS and iris.circles[4] > large for iris in found):
                break
        found.sort(key=lambda candidate: -candidate.odds)
        return [self._paste(image, candidate) for candidate in found[: self.config.DETECTION_MAX_INSTANCES]]

    def _scales(self, shape: tuple[int, ...]) -> Iterator[float]:
        """The scale that fits the network's area, then finer ones up to the image's own."""
        scale = fitting_scale(shape, self.config)
        for _ in range(self.config.SEARCH_SCALES):
            yield scale
            if scale > 0.7:
                return
            scale = min(scale * _ZOOM, 1.0)

    def _search(self, image: np.ndarray, scale: float) -> Iterator[_Candidate]:
        window = scaled_input(image, scale)
        result = {name: np.asarray(value) for name, value in self._graph(window.pixels, _NO_START).items()}
        for index, circles in enumerate(transform(result["circles"], window.inverse)):
            if result["odds"][index] > _HOPELESS_ODDS:
                mask = result["masks"][index] if len(result["masks"]) else None
                yield _Candidate(circles, float(result["odds"][index]), mask, circles)

    def _measure(self, image: np.ndarray, found: _Candidate) -> _Candidate:
        """Reads the iris at full resolution, again from the improved circles until they settle."""
        circles, verdicts = found.circles, []
        for _ in range(_MOST_PASSES):
            crop = view(image, around_iris(circles, self._crop_side), (self._crop_side,) * 2)
            result = self._graph(crop.pixels, transform(circles[None], crop.matrix))
            start, circles = circles, transform(np.asarray(result["circles"])[0], crop.inverse)
            # Every pass counts, or circles that wander until something looks like an iris would win.
            verdicts.append(float(result["odds"][0]))
            odds = (found.odds + sum(verdicts) / len(verdicts)) / 2
            settled = np.abs(circles - start).max() < _SETTLED * circles[4]
            if settled or odds < _HOPELESS_ODDS or circles[4] < _SMALLEST_RADIUS:
                break
        return _Candidate(circles, odds, np.asarray(result["masks"])[0], start)

    def _is_iris(self, candidate: _Candidate, shape: tuple[int, ...]) -> bool:
        x, y, _, _, radius, _ = candidate.circles
        in_view = -radius / 2 < x < shape[1] + radius / 2 and -radius / 2 < y < shape[0] + radius / 2
        sure = _probability(candidate.odds) >= self.config.DETECTION_MIN_CONFIDENCE
        return bool(sure and in_view and radius >= _SMALLEST_RADIUS)

    def _paste(self, image: np.ndarray, candidate: _Candidate) -> Iris:
        assert candidate.mask is not None
        x, y, _, _, radius, _ = candidate.mask_circles
        side = int(2 * _PASTE_RADIUS * OUTER_DEPTH) + 4
        matrix = centred(x, y, _PASTE_RADIUS / radius, side)
        # Bounded logits keep the edge of the sheet where it is when they are interpolated.
        logits = self._sheet.wrap(
            candidate.mask.clip(-8, 8), transform(candidate.mask_circles, matrix), (side, side), -8
        )
        strip = unwrap(image, candidate.circles)
        shape = (image.shape[0], image.shape[1])
        return Iris(candidate.circles, _probability(candidate.odds), shape, strip, Window(logits, matrix))


def fitting_scale(shape: tuple[int, ...], config: Config) -> float:
    """The scale at which an image has the area that the network trains on."""
    longest = max(shape[:2])
    area = longest * max(min(shape[:2]), longest / _LONGEST_ASPECT)
    return math.sqrt(config.IMAGE_MIN_DIM * config.IMAGE_MAX_DIM / area)


def scaled_input(image: np.ndarray, scale: float) -> Window:
    """The image as the backbone takes it: scaled, and padded to multiples of 32."""
    # A few pixels over a multiple are cut, as they would cost a whole row of cells.
    shape = [32 * max(1, math.ceil((side * scale - 6) / 32)) for side in image.shape[:2]]
    matrix = scaling(scale)
    matrix[:, 2] += (np.array(shape[::-1]) - np.array(image.shape[1::-1]) * scale) / 2
    return view(image, matrix, tuple(shape))


def _overlap(a: _Candidate, b: _Candidate) -> bool:
    return bool(math.hypot(*(a.circles[:2] - b.circles[:2])) < 0.9 * (a.circles[4] + b.circles[4]))


def _probability(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
