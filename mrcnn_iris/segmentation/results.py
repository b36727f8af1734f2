"""A folder of segmentation results: `results.jsonl` and the pictures beside it, written and read back."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mrcnn_iris.data.masks import read_mask, share_out
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.files import StrPath
from mrcnn_iris.geometry.circles import double_circle, nest
from mrcnn_iris.naming import RESULTS, mask_file, output_stems, strip_files
from mrcnn_iris.segmentation.iris import Iris

Record = dict[str, Any]
"""One line of `results.jsonl`."""


def write_result(folder: Path, name: str, stem: str, shape: tuple[int, ...], irises: list[Iris]) -> Record:
    """Writes the mask and the strips of the image `name`, and returns its line."""
    write_picture(folder / mask_file(stem), joint_mask(irises, shape))
    for index, iris in enumerate(irises):
        for file, pixels in zip(strip_files(stem, index), (iris.strip, iris.strip_mask), strict=True):
            write_picture(folder / file, pixels)
    return {
        "image": name,
        "status": "ok" if irises else "no_iris",
        "width": shape[1],
        "height": shape[0],
        "mask": mask_file(stem),
        "irises": [_describe(iris) for iris in irises],
    }


def error_record(name: str, message: str) -> Record:
    return {"image": name, "status": "error", "message": message, "irises": []}


def joint_mask(irises: Sequence[Iris], shape: tuple[int, ...]) -> np.ndarray:
    """bool `[H, W]`: the usable part of every iris."""
    mask = np.zeros(shape[:2], bool)
    for iris in irises:
        mask |= iris.mask
    return mask


def write_picture(path: Path, pixels: np.ndarray) -> None:
    """Saves RGB pixels, or a bool mask as 0 and 255, in the format that the suffix names."""
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    path.parent.mkdir(parents=True, exist_ok=True)
    # `cv2.imwrite` would hide why a write failed, and cannot open every name.
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())


def record_circles(record: Record) -> np.ndarray:
    """The double circles of a line, `[N, 6]`."""
    circles = [
        double_circle(*([entry[part][key] for key in "xyr"] for part in ("iris", "pupil")))
        for entry in record.get("irises") or []
    ]
    return np.array(circles, np.float32).reshape(-1, 6)


def read_records(folder: StrPath) -> Iterator[Record]:
    """The lines of a folder's `results.jsonl`, checked, one at a time."""
    path = Path(folder, RESULTS)
    if not path.is_file():
        raise DatasetError(f"{folder}: holds no {RESULTS}")
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield _checked(json.loads(line))
            except KeyError as error:
                raise DatasetError(f"{path}, line {number}: {error} is missing") from None
            except (ValueError, TypeError, AttributeError) as error:
                raise DatasetError(
                    f"{path}, line {number}: not a result line in UTF-8 JSON ({error})"
                ) from None


@dataclass(frozen=True, eq=False)
class StoredResult:
    """What a results folder says about one image."""

    circles: np.ndarray
    """`[N, 6]`, best first. N is 0 where no iris was found or the image could not be read."""
    scores: list[float]
    mask_path: Path

    def irises(self, image: np.ndarray) -> list[Iris]:
        """The irises, unwrapped from the RGB `image` that they were found in."""
        if not len(self.circles):
            return []
        mask = read_mask(self.mask_path)
        if mask.shape != image.shape[:2]:
            sizes = [f"{shape[1]}×{shape[0]}" for shape in (mask.shape, image.shape)]
            raise DatasetError(f"{self.mask_path}: the mask is {sizes[0]}, but its image is {sizes[1]}")
        masks = share_out(mask, self.circles)
        return [
            Iris.from_mask(image, circles, masks[..., index], self.scores[index])
            for index, circles in enumerate(self.circles)
        ]


def read_results(folder: StrPath) -> dict[str, StoredResult]:
    """The output of `iris-rcnn segment`, or of another tool in its format, by each line's `image`."""
    records = list(read_records(folder))
    names = [record["image"].replace("\\", "/").removeprefix("./") for record in records]
    results = {}
    for name, stem, record in zip(names, output_stems(names), records, strict=True):
        if name in results:
            raise DatasetError(f"{Path(folder, RESULTS)}: {name} is listed twice")
        scores = [float(entry.get("score", 1)) for entry in record.get("irises") or []]
        mask_path = Path(folder, record.get("mask") or mask_file(stem))
        results[name] = StoredResult(nest(record_circles(record)), scores, mask_path)
    return results


def _describe(iris: Iris) -> Record:
    return {
        "score": round(iris.score, 4),
        "iris": _rounded(iris.iris._asdict(), 2),
        "pupil": _rounded(iris.pupil._asdict(), 2),
        "quality": _rounded(dataclasses.asdict(iris.quality), 4),
    }


def _rounded(values: dict[str, Any], digits: int) -> dict[str, Any]:
    return {key: round(value, digits) if isinstance(value, float) else value for key, value in values.items()}


def _checked(record: Record) -> Record:
    if not isinstance(record["image"], str) or not isinstance(record.get("mask") or "", str):
        raise ValueError("`image` and `mask` must be paths")
    circles = record_circles(record)
    scores = np.array([entry.get("score", 1) for entry in record.get("irises") or []], float)
    if not (np.isfinite(circles).all() and np.isfinite(scores).all() and (circles[:, 4:] > 0).all()):
        raise ValueError("scores and circles must be finite numbers, with radii above zero")
    return record
