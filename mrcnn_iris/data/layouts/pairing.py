"""Which mask and which annotation belong to which image."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from mrcnn_iris.data.layouts.tree import File, fold
from mrcnn_iris.data.masks import mask_likeness
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.images import IMAGE_SUFFIXES

_MASK_AFFIX = re.compile(r"(?<![^/])operator[a-z]_|[_ .-](mask|gt)$")
_IRISSEG_IITD = re.compile(r"(?:.*/)?(\d{3})-[ab]_(\d\d)")
_IITD = re.compile(r"(?:.*/)?(\d{3})/(\d\d)_[lr]")


def sort_pictures(files: Iterable[File]) -> dict[str | None, list[File]]:
    """The picture files by role, with masks that lie beside their images told from them."""
    roles: dict[str | None, list[File]] = defaultdict(list)
    for file in files:
        if file.path.suffix.lower() in IMAGE_SUFFIXES:
            role = file.role or "image"
            roles["mask" if role == "image" and _MASK_AFFIX.search(file.key) else role].append(file)
    masks = _masks_beside(roles["image"])
    roles["mask"] += [file for file in roles["image"] if file.path in masks]
    roles["image"] = [file for file in roles["image"] if file.path not in masks]
    return roles


def _masks_beside(pictures: list[File]) -> set[Path]:
    """Of pictures that share a name, those of the file type that holds masks, if one does."""
    namesakes, by_suffix = defaultdict(list), defaultdict(list)
    for file in pictures:
        namesakes[file.subset, file.key].append(file.path)
    groups = [group for group in namesakes.values() if len(group) > 1]
    for path in chain.from_iterable(groups):
        by_suffix[path.suffix.lower()].append(path)
    likeness = {suffix: mask_likeness(paths) for suffix, paths in by_suffix.items()}
    likeliest = (max(group, key=lambda path: likeness[path.suffix.lower()]) for group in groups)
    return {path for path in likeliest if likeness[path.suffix.lower()] > 0.9}


class ImageIndex:
    """Finds an image by the name that a label gives it: a path, the end of one, or a stem."""

    def __init__(self, images: Iterable[File]) -> None:
        self._by_name: dict[str, list[File]] = defaultdict(list)
        self._by_stem: dict[str, list[File]] = defaultdict(list)
        self._folders: set[str] = set()
        for image in images:
            self._folders.update(fold(image.name).split("/")[:-1])
            self._by_name[fold(image.path.name)].append(image)
            self._by_stem[fold(image.path.stem)].append(image)
            if iitd := _IITD.fullmatch(image.key):
                self._by_stem["-".join(iitd.groups())].append(image)

    def find(self, name: str, source: File) -> File | None:
        """The image that `source` calls `name`. Among namesakes, the folders in both decide."""
        *folders, base = fold(unquote(name) if "://" in name else name).split("/")
        stem = os.path.splitext(base)[0] if os.path.splitext(base)[1] in IMAGE_SUFFIXES else base
        found = [
            image
            for image in self._by_name.get(base) or self._by_stem.get(stem, [])
            if source.subset in (None, image.subset)
        ]
        beside = [*fold(source.name).split("/")[:-1], *folders]
        whole = [*fold(str(source.path.parent)).split("/"), *folders]

        def closeness(image: File) -> tuple[int, bool, bool]:
            named, stored = fold(image.name).split("/")[:-1], fold(str(image.path.parent)).split("/")
            shared = max(_shared_end(named, beside), _shared_end(stored, folders))
            # The label of one person's `1.jpg` is not that of another's, even when its own image is gone.
            elsewhere = not shared and bool(named) and bool(beside) and beside[-1] in self._folders
            return -1 if elsewhere else shared, stored == whole, named == beside

        best = max(map(closeness, found), default=(-1,))
        if best[0] < 0:
            return None
        found = [image for image in found if closeness(image) == best]
        if len(found) > 1:
            raise DatasetError(f"{source.path}: {name!r} may be {found[0].path} or {found[1].path}")
        return found[0]

    def find_owner(self, mask: File) -> File | None:
        """The image of a mask or a parts map."""
        for key in (mask.key, _MASK_AFFIX.sub("", mask.key)):
            irisseg = _IRISSEG_IITD.fullmatch(key)
            for name in (Path(key).name, *(["-".join(irisseg.groups())] if irisseg else [])):
                if image := self.find(name, mask):
                    return image
        return None


def _shared_end(a: list[str], b: list[str]) -> int:
    return sum(a[-count:] == b[-count:] for count in range(1, min(len(a), len(b)) + 1))
