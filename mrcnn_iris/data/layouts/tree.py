"""What each file of a data set is for, read from the names of its folders."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mrcnn_iris.errors import DatasetError
from mrcnn_iris.naming import RESULTS, is_own_output

_SUBSETS = {
    alias: subset
    for subset, aliases in {
        "train": "train training",
        "val": "val valid validation",
        "test": "test testing",
    }.items()
    for alias in aliases.split()
}
_ROLES = {
    name: role
    for role, names in {
        "image": "image images img imgs jpegimages",
        "mask": "mask masks irismask irismasks segmentation segmentations segmentationclass classes gt"
        " groundtruth label labels annotation annotations",
        "parts": "parts",
        "other": "circleparams",
    }.items()
    for name in names.split()
}


class File(NamedTuple):
    path: Path
    subset: str | None
    role: str | None
    """"image", "mask", "parts" or "other" where a folder says so."""
    name: str
    """The path without the folders that name the subset and the role."""

    @property
    def key(self) -> str:
        """What an image and its labels have in common."""
        return fold(os.path.splitext(self.name)[0])


def fold(name: str) -> str:
    """A name as it is compared: file systems and tools differ in case, accents and slashes."""
    return unicodedata.normalize("NFKC", name.strip()).replace("\\", "/").casefold()


def subset_name(word: str) -> str | None:
    """`train`, `val` or `test`, for any of their usual spellings."""
    return _SUBSETS.get(word.lower())


def list_files(root: Path) -> list[File]:
    """Every file below `root`, through links too. Hidden files and our own results are left out."""
    if not root.is_dir():
        raise DatasetError(f"{root}: no such folder")
    return list(_walk(root, None, None, (), (root.resolve(),)))


def _walk(
    folder: Path, subset: str | None, role: str | None, rest: tuple[str, ...], above: tuple[Path, ...]
) -> Iterator[File]:
    with os.scandir(folder) as listing:
        entries = [one for one in listing if one.name[0] != "." and not is_own_output(folder, one.name)]
    entries.sort(key=lambda entry: entry.name)
    folders = {entry.name: _meaning(entry.name, not rest) for entry in entries if entry.is_dir()}
    # Pictures beside a folder of images are something else, such as edge maps.
    aside = role or ("other" if any(found == "image" for _, found in folders.values()) else None)
    for entry in entries:
        path = folder / entry.name
        if entry.name not in folders:
            yield File(path, subset, aside, "/".join((*rest, entry.name)))
        elif path.resolve() not in above and not (path / RESULTS).exists():
            new_subset, new_role = folders[entry.name]
            new_subset, new_role = (None if subset else new_subset), (None if role else new_role)
            inner = rest if new_subset or new_role else (*rest, entry.name)
            inherited = role if new_subset else aside
            yield from _walk(
                path, subset or new_subset, new_role or inherited, inner, (*above, path.resolve())
            )


def _meaning(name: str, top: bool) -> tuple[str | None, str | None]:
    """The subset and the role that a folder names, as in `train`, `Masks`, `test_images`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    subsets = {_SUBSETS[word] for word in words if word in _SUBSETS}
    others = "".join(word for word in words if word not in _SUBSETS)
    role = _ROLES.get(others)
    # `NICE-II Training Set` is a subset, but `test_07` may be a person.
    named = not others or role or (top and not others.isdigit())
    return (subsets.pop() if len(subsets) == 1 and named else None), role
