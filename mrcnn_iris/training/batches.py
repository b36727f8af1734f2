"""Turns examples into the fixed-size arrays of one training step."""

from collections import deque
from typing import Any

import numpy as np

from mrcnn_iris.config import Config
from mrcnn_iris.data import augmentation
from mrcnn_iris.data.example import Example
from mrcnn_iris.data.lids import close_eye
from mrcnn_iris.training.examples import ExamplePool

Fields = dict[str, np.ndarray]

_JITTERED = 6
_NEGATIVE_CROPS = 0.2
_ABSENT = np.array([0, 0, 0, 0, 2, 1], np.float32)


class Batches:
    """Each image and crop follows from the seed, the step and its place in the whole batch."""

    def __init__(self, pool: ExamplePool, config: Config, augmenter: Any = None) -> None:
        self._pool, self._config, self._augmenter = pool, config, augmenter
        self._shape = (config.IMAGE_MIN_DIM, config.IMAGE_MAX_DIM)
        # Each anchor reaches some way to either side of its own radius.
        self._radii = (0.75 * min(config.RPN_ANCHOR_SCALES), 1.35 * max(config.RPN_ANCHOR_SCALES))
        self._alarms: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=300)

    def batch(self, step: int, replica: int = 0) -> Fields:
        """One device's share of a step: B images with up to G irises each, and C crops.

        | Field | Shape | Holds |
        |---|---|---|
        | `images`, `seeds` | `[B, H, W, 3]`, `[B]` | |
        | `circles`, `trusted` | `[B, G, 6]`, `[B, G, 2]` | |
        | `present`, `wanted` | `[B, G]` | 1 for an iris; 1 if it is large enough and in view to be learnt |
        | `jittered` | `[B, 6, 6]` | RoIs near the irises |
        | `masks` | `[B, H, W, G × (usable, weight)]` | For the "features" head |
        | `crops`, `crop_masks` | `[C, side, side, 3 or 2]` | For the "pixels" head, as are the rest |
        | `crop_starts`, `crop_circles` | `[C, 6]` | The circles to unwrap with, and the true ones |
        | `crop_trusted`, `crop_is_iris` | `[C, 2]`, `[C]` | |
        """
        config = self._config
        fields: Fields = {}
        kinds = [(self._image, config.IMAGES_PER_GPU)]
        if config.MASK_HEAD == "pixels":
            kinds.append((self._crop, config.CROPS_PER_GPU))
        for kind, (make, count) in enumerate(kinds):
            slots = range(replica * count, (replica + 1) * count)
            rows = [make(np.random.default_rng([config.SEED, step, kind, slot])) for slot in slots]
            fields |= {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        return fields

    def remember(self, images: np.ndarray, alarms: np.ndarray) -> None:
        """Keeps false alarms, as hard negatives for the mask head's own score."""
        for image, alarm in zip(images, alarms, strict=True):
            if alarm[6] > -1.5 and alarm[4] > 9:
                self._alarms.append((image.copy(), alarm[:6].copy()))

    def _draw(self, rng: np.random.Generator, has_iris: bool | None = None) -> Example:
        example = self._pool.draw(rng, has_iris)
        if self._augmenter is None:
            return example
        self._augmenter.seed_(int(rng.integers(2**31 - 1)))
        return example.augmented(self._augmenter)

    def _image(self, rng: np.random.Generator) -> Fields:
        config, example = self._config, self._draw(rng)
        if config.AUGMENT:
            example = augmentation.scene(
                example,
                self._shape,
                self._radii,
                rng,
                backdrop=lambda: self._pool.draw(rng, False).image if self._pool.has_negatives else None,
                companion=lambda: self._pool.draw(rng, True),
            )
        else:
            example = augmentation.fitted(example, self._shape)
        slots = config.MAX_GT_INSTANCES
        count = min(len(example.circles), slots)
        circles, trusted = np.tile(_ABSENT, (slots, 1)), np.zeros((slots, 2), np.float32)
        circles[:count], trusted[:count] = example.circles[:count], example.trusted[:count]
        present = np.arange(slots) < count
        in_view = ((circles[:, :2] >= 0) & (circles[:, :2] < self._shape[::-1])).all(axis=1)
        fields = {
            "images": example.image,
            "seeds": rng.integers(2**31 - 1, dtype=np.int32, size=()),
            "circles": circles,
            "trusted": trusted,
            "present": present.astype(np.float32),
            "wanted": (present & in_view & (circles[:, 4] > 0.8 * self._radii[0])).astype(np.float32),
            "jittered": augmentation.jitter(circles[np.arange(_JITTERED) % max(count, 1)], rng, 1.3),
        }
        if config.MASK_HEAD == "features":
            maps = [*example.maps, *[None] * slots][:slots]
            fields["masks"] = np.concatenate([_or_unknown(m, self._shape) for m in maps], axis=-1)
        return fields

    def _crop(self, rng: np.random.Generator) -> Fields:
        negative = self._negative(rng) if rng.random() < _NEGATIVE_CROPS else None
        example = self._draw(rng, True)
        example, start = example.only(int(rng.integers(len(example.circles)))), None
        if negative is not None:
            example, start = Example(negative[0], example.circles[:0], example.trusted[:0], []), negative[1]
        example, start = augmentation.crop(example, start, rng, self._config.AUGMENT)
        is_iris = negative is None
        return {
            "crops": example.image,
            "crop_masks": _or_unknown(example.maps[0] if is_iris else None, augmentation.CROP_SHAPE),
            "crop_starts": start,
            "crop_circles": example.circles[0] if is_iris else start,
            "crop_trusted": example.trusted[0].astype(np.float32) if is_iris else np.zeros(2, np.float32),
            "crop_is_iris": np.array(is_iris, np.float32),
        }

    def _negative(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
        """A picture, and a double circle in it that is no iris."""
        if self._alarms and rng.random() < 0.5:
            return self._alarms[int(rng.integers(len(self._alarms)))]
        example = self._pool.draw(rng, False if self._pool.has_negatives and rng.random() < 0.7 else None)
        if len(example.circles) == 1 and rng.random() < 0.4:
            return close_eye(example, rng).image, augmentation.jitter(example.circles[0], rng, 1.5)
        decoy = augmentation.decoy(example, rng)
        return None if decoy is None else (example.image, decoy)


def _or_unknown(labels: np.ndarray | None, shape: tuple[int, int]) -> np.ndarray:
    return np.zeros((*shape, 2), np.uint8) if labels is None else labels
