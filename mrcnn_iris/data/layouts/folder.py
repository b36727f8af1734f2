"""A data set in folders, whichever way its labels are kept."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mrcnn_iris.data.annotations import READERS, read_annotations
from mrcnn_iris.data.annotations.irises import Drawing
from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.layouts.identities import identities_from_paths, read_identities
from mrcnn_iris.data.layouts.pairing import ImageIndex, sort_pictures
from mrcnn_iris.data.layouts.tree import File, list_files, subset_name
from mrcnn_iris.data.masks import are_iris_black
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.files import StrPath

log = logging.getLogger(__name__)


class MissingSubsetError(DatasetError):
    """A data set lacks the subset that was asked for."""


class FolderDataset(Dataset):
    """Images below a folder, with the masks, annotations and identities found among them.

    Call `load` for each folder and subset, then `prepare`.
    """

    source = "folder"

    def __init__(self, class_map: object = None) -> None:
        super().__init__(class_map)
        self.faults: list[str] = []
        """Label files that cannot be read, or that contradict each other."""
        self.orphans: list[str] = []
        """Labels whose image is missing."""
        self.notes: list[str] = []
        """What was decided or passed over."""

    def load(self, root: StrPath, subset: str) -> None:
        """Adds the images of a subset. `all` is every image, and any sub-folder's name is a subset too."""
        self.scan(root, subset)
        if self.faults:
            more = f" (and {len(self.faults) - 1} more; see `iris-rcnn inspect`)" * (len(self.faults) > 1)
            raise DatasetError(self.faults[0] + more)
        for note in self.notes:
            log.info("%s", note)
        if self.orphans:
            log.warning("%d labels have no image, such as %s", len(self.orphans), self.orphans[0])
        self.notes, self.orphans = [], []

    def scan(self, root: StrPath, subset: str) -> None:
        """As `load`, but only collects `faults`, `orphans` and `notes`."""
        files = list_files(Path(root))
        pictures = sort_pictures(files)
        if not pictures["image"]:
            raise DatasetError(f"{root}: holds no images")
        images = self._select(Path(root), pictures["image"], subset)
        if not images:
            found = ", ".join(self.subsets(pictures["image"]))
            raise MissingSubsetError(f"{root} has no subset {subset!r}; it has: {found}")

        for file in _strays(pictures, images)[:1]:
            self.notes.append(
                f"{root}: pictures outside the folders of images are left out, such as {file.path}"
            )

        index, subsets = ImageIndex(pictures["image"]), {None, *(image.subset for image in images)}
        labels: dict[File, dict[str, Any]] = defaultdict(dict)
        for role in ("mask", "parts"):
            for file in pictures[role]:
                if file.subset in subsets:
                    with self._collecting():
                        self._attach(labels, index.find_owner(file), role, file.path, str(file.path))
        for file in files:
            if file.subset in subsets and file.path.suffix.lower() in READERS:
                with self._collecting():
                    self._read_label_file(file, index, labels)
        self._decide_polarity(root, [labels[image] for image in images])

        listed = any("person" in found for found in labels.values())
        people = identities_from_paths([image.name for image in images])
        unique = len({image.name for image in images}) == len(images)
        self.add_class(self.source, 1, "iris")
        for image, guess in zip(images, people, strict=True):
            person = labels[image].pop("person", None if listed else guess)
            name = image.name if unique else image.path.relative_to(root).as_posix()
            info = labels[image] | (person._asdict() if person else {})
            self.add_image(self.source, name, image.path, name=name, **info)

    def subsets(self, images: list[File]) -> list[str]:
        """The subsets that these images fall into."""
        return [name for name in ("train", "val", "test") if any(i.subset == name for i in images)] or ["all"]

    def load_circles(self, image_id: int) -> np.ndarray | None:
        drawing = self._drawing(image_id)
        return super().load_circles(image_id) if drawing is None else drawing.circles()

    def _read_mask(self, image_id: int) -> np.ndarray | None:
        mask = super()._read_mask(image_id)
        if mask is None and (drawing := self._drawing(image_id)):
            return drawing.mask(self.image_size(image_id))
        return mask

    def _drawing(self, image_id: int) -> Drawing | None:
        info = self.image_info[image_id]
        annotation = info.get("annotation")
        if annotation and annotation.no_iris and annotation.file.suffix.lower() == ".ini" and "mask" in info:
            return None  # `exist = false` may only mean that nobody drew the circles, so the mask decides.
        if annotation and annotation.size:
            self._check_size(image_id, annotation.size[::-1], f"the one annotated in {annotation.file}")
        return Drawing(annotation) if annotation else None

    def _select(self, root: Path, images: list[File], subset: str) -> list[File]:
        name = subset_name(subset)
        if subset.lower() == "all":
            return images
        if name and any(image.subset for image in images):
            return [image for image in images if image.subset == name]
        # Validating on the training images would choose the wrong checkpoint, so there is no `val`.
        if name in ("train", "test"):
            self.notes.append(f"{root} has no train, val or test folder; all {len(images)} images are used")
            return images
        return [image for image in images if image.path.is_relative_to(root / subset)]

    def _read_label_file(self, file: File, index: ImageIndex, labels: dict[File, dict[str, Any]]) -> None:
        if file.path.name.lower() == "identities.csv":
            for name, person in read_identities(file.path):
                self._attach(labels, index.find(name, file), "person", person, f"{file.path}: {name}")
        elif file.path.name.lower() != "desktop.ini":
            annotations = read_annotations(file.path)
            if not annotations:
                self.notes.append(f"{file.path} is passed over: it holds no annotations in a format we read")
            for annotation in annotations:
                if annotation.shapes or annotation.no_iris:
                    image = index.find(annotation.image, file)
                    self._attach(labels, image, "annotation", annotation, f"{file.path}: {annotation.image}")

    def _attach(
        self, labels: dict[File, dict[str, Any]], image: File | None, kind: str, label: Any, origin: str
    ) -> None:
        if image is None:
            self.orphans.append(origin)
        elif (earlier := labels[image].setdefault(kind, label)) != label:
            if kind == "mask" and label.name.lower().startswith("operator"):
                return  # IRISSEG-EP has some images marked twice; the first operator's mask is used.
            first = {"annotation": getattr(earlier, "file", ""), "person": "another row"}.get(kind, earlier)
            self.faults.append(f"{image.path}: labelled differently by {first} and by {origin}; keep one")

    def _decide_polarity(self, root: StrPath, labels: list[dict[str, Any]]) -> None:
        """Masks of one file type were written by one tool, so they vote together."""
        kinds = defaultdict(list)
        for found in labels:
            if "mask" in found:
                kinds[found["mask"].suffix.lower()].append(found)
        for suffix, group in kinds.items():
            if are_iris_black([found["mask"] for found in group]):
                self.notes.append(f"{root}: reading {len(group)} {suffix} masks as a black iris on white")
                for found in group:
                    found["iris_black"] = True

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except DatasetError as error:
            self.faults.append(str(error))


def _strays(pictures: dict[str | None, list[File]], chosen: list[File]) -> list[File]:
    """The pictures that lie beside a folder of images, or beside the folders of the subsets."""
    loose = [file for file in pictures["image"] if not file.subset] if all(i.subset for i in chosen) else []
    return pictures["other"] + loose
