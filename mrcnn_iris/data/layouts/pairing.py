"""Which mask and which annotation belong to which image."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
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

_Folders = tuple[str, ...]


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
        self._by_name: dict[str, _Namesakes] = defaultdict(_Namesakes)
        self._by_stem: dict[str, _Namesakes] = defaultdict(_Namesakes)
        self._folders: set[str] = set()
        for image in images:
            self._folders.update(_folders(image.name))
            base = fold(image.path.name).rpartition("/")[2]  # A backslash in a name folds to a slash.
            self._by_name[base].images.append(image)
            self._by_stem[fold(os.path.splitext(base)[0])].images.append(image)
            if iitd := _IITD.fullmatch(image.key):
                self._by_stem["-".join(iitd.groups())].images.append(image)

    def find(self, name: str, source: File) -> File | None:
        """The image that `source` calls `name`. Among namesakes, the folders in both decide."""
        *folders, base = fold(unquote(name) if "://" in name else name).split("/")
        stem = os.path.splitext(base)[0] if os.path.splitext(base)[1] in IMAGE_SUFFIXES else base
        namesakes = self._by_name.get(base) or self._by_stem.get(stem)
        if namesakes is None:
            return None
        beside, whole = (*_folders(source.name), *folders), (*_folders(str(source.path)), *folders)
        found = namesakes.nearest(beside, tuple(folders), source.subset)
        if not found:
            # The label of one person's `1.jpg` is not that of another's, even when its own image is gone.
            elsewhere = bool(beside) and beside[-1] in self._folders
            found = _in_subset(namesakes.loose if elsewhere else namesakes.images, source.subset)

        def closeness(image: File) -> tuple[bool, bool]:
            return _folders(str(image.path)) == whole, _folders(image.name) == beside

        best = max(map(closeness, found), default=None)
        found = [image for image in found if closeness(image) == best]
        if len(found) > 1:
            raise DatasetError(f"{source.path}: {name!r} may be {found[0].path} or {found[1].path}")
        return found[0] if found else None

    def find_owner(self, mask: File) -> File | None:
        """The image of a mask or a parts map."""
        for key in (mask.key, _MASK_AFFIX.sub("", mask.key)):
            irisseg = _IRISSEG_IITD.fullmatch(key)
            for name in (Path(key).name, *(["-".join(irisseg.groups())] if irisseg else [])):
                if image := self.find(name, mask):
                    return image
        return None


class _Namesakes:
    """Images of one name. Every person may have a `1.jpg`, so they are looked up by their last folders."""

    def __init__(self) -> None:
        self.images: list[File] = []

    @cached_property
    def loose(self) -> list[File]:
        """Those in no folder of their own."""
        return [image for image in self.images if not _folders(image.name)]

    def nearest(self, named: _Folders, stored: _Folders, subset: str | None) -> list[File]:
        """Those that share the most last folders: with `named` by their name, or `stored` by their path."""
        for count in range(max(len(named), len(stored)), 0, -1):
            ends = [(kind, end[-count:]) for kind, end in enumerate((named, stored)) if len(end) >= count]
            found = dict.fromkeys(image for end in ends for image in self._by_end.get(end, ()))
            if chosen := _in_subset(found, subset):
                return chosen
        return []

    @cached_property
    def _by_end(self) -> dict[tuple[int, _Folders], list[File]]:
        index = defaultdict(list)
        for image in self.images:
            for kind, folders in enumerate((_folders(image.name), _folders(str(image.path)))):
                for start in range(len(folders)):
                    index[kind, folders[start:]].append(image)
        return index


def _folders(path: str) -> _Folders:
    return tuple(fold(path).split("/")[:-1])


def _in_subset(images: Iterable[File], subset: str | None) -> list[File]:
    return [image for image in images if subset in (None, image.subset)]
