"""matterport's `Dataset`, with double circles."""

from typing import Any

import numpy as np

from mrcnn_iris.data.circle_fit import NO_PUPIL, Fit, fit_circles, split_irises
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.masks import read_mask, read_parts, share_out
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.geometry.circles import PUPIL, disc_mask
from mrcnn_iris.images import read_image


class Dataset:
    """Images and their labels. Call `add_image` for each, then `prepare`.

    Labels are given to `add_image`, or by overriding `load_mask`, `load_circles` or both:

    - `circles`: `[N, (x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil)]`; empty for an image with no iris.
    - `mask`: the path of an image that is white on the visible iris; `parts`: that of a parts map.

    Where there is only a mask, the circles are fitted to it. An image with neither is unlabelled.
    """

    def __init__(self, class_map: object = None) -> None:
        self.image_info: list[dict[str, Any]] = []
        self.class_info: list[dict[str, Any]] = [{"source": "", "id": 0, "name": "BG"}]
        self._fits: dict[int, list[Fit]] = {}
        self.prepare()

    def add_class(self, source: str, class_id: int, class_name: str) -> None:
        if not any((info["source"], info["id"]) == (source, class_id) for info in self.class_info):
            self.class_info.append({"source": source, "id": class_id, "name": class_name})

    def add_image(self, source: str, image_id: object, path: Any, **info: Any) -> None:
        name = str(image_id if path is None else path)
        defaults = {"name": name, "identity": None, "subject": None}
        self.image_info.append({"id": image_id, "source": source, "path": path, **defaults, **info})

    def prepare(self, class_map: object = None) -> None:
        """Numbers the images and classes added so far."""
        self.num_classes, self.num_images = len(self.class_info), len(self.image_info)
        self.class_ids, self.image_ids = np.arange(self.num_classes), np.arange(self.num_images)
        self.class_names = [info["name"] for info in self.class_info]

    def map_source_class_id(self, source_class_id: str) -> int:
        """The number that `prepare` gave to the class `"<source>.<id>"`."""
        return [f"{info['source']}.{info['id']}" for info in self.class_info].index(source_class_id)

    def image_reference(self, image_id: int) -> str:
        """What to call an image in a message."""
        info = self.image_info[image_id]
        return str(info["path"] or info["name"])

    def load_image(self, image_id: int) -> np.ndarray:
        """uint8 `[H, W, (r, g, b)]`."""
        return read_image(self.image_info[image_id]["path"])

    def load_circles(self, image_id: int) -> np.ndarray | None:
        """The annotated circles `[N, 6]`, or None where there are none to read."""
        return self.image_info[image_id].get("circles")

    def load_mask(self, image_id: int) -> tuple[np.ndarray, np.ndarray]:
        """bool `[H, W, N]`, true on the visible iris, and class ids `[N]`. `[0, 0, 0]` without a mask."""
        mask = self._read_mask(image_id)
        if mask is None:
            return np.zeros((0, 0, 0), bool), np.zeros(0, np.int32)
        circles = self._annotated_circles(image_id)
        if circles is None:
            if image_id not in self._fits:
                parts = self._read_parts(image_id)
                self._fit(image_id, split_irises(mask, parts), parts)
            circles = _circles_of(self._fits[image_id])
        return share_out(mask, circles), np.ones(len(circles), np.int32)

    def load_labels(self, image_id: int) -> Labels | None:
        """All that is known about the irises of an image; None if it is unlabelled."""
        masks, fits = self._load(image_id)
        if fits is None:
            return None
        trusted = np.array([[not fit.iris_doubt, not fit.pupil_doubt] for fit in fits], bool).reshape(-1, 2)
        return Labels(_circles_of(fits), masks, trusted, np.array([fit.pupil_marked for fit in fits], bool))

    def load_fits(self, image_id: int) -> list[Fit] | None:
        """The circles of `load_labels`, each with the reason for any doubt."""
        return self._load(image_id)[1]

    def _load(self, image_id: int) -> tuple[np.ndarray | None, list[Fit] | None]:
        circles, masks = self._annotated_circles(image_id), np.asarray(self.load_mask(image_id)[0], bool)
        if masks.ndim < 2 or not masks.shape[0]:
            return None, None if circles is None else [Fit(row) for row in circles]
        masks = np.atleast_3d(masks)
        if circles is not None:
            masks = share_out(masks.any(axis=-1), circles)
            return masks, [
                Fit(row, pupil_doubt=NO_PUPIL if _fills_pupil(masks[..., index], row) else "")
                for index, row in enumerate(circles)
            ]
        masks = masks[..., [masks[..., index].any() for index in range(masks.shape[-1])]]
        if image_id not in self._fits:
            self._fit(image_id, masks, self._read_parts(image_id))
        return masks, self._fits[image_id]

    def _fit(self, image_id: int, masks: np.ndarray, parts: np.ndarray | None) -> None:
        self._fits[image_id] = [fit_circles(masks[..., index], parts) for index in range(masks.shape[-1])]

    def _read_mask(self, image_id: int) -> np.ndarray | None:
        """The visible part of all irises, bool `[H, W]`."""
        path = self.image_info[image_id].get("mask")
        return None if path is None else read_mask(path)

    def _read_parts(self, image_id: int) -> np.ndarray | None:
        path = self.image_info[image_id].get("parts")
        return None if path is None else read_parts(path)

    def _annotated_circles(self, image_id: int) -> np.ndarray | None:
        given = self.load_circles(image_id)
        if given is None:
            return None
        circles = np.asarray(given, np.float32)
        if circles.size and circles.shape[-1:] != (6,):
            raise DatasetError(
                f"{self.image_reference(image_id)}: expected circles [N, 6], got {circles.shape}"
            )
        circles = circles.reshape(-1, 6)
        for row in circles:
            x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil = row
            inside = np.hypot(x_pupil - x_iris, y_pupil - y_iris) < r_iris and 0 < r_pupil < r_iris
            if not (np.isfinite(row).all() and inside):
                raise DatasetError(
                    f"{self.image_reference(image_id)}: the pupil of {row.tolist()} is not inside its iris;"
                    " the order is x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil"
                )
        return circles


def _circles_of(fits: list[Fit]) -> np.ndarray:
    return np.array([fit.circles for fit in fits], np.float32).reshape(-1, 6)


def _fills_pupil(mask: np.ndarray, circles: np.ndarray) -> bool:
    pupil = disc_mask(circles[PUPIL], mask.shape)
    return bool(np.count_nonzero(mask & pupil) > 0.5 * np.count_nonzero(pupil))
