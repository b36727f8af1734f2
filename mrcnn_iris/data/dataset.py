"""matterport's `Dataset`, with double circles."""

import math
from typing import Any

import numpy as np

from mrcnn_iris.data.circle_fit import Fit, fit_circles, split_irises, usual_pupil
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.masks import IRIS_PART, exif_orientation, read_mask, read_parts, share_out, turned
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.files import StrPath
from mrcnn_iris.geometry.circles import IRIS, PUPIL, Circle, double_circle
from mrcnn_iris.images import read_image


class Dataset:
    """Images and their labels. Call `add_image` for each, then `prepare`.

    Labels are given to `add_image`, or by overriding `load_mask`, `load_circles` or both:

    - `circles`: `[N, (x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil)]`; empty for an image with no iris.
      A pupil that is not known is three NaNs.
    - `mask`: the path of an image that is white on the visible iris, or black if `iris_black` is true.
    - `parts`: the path of a map with 0 background, 1 sclera, 2 iris and 3 pupil.

    Where there is only a mask, the circles are fitted to it. An image with neither is unlabelled.
    """

    def __init__(self, class_map: object = None) -> None:
        self.image_info: list[dict[str, Any]] = []
        self.class_info: list[dict[str, Any]] = [{"source": "", "id": 0, "name": "BG"}]
        self._fits: dict[int, list[Fit]] = {}
        self._sizes: dict[int, tuple[int, ...]] = {}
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
        fits = self._annotated(image_id)
        if fits is None:
            if image_id not in self._fits:
                parts = self._read_parts(image_id)
                self._fit(image_id, split_irises(mask, parts), parts)
            fits = self._fits[image_id]
        elif not fits and mask.any():
            raise self._fault(image_id, "it is marked as holding no iris, yet its mask is not empty")
        return share_out(mask, _circles_of(fits)), np.ones(len(fits), np.int32)

    def load_labels(self, image_id: int) -> Labels | None:
        """All that is known about the irises of an image; None if it is unlabelled."""
        masks, fits = self.load_fits(image_id)
        if fits is None:
            return None
        trusted = np.array([[not fit.iris_doubt, not fit.pupil_doubt] for fit in fits], bool).reshape(-1, 2)
        return Labels(_circles_of(fits), masks, trusted, np.array([fit.pupil_marked for fit in fits], bool))

    def load_fits(self, image_id: int) -> tuple[np.ndarray | None, list[Fit] | None]:
        """The masks and circles of `load_labels`, the circles with the reason for any doubt."""
        fits, masks = self._annotated(image_id), np.asarray(self.load_mask(image_id)[0], bool)
        if masks.ndim < 2 or not masks.shape[0]:
            return None, fits
        masks = np.atleast_3d(masks)
        self._check_size(image_id, masks.shape[:2], "its mask")
        if fits is not None:
            masks = share_out(masks.max(axis=-1, initial=False), _circles_of(fits))
            return masks, [self._against_mask(image_id, fit, masks[..., n]) for n, fit in enumerate(fits)]
        if not all(filled := [masks[..., n].any() for n in range(masks.shape[-1])]):
            masks = masks[..., filled]
        if len(self._fits.get(image_id, ())) != masks.shape[-1] or image_id not in self._fits:
            self._fit(image_id, masks, self._read_parts(image_id))
        return masks, self._fits[image_id]

    def image_size(self, image_id: int) -> tuple[int, ...]:
        """Rows and columns of the image."""
        if image_id not in self._sizes:
            self._sizes[image_id] = self.load_image(image_id).shape[:2]
        return self._sizes[image_id]

    def _fit(self, image_id: int, masks: np.ndarray, parts: np.ndarray | None) -> None:
        self._fits[image_id] = [fit_circles(masks[..., n], parts) for n in range(masks.shape[-1])]

    def _read_mask(self, image_id: int) -> np.ndarray | None:
        """The visible part of all irises, bool `[H, W]`."""
        info = self.image_info[image_id]
        if info.get("mask") is None:
            parts = self._read_parts(image_id)
            return None if parts is None else parts == IRIS_PART
        return self._aligned(image_id, read_mask(info["mask"], info.get("iris_black", False)), info["mask"])

    def _read_parts(self, image_id: int) -> np.ndarray | None:
        path = self.image_info[image_id].get("parts")
        return None if path is None else self._aligned(image_id, read_parts(path), path)

    def _aligned(self, image_id: int, labels: np.ndarray, file: StrPath) -> np.ndarray:
        """A map that lies on its side can only have been drawn on the stored pixels of a turned photo."""
        size, path = self.image_size(image_id), self.image_info[image_id]["path"]
        if labels.shape != size and labels.shape == size[::-1] and path is not None:
            labels = turned(labels, exif_orientation(path))
        self._check_size(image_id, labels.shape, str(file))
        return labels

    def _check_size(self, image_id: int, size: tuple[int, ...], what: str) -> None:
        rows, columns = self.image_size(image_id)
        if size != (rows, columns):
            hint = "; labels must follow the EXIF rotation, as a viewer does" * (size == (columns, rows))
            raise self._fault(
                image_id, f"the image is {columns}×{rows}, but {what} is {size[1]}×{size[0]}{hint}"
            )

    def _annotated(self, image_id: int) -> list[Fit] | None:
        given = self.load_circles(image_id)
        if given is None:
            return None
        circles = np.asarray(given, np.float32)
        if circles.size and circles.shape[-1:] != (6,):
            raise self._fault(image_id, f"expected circles shaped [N, 6], got {circles.shape}")
        return [self._checked(image_id, row) for row in circles.reshape(-1, 6)]

    def _checked(self, image_id: int, circles: np.ndarray) -> Fit:
        iris = Circle(*circles[IRIS])
        drawn = not np.isnan(circles[PUPIL]).all()
        pupil = Circle(*circles[PUPIL]) if drawn else usual_pupil(iris)
        if not (0 < pupil.r < iris.r < np.inf and math.dist(iris[:2], pupil[:2]) < 0.6 * iris.r):
            raise self._fault(
                image_id,
                f"the pupil of {circles.tolist()} is not well inside its iris;"
                " the order is x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil",
            )
        rows, columns = self.image_size(image_id)
        if math.dist(iris[:2], np.clip(iris[:2], 0, (columns, rows))) >= iris.r:
            raise self._fault(
                image_id, f"the iris at ({iris.x:g}, {iris.y:g}) is outside the {columns}×{rows} image"
            )
        return Fit(double_circle(iris, pupil), pupil_doubt="" if drawn else "no pupil is drawn")

    def _against_mask(self, image_id: int, fit: Fit, mask: np.ndarray) -> Fit:
        """Checks annotated circles against their mask, and notes a mask that covers the pupil."""
        rows, columns = np.nonzero(mask)
        x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil = fit.circles
        if np.count_nonzero(np.hypot(columns - x_iris, rows - y_iris) > 1.2 * r_iris) > 0.5 * len(rows):
            raise self._fault(image_id, "most of its mask lies outside its iris circle")
        covered = np.count_nonzero(np.hypot(columns - x_pupil, rows - y_pupil) < r_pupil)
        return fit._replace(pupil_marked=bool(covered < 0.5 * np.pi * r_pupil**2))

    def _fault(self, image_id: int, cause: str) -> DatasetError:
        return DatasetError(f"{self.image_reference(image_id)}: {cause}")


def _circles_of(fits: list[Fit]) -> np.ndarray:
    return np.array([fit.circles for fit in fits], np.float32).reshape(-1, 6)
