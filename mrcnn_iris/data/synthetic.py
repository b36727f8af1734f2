"""Data sets that need no labelling: rendered eyes, and pictures without eyes."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.rendering import RenderedEye, random_eye, random_scene
from mrcnn_iris.files import StrPath

_NO_IRIS = np.zeros((0, 6), np.float32)


class RenderedDataset(Dataset):
    """`count` widely varied rendered eyes with exact labels. Some are closed."""

    def __init__(self, count: int, seed: int = 0) -> None:
        super().__init__()
        self._seed = seed
        for index in range(count):
            self.add_image("rendered", index, None)
        self.prepare()

    def load_image(self, image_id: int) -> np.ndarray:
        return _eye(self._seed, image_id).image

    def load_labels(self, image_id: int) -> Labels:
        return _eye(self._seed, image_id).labels

    def load_circles(self, image_id: int) -> np.ndarray:
        return _eye(self._seed, image_id).labels.circles

    def load_mask(self, image_id: int) -> tuple[np.ndarray, np.ndarray]:
        masks = _eye(self._seed, image_id).labels.masks
        assert masks is not None
        return masks, np.ones(masks.shape[-1], np.int32)


class EyelessDataset(Dataset):
    """Negatives: your own `photos` that show no eye, and `count` rendered scenes of round things."""

    def __init__(self, photos: Iterable[StrPath] = (), count: int = 0, seed: int = 0) -> None:
        super().__init__()
        self._seed = seed
        for index, path in enumerate([*photos, *[None] * count]):
            self.add_image("eyeless", index, path, circles=_NO_IRIS)
        self.prepare()

    def load_image(self, image_id: int) -> np.ndarray:
        if self.image_info[image_id]["path"] is None:
            return random_scene(np.random.default_rng([self._seed, image_id]))
        return super().load_image(image_id)


@lru_cache(maxsize=2)
def _eye(seed: int, index: int) -> RenderedEye:
    return random_eye(np.random.default_rng([seed, index]))
