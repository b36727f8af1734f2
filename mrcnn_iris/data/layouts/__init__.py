"""Data sets as they lie on disk."""

import csv
import json
from pathlib import Path

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.files import StrPath
from mrcnn_iris.geometry.circles import double_circle
from mrcnn_iris.images import find_images


class MissingSubsetError(DatasetError):
    """A data set lacks the subset asked for."""


def load_dataset(root: StrPath, subset: str) -> Dataset:
    """The prepared `subset` of the data set in `root`."""
    folder = Path(root, subset)
    if not (folder / "images").is_dir():
        found = ", ".join(sorted(path.parent.name for path in Path(root).glob("*/images")))
        raise MissingSubsetError(f"{root} has no subset {subset!r}; it has: {found}")
    circles, people = {}, {}
    if (folder / "via_region_data.json").exists():
        for entry in json.loads((folder / "via_region_data.json").read_bytes()).values():
            shapes = {r["region_attributes"]["label"]: r["shape_attributes"] for r in entry["regions"]}
            pair = [(s["cx"], s["cy"], (s["rx"] + s["ry"]) / 2) for s in (shapes["iris"], shapes["pupil"])]
            circles[entry["filename"]] = double_circle(*pair)[None]
    if (folder / "identities.csv").exists():
        for row in csv.DictReader((folder / "identities.csv").read_text().splitlines()):
            people[row["image"]] = {"subject": row["subject"], "identity": f"{row['subject']}_{row['eye']}"}
    dataset = Dataset()
    dataset.add_class("iris", 1, "iris")
    for path in find_images(folder / "images"):
        name = path.relative_to(folder / "images").as_posix()
        files = {
            key: (folder / sub / name).with_suffix(".png")
            for key, sub in (("mask", "masks"), ("parts", "parts"))
        }
        files = {key: file for key, file in files.items() if file.exists()}
        dataset.add_image(
            "iris", name, path, name=name, circles=circles.get(name), **files, **people.get(name, {})
        )
    dataset.prepare()
    return dataset
